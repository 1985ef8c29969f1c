include(bpf.cmake)
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
    pkg_check_modules(BLOOMLINE_LIBBPF QUIET IMPORTED_TARGET GLOBAL libbpf>=1.0)
    pkg_check_modules(BLOOMLINE_LIBMNL QUIET IMPORTED_TARGET GLOBAL libmnl)
endif()

target_sources(bloomline_cli PRIVATE guard.c hit_log.c lists.c privileges.c run.c service.c
    control/client.c control/metrics.c control/requests.c control/rules.c control/server.c
    control/state.c)
target_compile_definitions(bloomline_cli PRIVATE BLOOMLINE_HAS_GUARD)

# The parts of a path that print nothing, which the tests and the benchmark use too.
function(add_guard_library name library)
    add_library(${name} STATIC ${ARGN})
    bloomline_configure(${name})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/cli)
    target_link_libraries(${name} PUBLIC bloomline_net_static ${library} Threads::Threads)
    target_link_libraries(bloomline_cli PRIVATE ${name})
endfunction()

function(leave_out_guard_path path reason)
    string(TOUPPER ${path} name)
    message(NOTICE "Leaving out 'bloomline guard --${path}', for want of ${reason}")
    set_property(SOURCE guard.c TARGET_DIRECTORY bloomline_cli APPEND PROPERTY
                 COMPILE_DEFINITIONS "${name}_LACKS=\"${reason}\"")
endfunction()

bloomline_find_bpf_compiler(has_bpf_compiler)
if(NOT BLOOMLINE_LIBBPF_FOUND)
    leave_out_guard_path(xdp "libbpf 1.0 or later")
elseif(NOT has_bpf_compiler)
    leave_out_guard_path(xdp "a clang that compiles for BPF")
else()
    add_guard_library(guard_xdp PkgConfig::BLOOMLINE_LIBBPF
        xdp/mapped.c xdp/program.c xdp/rules.c xdp/tables.c)
    bloomline_embed_bpf(guard_xdp guard_bpf ${CMAKE_CURRENT_SOURCE_DIR}/xdp/guard.bpf.c)
    target_sources(bloomline_cli PRIVATE xdp/path.c)
endif()

if(NOT BLOOMLINE_LIBMNL_FOUND)
    leave_out_guard_path(queue "libmnl")
else()
    add_guard_library(guard_queue PkgConfig::BLOOMLINE_LIBMNL
        queue/cause.c queue/clearing.c queue/connections.c queue/flows.c queue/netlink.c
        queue/replies.c queue/sender.c)
    target_sources(bloomline_cli PRIVATE queue/judge.c queue/path.c queue/recall.c)
endif()

install(FILES bloomline-guard.service DESTINATION ${CMAKE_INSTALL_DOCDIR})
