# What the command's bench shares with the Google Benchmark harness in bench/.
set(shared_folder ${CMAKE_CURRENT_LIST_DIR})

function(add_shared_workloads target)
    set(sources machine.c rounds.c
        workloads/arena.c workloads/cpu.c workloads/inlined.c workloads/keys.c workloads/ours.c)
    if(TARGET bloomline_net_static)
        list(APPEND sources workloads/packets/build.c workloads/packets/mix.c
            workloads/packets/mixed.c workloads/packets/ring.c)
        target_link_libraries(${target} PRIVATE bloomline_net_static)
        target_compile_definitions(${target} PRIVATE BENCH_HAS_PACKETS)
    endif()
    list(TRANSFORM sources PREPEND ${shared_folder}/)
    target_sources(${target} PRIVATE ${sources})
    target_include_directories(${target} PRIVATE ${shared_folder} ${PROJECT_SOURCE_DIR}/cli)
endfunction()
