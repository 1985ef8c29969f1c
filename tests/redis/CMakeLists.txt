# The benchmark starts its server with this too.
add_library(redis_test_server STATIC server.c)
bloomline_configure(redis_test_server)
target_include_directories(redis_test_server SYSTEM PUBLIC ${BLOOMLINE_HIREDIS_DIR})
target_link_libraries(redis_test_server PUBLIC ${BLOOMLINE_HIREDIS_LIBRARY})

add_library(redis_test_support STATIC proxy.c shared.c)
bloomline_configure(redis_test_support)
target_link_libraries(redis_test_support PUBLIC redis_test_server bloomline_redis_static check)

foreach(name parsers batches claims key_types lifecycle tables format faults cluster)
    bloomline_add_test(redis_${name} SOURCES ${name}.c LINK redis_test_support)
endforeach()
target_link_libraries(test_redis_cluster PRIVATE ${CMAKE_DL_LIBS})
bloomline_add_test(redis_allocations SOURCES allocations.c LINK redis_test_support failing_alloc)
bloomline_add_test(redis_addresses SOURCES addresses.c LINK redis_test_support)
target_link_options(test_redis_addresses PRIVATE LINKER:--wrap=getaddrinfo)
bloomline_add_script_test(redis_command command.sh ${BLOOMLINE_REDIS_HAS_TLS})

bloomline_add_fuzzer(redis SOURCES fuzz.c LINK bloomline_redis_static redis_test_server
                     SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds)
