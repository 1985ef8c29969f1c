# The packet builders. The command's bench makes its traffic with the plainest of them.
set(builders ${PROJECT_SOURCE_DIR}/cli/bench/workloads/packets)
add_library(packet_support STATIC ${builders}/build.c build_quic.c matching.c samples.c sifters.c
    stories.c)
bloomline_configure(packet_support)
target_include_directories(packet_support PUBLIC . ../support ${builders})
target_link_libraries(packet_support PUBLIC bloomline_net_static ${BLOOMLINE_NETTLE_LIBRARY})

foreach(part decode flow_table match quic room sift stream tracker)
    bloomline_add_test(packet_${part} SOURCES ${part}_test.c LINK packet_support failing_alloc)
endforeach()

set(captures ${CMAKE_CURRENT_BINARY_DIR}/captures)
file(MAKE_DIRECTORY ${captures})
bloomline_add_program(packet_captures SOURCES captures.c LINK packet_support)
add_test(NAME packet_captures COMMAND packet_captures ${captures})
set_tests_properties(packet_captures PROPERTIES FIXTURES_SETUP packet_captures)

bloomline_add_program(packet_list_fields SOURCES list_fields.c LINK scan_support)
bloomline_add_script_test(packet_tshark tshark_test.sh $<TARGET_FILE:packet_list_fields> ${captures})

bloomline_add_fuzzer(packets SOURCES fuzz_packets.c LINK packet_support SEEDS ${captures})

foreach(test packet_tshark fuzz_packets)
    if(TEST ${test})
        set_tests_properties(${test} PROPERTIES FIXTURES_REQUIRED packet_captures)
    endif()
endforeach()
