find_library(BLOOMLINE_PCAP_LIBRARY pcap REQUIRED DOC "libpcap (libpcap-dev)")

target_sources(bloomline_cli PRIVATE
    capture/chunk.c capture/frame_pcap.c capture/frame_pcapng.c capture/chunker.c capture/records.c
    capture/writer.c
    file.c hit_line.c live.c matcher.c narrow.c output.c pending_lines.c request.c scan.c
    scanner.c signals.c stats.c summary.c tap.c upkeep.c)
target_link_libraries(bloomline_cli PRIVATE bloomline_net_static ${BLOOMLINE_PCAP_LIBRARY})
target_compile_definitions(bloomline_cli PRIVATE BLOOMLINE_HAS_SCAN)
