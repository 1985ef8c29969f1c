target_sources(bloomline_cli PRIVATE check.c compile.c describe.c feeds.c previous.c
    export.c export_names.c export_overlaps.c export_plain.c export_rpz.c export_sets.c)
target_link_libraries(bloomline_cli PRIVATE bloomline_net_static)
target_compile_definitions(bloomline_cli PRIVATE BLOOMLINE_HAS_BLOCKLIST BLOOMLINE_HAS_EXPORT)
install(DIRECTORY recipe/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
