add_suite(register.c bloomline_static)
add_suite(engines.c bloomline_static)

# Arrow's libraries come with their own libstdc++, so this peer is a module, loaded apart.
find_library(BLOOMLINE_ACERO_LIBRARY arrow_acero HINTS ${BLOOMLINE_LIBPARQUET_DIR}/../lib)
if(BLOOMLINE_ACERO_LIBRARY AND BLOOMLINE_LIBARROW_LIBRARY AND BLOOMLINE_LIBPARQUET_DIR)
    add_library(bench_acero MODULE ${CMAKE_CURRENT_LIST_DIR}/acero.cpp)
    bloomline_configure(bench_acero)
    set_target_properties(bench_acero PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)
    target_include_directories(bench_acero PRIVATE ${bench_includes})
    target_include_directories(bench_acero SYSTEM PRIVATE ${BLOOMLINE_LIBPARQUET_DIR})
    target_compile_definitions(bench_acero PRIVATE BENCH_HAS_ACERO)
    target_compile_options(bench_acero PRIVATE -O3 -march=native)
    target_link_libraries(bench_acero PRIVATE ${BLOOMLINE_ACERO_LIBRARY} ${BLOOMLINE_LIBARROW_LIBRARY})
    add_dependencies(bloomline-bench bench_acero)
    set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/engines.c PROPERTIES
        COMPILE_DEFINITIONS BENCH_ACERO="$<TARGET_FILE:bench_acero>")
endif()
