/* Tells beforehand about how many lines the inputs have. */
#ifndef CLI_LINE_COUNT_H
#define CLI_LINE_COUNT_H

#include "common/options.h"

/* Goes by the start of the largest file. Pipes, and what cannot be read, count as empty. */
uint64_t estimate_line_count(struct operands files);

#endif
