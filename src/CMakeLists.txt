set(sources
    filter/batch.c filter/combine.c filter/dispatch.c filter/filter.c filter/format.c
    filter/hashing.c filter/selected.c filter/single.c filter/status.c filter/storage.c
    filter/views.c
    keys/check.c keys/numbers.c keys/types.c
    kinds/block_model.c kinds/block_table.c kinds/blocked.c kinds/classic.c kinds/counting.c
    kinds/cuckoo.c kinds/fuse_solver.c kinds/kind.c kinds/rotating.c kinds/scalable.c
    kinds/pass_rate.c kinds/register.c kinds/stages.c kinds/static.c
    parallel/adds.c parallel/lookups.c parallel/regions.c parallel/system.c parallel/tasks.c
    parallel/team.c
    scalar/atomic.c scalar/scalar.c
    slices/join.c slices/route.c slices/slicing.c slices/write.c
    static/builder.c static/codes.c static/shards.c
    support/file.c support/memory.c)

include(kernel/kernels.cmake)

set(libraries m)
set(pc_libraries -lm)
if(BLOOMLINE_OPENMP)
    find_package(OpenMP COMPONENTS C)
endif()
if(BLOOMLINE_OPENMP AND OpenMP_C_FOUND)
    # The run-time libraries, not the imported target, so that -fopenmp never reaches a consumer.
    set_source_files_properties(parallel/team.c PROPERTIES COMPILE_FLAGS "${OpenMP_C_FLAGS}")
    foreach(library IN LISTS OpenMP_C_LIB_NAMES)
        if(library MATCHES "^(gomp|pthread)$")
            list(APPEND libraries ${library})
            string(APPEND pc_libraries " -l${library}")
        else()
            list(APPEND libraries ${OpenMP_${library}_LIBRARY})
            string(APPEND pc_libraries " ${OpenMP_${library}_LIBRARY}")
        endif()
    endforeach()
endif()

bloomline_add_library(bloomline
    DESCRIPTION "${PROJECT_DESCRIPTION}"
    HEADERS bloomline.h bloomline.hpp bloomline/slices.h bloomline/inline.h bloomline/views.h
    SOURCES ${sources}
    LINK ${libraries}
    PC_LIBS "${pc_libraries}")

if(BLOOMLINE_BUILD_NET OR BLOOMLINE_BUILD_CLI)
    add_subdirectory(text)
endif()
if(BLOOMLINE_BUILD_NET)
    add_subdirectory(net)
endif()
if(BLOOMLINE_BUILD_REDIS)
    add_subdirectory(redis)
endif()
if(BLOOMLINE_BUILD_LEVELDB)
    add_subdirectory(leveldb)
endif()
if(BLOOMLINE_BUILD_PARQUET)
    add_subdirectory(parquet)
endif()
if(BLOOMLINE_BUILD_ARROW)
    add_subdirectory(arrow)
endif()
