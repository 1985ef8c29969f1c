target_sources(bloomline_cli PRIVATE
    build.c dedup.c edit.c filters.c info.c kernels.c line_count.c merge.c plan.c query.c state.c)
