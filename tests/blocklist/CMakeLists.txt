bloomline_add_test(blocklist
    SOURCES fixture.c columns.c exceptions.c files.c forms.c listing.c lists.c model.c urls.c
    LINK bloomline_net_static failing_alloc)
bloomline_add_script_test(blocklist_commands commands.sh)
bloomline_add_script_test(blocklist_export export.sh)
bloomline_add_script_test(blocklist_export_loads export_loads.sh)
bloomline_add_script_test(blocklist_feeds feeds.sh)
bloomline_add_script_test(blocklist_public_lists public_lists.sh)

bloomline_add_fuzzer(lists SOURCES fuzz_lists.c LINK bloomline_net_static
    SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/lists)
bloomline_add_fuzzer(urls SOURCES fuzz_urls.c LINK bloomline_net_static
    SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/urls)
bloomline_add_fuzzer(blocklist_files SOURCES fuzz_files.c LINK bloomline_net_static
    SEEDS ${golden_folder})
