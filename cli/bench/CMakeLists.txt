include(shared.cmake)
add_shared_workloads(bloomline_cli)
target_sources(bloomline_cli PRIVATE command.c compare.c ranking.c results.c runner.c screen.c)
