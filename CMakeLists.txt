cmake_minimum_required(VERSION 3.18...3.25)
project(bloomline VERSION 1.2.0 LANGUAGES C
        DESCRIPTION "Batch set membership on cache-line-blocked Bloom filters")

include(CMakeDependentOption)
include(GNUInstallDirs)

# CMake sets this itself only from 3.21.
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" PROJECT_IS_TOP_LEVEL)

option(BLOOMLINE_CORE_ONLY "Build only libbloomline" OFF)
option(BLOOMLINE_BUILD_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(BLOOMLINE_BUILD_BENCH "Build the benchmark" OFF)
option(BLOOMLINE_BUILD_FUZZERS "Build the libFuzzer targets (clang)" OFF)
option(BLOOMLINE_OPENMP "Use OpenMP, if found, for the *_parallel calls" ON)
option(BLOOMLINE_WERROR "Treat compiler warnings as errors" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_CLI "Build the command" ON "NOT BLOOMLINE_CORE_ONLY" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_NET "Build blocklists and packet filtering" ON
                       "NOT BLOOMLINE_CORE_ONLY" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_GUARD "Build the guard command, which blocks traffic" ON
                       "BLOOMLINE_BUILD_CLI;BLOOMLINE_BUILD_NET" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_PARQUET "Build Parquet's split-block filters" ON
                       "NOT BLOOMLINE_CORE_ONLY" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_ARROW "Build the calls on Arrow arrays" ON
                       "NOT BLOOMLINE_CORE_ONLY" OFF)
option(BLOOMLINE_BUILD_PYTHON "Build the Python extension" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_REDIS "Build the Redis client" ON
                       "NOT BLOOMLINE_CORE_ONLY" OFF)
cmake_dependent_option(BLOOMLINE_BUILD_LEVELDB "Build the LevelDB filter policy" ON
                       "NOT BLOOMLINE_CORE_ONLY" OFF)
set(BLOOMLINE_TEST_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Public lists and captures; the tests that need them are skipped without")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(PROJECT_IS_TOP_LEVEL)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(cmake/Targets.cmake)

add_subdirectory(src)
if(BLOOMLINE_BUILD_CLI)
    add_subdirectory(cli)
endif()
if(BLOOMLINE_BUILD_PYTHON)
    add_subdirectory(python)
endif()
if(BLOOMLINE_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
endif()
if(BLOOMLINE_BUILD_BENCH)
    add_subdirectory(bench)
endif()

include(cmake/Package.cmake)
