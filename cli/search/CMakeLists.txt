target_sources(bloomline_cli PRIVATE output.c search.c)
target_compile_definitions(bloomline_cli PRIVATE BLOOMLINE_HAS_SEARCH)
