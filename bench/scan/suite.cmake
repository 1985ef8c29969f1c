add_suite(scan.c bloomline_net_static)
# It makes its network as guard's benchmarks do.
if(TARGET guard_xdp OR TARGET guard_queue)
    add_suite(live.c bloomline_net_static)
endif()
