/* Every command of the program. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "common/command.h"

command_main plan_main, build_main, query_main, add_main, remove_main, merge_main, dedup_main;
command_main info_main, kernels_main, bench_main;
command_main compile_main, check_main, search_main, export_main, scan_main, guard_main;
command_main control_main, redis_main;

#endif
