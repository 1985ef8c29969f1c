set(scan_folder ${PROJECT_SOURCE_DIR}/cli/scan)

# The packet builders, and the command's reading and writing of captures.
add_library(packet_support STATIC
    build.c matching.c samples.c
    ${scan_folder}/chunk.c ${scan_folder}/frame_pcap.c ${scan_folder}/frame_pcapng.c
    ${scan_folder}/log.c ${scan_folder}/output.c ${scan_folder}/reader.c ${scan_folder}/writer.c
    ${PROJECT_SOURCE_DIR}/cli/common/report.c)
bloomline_configure(packet_support)
target_include_directories(packet_support PUBLIC ../support ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(packet_support PUBLIC bloomline_net_static ${BLOOMLINE_JANSSON_LIBRARY})

foreach(part decode log match reader tracker)
    bloomline_add_test(packet_${part} SOURCES ${part}_test.c LINK packet_support failing_alloc)
endforeach()

set(captures ${CMAKE_CURRENT_BINARY_DIR}/captures)
file(MAKE_DIRECTORY ${captures})
bloomline_add_program(packet_fixtures SOURCES fixtures.c LINK packet_support)
add_test(NAME packet_fixtures COMMAND packet_fixtures ${captures})
set_tests_properties(packet_fixtures PROPERTIES FIXTURES_SETUP packet_captures)

bloomline_add_program(packet_list_fields SOURCES list_fields.c LINK packet_support)

bloomline_add_script_test(scan scan_test.sh ${captures} $<TARGET_FILE:write_capture>)
bloomline_add_script_test(scan_live live_test.sh)
bloomline_add_script_test(scan_tshark tshark_test.sh $<TARGET_FILE:packet_list_fields>)

bloomline_add_fuzzer(packets SOURCES fuzz_packets.c LINK packet_support SEEDS ${captures})
bloomline_add_fuzzer(capture SOURCES fuzz_capture.c LINK packet_support SEEDS ${captures})

foreach(test scan fuzz_packets fuzz_capture)
    if(TEST ${test})
        set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED packet_captures)
    endif()
endforeach()
