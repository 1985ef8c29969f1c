add_executable(bloomline_cli
    main.c
    common/batch.c common/chunks.c common/columns.c common/command.c common/facts.c common/files.c
    common/json.c common/lines.c common/options.c common/picking.c common/report.c
    common/selection.c common/stored.c common/values.c
    $<TARGET_OBJECTS:bloomline_text>)
bloomline_configure(bloomline_cli)
target_include_directories(bloomline_cli PRIVATE .)
target_link_libraries(bloomline_cli PRIVATE
    bloomline_static ${BLOOMLINE_TEXT_LIBRARIES} ${CMAKE_DL_LIBS} Threads::Threads m)
set_target_properties(bloomline_cli PROPERTIES
    OUTPUT_NAME bloomline RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS bloomline_cli)
install(FILES ../docs/bloomline.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)

add_subdirectory(filter)
add_subdirectory(bench)
if(BLOOMLINE_BUILD_NET)
    add_subdirectory(blocklist)
    add_subdirectory(search)
    add_subdirectory(scan)
endif()
if(BLOOMLINE_BUILD_GUARD)
    add_subdirectory(guard)
endif()
if(BLOOMLINE_BUILD_REDIS)
    add_subdirectory(redis)
endif()
