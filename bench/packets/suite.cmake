add_suite(packets.c bloomline_net_static)
if(TARGET bloomline_net_static)
    set(packet_peers ${CMAKE_CURRENT_LIST_DIR}/dpdk_tables.c)
    target_sources(bloomline-bench PRIVATE
        ${CMAKE_CURRENT_LIST_DIR}/rings.c ${PROJECT_SOURCE_DIR}/tests/packet/build_quic.c)
    target_include_directories(bloomline-bench PRIVATE ${shared_folder}/workloads/packets)
    target_link_libraries(bloomline-bench PRIVATE ${BLOOMLINE_NETTLE_LIBRARY})
    set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/rings.c PROPERTIES
        COMPILE_DEFINITIONS BENCH_TEST_DATA="${BLOOMLINE_TEST_DATA}")
    target_sources(bench_peers PRIVATE ${packet_peers})
    if(DPDK_FOUND)
        # DPDK's headers need their configuration, and GNU C.
        set_source_files_properties(${packet_peers} PROPERTIES
            COMPILE_OPTIONS "-include;rte_config.h;-std=gnu11;-DALLOW_EXPERIMENTAL_API")
        target_link_libraries(bench_peers PUBLIC rte_fib rte_hash)
    endif()
endif()
