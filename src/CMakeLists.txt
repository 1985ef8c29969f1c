set(sources
    batch.c combine.c dispatch.c filter.c format.c single.c status.c storage.c
    keys/view.c
    kinds/block_model.c kinds/block_table.c kinds/blocked.c kinds/classic.c kinds/counting.c
    kinds/cuckoo.c kinds/kind.c kinds/rotating.c kinds/scalable.c kinds/stages.c
    parallel/adds.c parallel/lookups.c parallel/regions.c parallel/team.c
    scalar/atomic.c scalar/scalar.c
    support/file.c support/memory.c)

# An instruction set's flags go on its file alone. dispatch.c checks for each of them.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
    list(APPEND sources avx2/avx2.c avx512/avx512.c)
    set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
    set_source_files_properties(avx2/avx2.c PROPERTIES COMPILE_OPTIONS "${avx2_flags}")
    set_source_files_properties(avx512/avx512.c PROPERTIES COMPILE_OPTIONS
        "${avx2_flags};-mfma;-mavx512f;-mavx512dq;-mavx512bw;-mavx512vl;-mavx512vbmi")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    list(APPEND sources neon/neon.c)
endif()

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
    HEADERS bloomline.h
    SOURCES ${sources}
    LINK ${libraries}
    PC_LIBS "${pc_libraries}")

if(BLOOMLINE_BUILD_NET)
    add_subdirectory(net)
endif()
if(BLOOMLINE_BUILD_REDIS)
    add_subdirectory(redis)
endif()
if(BLOOMLINE_BUILD_LEVELDB)
    add_subdirectory(leveldb)
endif()
