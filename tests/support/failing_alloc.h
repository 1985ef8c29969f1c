/* Fails one allocation (heap or mmap) of the statically linked code. Link `failing_alloc`. */
#ifndef FAILING_ALLOC_H
#define FAILING_ALLOC_H

#include <stdbool.h>
#include <stddef.h>

/* Lets `successes` allocations through, and fails the one after. */
void failing_alloc_arm(size_t successes);

/* Stops, and says whether an allocation was failed. */
bool failing_alloc_disarm(void);

#endif
