option(BLOOMLINE_REDIS_TLS "Support rediss:// with OpenSSL, if found" ON)

find_path(BLOOMLINE_HIREDIS_DIR hiredis/hiredis.h REQUIRED DOC "Parent of hiredis/ (libhiredis-dev)")
find_library(BLOOMLINE_HIREDIS_LIBRARY hiredis REQUIRED DOC "hiredis (libhiredis-dev)")
if(BLOOMLINE_REDIS_TLS)
    find_package(OpenSSL 1.1.1 QUIET)
endif()

if(BLOOMLINE_REDIS_TLS AND OPENSSL_FOUND)
    set(secure secure_openssl.c)
    set(tls_libraries ${OPENSSL_SSL_LIBRARY} ${OPENSSL_CRYPTO_LIBRARY})
    set(tls_flags " -lssl -lcrypto")
    set(tls_headers ${OPENSSL_INCLUDE_DIR})
    set(BLOOMLINE_REDIS_HAS_TLS ON CACHE INTERNAL "")
else()
    message(STATUS "Bloomline's Redis client is built without TLS, which needs OpenSSL (libssl-dev)")
    set(secure secure_none.c)
    set(BLOOMLINE_REDIS_HAS_TLS OFF CACHE INTERNAL "")
endif()

# transport/ moves commands to the right servers and knows nothing of filters; filter/ builds on it.
set(transport cluster.c connect.c exchange.c fault.c node.c reader.c resp.c ${secure} url.c)
set(filter batch.c catalog.c chunk.c claims.c handle.c inspect.c orphans.c pass.c probes.c publish.c
           record.c shard.c source.c succession.c sweep.c tables.c transfer.c turns.c)
list(TRANSFORM transport PREPEND transport/)
list(TRANSFORM filter PREPEND filter/)

bloomline_add_library(bloomline_redis
    DESCRIPTION "Bloomline's filters shared through Redis and Valkey"
    HEADERS bloomline/redis.h
    SOURCES ${transport} ${filter}
    LINK ${BLOOMLINE_HIREDIS_LIBRARY} ${tls_libraries}
    PC_LIBS "-lhiredis${tls_flags}")
target_include_directories(bloomline_redis_objects SYSTEM PRIVATE
    ${BLOOMLINE_HIREDIS_DIR} ${tls_headers})
