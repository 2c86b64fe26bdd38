/* The counts for `h5slab run --report`. They lie in shared memory, so they add up over processes,
 * and outlast one that is killed. */
#pragma once

#include <h5slab.h>

/* Returns the time in nanoseconds, or 0 if no report is wanted. */
uint64_t start_of_read(void);

void count_read(h5slab_verdict verdict, uint64_t start);
