set(golden_folder ${CMAKE_CURRENT_SOURCE_DIR}/golden)

add_library(check STATIC support/check.c)
bloomline_configure(check)
target_include_directories(check PUBLIC support)
target_compile_definitions(check PRIVATE GOLDEN_FOLDER="${golden_folder}")
target_link_libraries(check PUBLIC bloomline_static)

add_library(failing_alloc OBJECT support/failing_alloc.c)
bloomline_configure(failing_alloc)
foreach(function malloc calloc realloc aligned_alloc strdup strndup mmap)
    target_link_options(failing_alloc INTERFACE LINKER:--wrap=${function})
endforeach()

function(bloomline_configure_test name)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
        "BLOOMLINE=${PROJECT_BINARY_DIR}/bloomline;GOLDEN=${golden_folder};TEST_DATA=${BLOOMLINE_TEST_DATA}")
endfunction()

# bloomline_add_test(<name> SOURCES <file>... [LINK <library>...]): the program test_<name>.
function(bloomline_add_test name)
    bloomline_add_program(test_${name} ${ARGN} LINK check)
    add_test(NAME ${name} COMMAND test_${name})
    bloomline_configure_test(${name})
endfunction()

# bloomline_add_script_test(<name> <script> [<argument>...]): a test of the command.
function(bloomline_add_script_test name script)
    if(BLOOMLINE_BUILD_CLI)
        add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
        bloomline_configure_test(${name})
    endif()
endfunction()

# bloomline_add_fuzzer(<name> SOURCES <file>... [LINK <library>...] [SEEDS <folder>...])
# The program fuzz_<name>, and a short seeded run of it as a test. Without BLOOMLINE_BUILD_FUZZERS
# the sources are only compiled, so that warnings and clang-tidy cover them.
function(bloomline_add_fuzzer name)
    cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LINK;SEEDS")
    if(NOT BLOOMLINE_BUILD_FUZZERS)
        add_library(fuzz_${name} OBJECT ${ARG_SOURCES})
        bloomline_configure(fuzz_${name})
        target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
        target_link_libraries(fuzz_${name} PRIVATE ${ARG_LINK})
        return()
    endif()
    bloomline_add_program(fuzz_${name} SOURCES ${ARG_SOURCES} LINK ${ARG_LINK})
    target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set(corpus ${PROJECT_BINARY_DIR}/corpus/${name})
    file(MAKE_DIRECTORY ${corpus})
    add_test(NAME fuzz_${name}
             COMMAND fuzz_${name} -seed=1 -runs=20000 -max_total_time=20 ${corpus} ${ARG_SEEDS})
endfunction()

add_subdirectory(core)
add_subdirectory(cli)
if(BLOOMLINE_BUILD_NET)
    add_subdirectory(blocklist)
    add_subdirectory(packet)
endif()
if(BLOOMLINE_BUILD_REDIS)
    add_subdirectory(redis)
endif()
if(BLOOMLINE_BUILD_LEVELDB)
    add_subdirectory(leveldb)
endif()
