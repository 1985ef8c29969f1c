bloomline_add_test(search
    SOURCES counter.c findings.c examples.c plain_forms.c properties.c reference.c
    LINK bloomline_net_static failing_alloc)
bloomline_add_script_test(search_command command.sh)
bloomline_add_script_test(search_public_logs public_logs.sh)
bloomline_add_fuzzer(search SOURCES fuzz_search.c reference.c LINK bloomline_net_static
    SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
