add_suite(parquet.c bloomline_parquet_static)

# Arrow's libraries come with their own libstdc++, OpenSSL and more. In a program of their own, those
# cannot take the place of the system's in the other suites.
find_path(BLOOMLINE_LIBPARQUET_DIR parquet/bloom_filter.h DOC "Parent of Arrow's parquet/")
find_library(BLOOMLINE_LIBPARQUET_LIBRARY parquet HINTS ${BLOOMLINE_LIBPARQUET_DIR}/../lib)
find_library(BLOOMLINE_LIBARROW_LIBRARY arrow HINTS ${BLOOMLINE_LIBPARQUET_DIR}/../lib)
if(TARGET bloomline_parquet_static AND BLOOMLINE_LIBPARQUET_DIR AND BLOOMLINE_LIBPARQUET_LIBRARY
   AND BLOOMLINE_LIBARROW_LIBRARY)
    add_executable(bench_libparquet ${CMAKE_CURRENT_LIST_DIR}/libparquet.cpp)
    bloomline_configure(bench_libparquet)
    set_target_properties(bench_libparquet PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)
    target_include_directories(bench_libparquet PRIVATE ${bench_includes})
    target_include_directories(bench_libparquet SYSTEM PRIVATE ${BLOOMLINE_LIBPARQUET_DIR})
    target_compile_definitions(bench_libparquet PRIVATE BENCH_HAS_LIBPARQUET)
    target_compile_options(bench_libparquet PRIVATE -O3 -march=native)
    target_link_libraries(bench_libparquet PRIVATE
        ${BLOOMLINE_LIBPARQUET_LIBRARY} ${BLOOMLINE_LIBARROW_LIBRARY})
    target_link_options(bench_libparquet PRIVATE LINKER:--allow-shlib-undefined)
    add_dependencies(bloomline-bench bench_libparquet)
    set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/parquet.c PROPERTIES
        COMPILE_DEFINITIONS BENCH_LIBPARQUET="$<TARGET_FILE:bench_libparquet>")
endif()
