add_library(core_support STATIC filters.c reference.c shapes.c)
bloomline_configure(core_support)
target_include_directories(core_support PUBLIC ../support)
target_link_libraries(core_support PUBLIC bloomline_static m)

foreach(name interface sizing kinds counting cuckoo stages concurrent files large types views
        memory register)
    bloomline_add_test(${name} SOURCES ${name}_test.c LINK core_support)
endforeach()
bloomline_add_test(faults SOURCES faults_test.c LINK core_support failing_alloc)
bloomline_add_test(slices SOURCES slices_test.c LINK core_support failing_alloc)
bloomline_add_test(static SOURCES static_test.c LINK core_support failing_alloc)

bloomline_add_fuzzer(filter_files SOURCES fuzz_files.c SEEDS ${golden_folder})
bloomline_add_fuzzer(key_types SOURCES fuzz_types.c)
