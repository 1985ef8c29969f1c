# Every example also runs as a test, and exits non-zero if its answers are wrong.
function(bloomline_add_example name)
    bloomline_add_program(${name} SOURCES ${name}.c LINK ${ARGN})
    add_test(NAME example_${name} COMMAND ${name})
endfunction()

bloomline_add_example(cache_admission)
bloomline_add_example(lsm_store)
bloomline_add_program(word_list SOURCES word_list.c)
add_test(NAME example_word_list COMMAND word_list ${PROJECT_SOURCE_DIR}/LICENSE)
if(BLOOMLINE_BUILD_NET)
    bloomline_add_example(packet_pipeline bloomline_net_static)
    bloomline_add_program(write_capture SOURCES write_capture.c)
endif()
