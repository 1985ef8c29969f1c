# Every example also runs as a test, and exits non-zero if its answers are wrong.
function(bloomline_add_example name)
    bloomline_add_program(${name} SOURCES ${name}.c LINK ${ARGN})
    add_test(NAME example_${name} COMMAND ${name})
endfunction()

if(BLOOMLINE_BUILD_NET AND EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/packet_pipeline.c)
    bloomline_add_example(packet_pipeline bloomline_net_static)
endif()
