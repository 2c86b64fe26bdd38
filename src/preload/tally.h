/* These functions count reads for `h5slab run --report`. The counts lie in shared memory, so they
 * add up over processes, and outlast one that is killed. */
#pragma once

#include <h5slab.h>

/* Returns the time in nanoseconds, or 0 if no report is wanted. */
uint64_t start_of_read(void);

/* Adds a read and its time to the verdict's tally. `start` is what start_of_read() returned. */
void count_read(h5slab_verdict verdict, uint64_t start);
