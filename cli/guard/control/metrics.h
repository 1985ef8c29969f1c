#ifndef GUARD_CONTROL_METRICS_H
#define GUARD_CONTROL_METRICS_H

#include "guard/guard.h"

/* In Prometheus's text format. For the control thread. */
void write_metrics(struct guard *guard, FILE *to);

#endif
