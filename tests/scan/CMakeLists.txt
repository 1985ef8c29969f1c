find_library(BLOOMLINE_JANSSON_LIBRARY jansson REQUIRED DOC "Jansson (libjansson-dev)")
set(scan_folder ${PROJECT_SOURCE_DIR}/cli/scan)

# The command's reading and writing of captures.
add_library(scan_support STATIC
    ${scan_folder}/capture/chunk.c ${scan_folder}/capture/frame_pcap.c
    ${scan_folder}/capture/frame_pcapng.c ${scan_folder}/capture/chunker.c
    ${scan_folder}/capture/writer.c ${scan_folder}/hit_line.c
    ${PROJECT_SOURCE_DIR}/cli/common/json.c ${PROJECT_SOURCE_DIR}/cli/common/report.c)
bloomline_configure(scan_support)
target_include_directories(scan_support PUBLIC ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(scan_support PUBLIC packet_support ${BLOOMLINE_JANSSON_LIBRARY})

foreach(part json log chunker)
    bloomline_add_test(scan_${part} SOURCES ${part}_test.c LINK scan_support failing_alloc)
endforeach()

set(captures ${CMAKE_CURRENT_BINARY_DIR}/captures)
file(MAKE_DIRECTORY ${captures})
bloomline_add_program(scan_fixtures SOURCES fixtures.c LINK packet_support)
add_test(NAME scan_fixtures COMMAND scan_fixtures ${captures})
set_tests_properties(scan_fixtures PROPERTIES FIXTURES_SETUP scan_captures)

bloomline_add_script_test(scan scan_test.sh ${captures} $<TARGET_FILE:write_capture>)
bloomline_add_script_test(scan_sensor sensor_test.sh ${captures})
bloomline_add_script_test(scan_dpdk dpdk_test.sh ${captures}
                          $<$<TARGET_EXISTS:dpdk_filter>:$<TARGET_FILE:dpdk_filter>>)
bloomline_add_script_test(scan_live live_test.sh)

bloomline_add_fuzzer(capture SOURCES fuzz_capture.c LINK scan_support SEEDS ${captures})

foreach(test scan scan_sensor scan_dpdk fuzz_capture)
    if(TEST ${test})
        set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED scan_captures)
    endif()
endforeach()
