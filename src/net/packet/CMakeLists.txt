set(packet_sources
    flow_table.c group.c tuple.c
    headers/decode.c
    sift/baseline.c
    names/dns.c names/fields.c names/hello.c names/http.c names/proxy.c names/quic.c
    names/quic_packet.c names/reader.c names/stream.c names/window.c
    track/losses.c track/store.c track/streams.c track/tracker.c
    match/gather.c match/match.c match/queues.c match/target.c)
target_sources(bloomline_net_objects PRIVATE ${packet_sources})

# GCC would copy slices in vectors just after it stored their halves, which stalls each time.
set(packet_flags -fno-tree-slp-vectorize)
set_source_files_properties(${packet_sources} TARGET_DIRECTORY bloomline_net_objects
    PROPERTIES COMPILE_OPTIONS "${packet_flags}")

# An instruction set's flags go on its file alone. support/isa.h says which a kernel's name allows.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    target_sources(bloomline_net_objects PRIVATE sift/avx2.c sift/avx512.c)
    set_source_files_properties(sift/avx2.c TARGET_DIRECTORY bloomline_net_objects
        PROPERTIES COMPILE_OPTIONS "${avx2_flags};${packet_flags}")
    set_source_files_properties(sift/avx512.c TARGET_DIRECTORY bloomline_net_objects
        PROPERTIES COMPILE_OPTIONS "${avx512bw_flags};${packet_flags}")
endif()
