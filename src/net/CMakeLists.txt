find_library(BLOOMLINE_UNISTRING_LIBRARY unistring REQUIRED DOC "libunistring (libunistring-dev)")
find_library(BLOOMLINE_NETTLE_LIBRARY nettle REQUIRED DOC "Nettle (nettle-dev)")

bloomline_add_library(bloomline_net
    DESCRIPTION "Bloomline's blocklists and packet filtering"
    HEADERS bloomline/blocklist.h bloomline/counter.h bloomline/packet.h bloomline/search.h
    SOURCES counter.c ../support/file.c ../support/memory.c
    LINK ${BLOOMLINE_UNISTRING_LIBRARY} ${BLOOMLINE_NETTLE_LIBRARY} ${BLOOMLINE_TEXT_LIBRARIES} m
    PC_LIBS "-lunistring -lnettle -lz -lzstd -llzma -lbz2 -lm")
target_sources(bloomline_net_shared PRIVATE $<TARGET_OBJECTS:bloomline_text>)
target_sources(bloomline_net_static PRIVATE $<TARGET_OBJECTS:bloomline_text>)

add_subdirectory(blocklist)
add_subdirectory(packet)
add_subdirectory(search)
