/* These functions count calls for `h5slab run --report`. The counts lie in shared memory, so they
 * add up over processes, and outlast one that is killed. */
#pragma once

#include <h5slab.h>

/* Returns the time in nanoseconds, or 0 if no report is wanted. */
uint64_t start_of_call(void);

/* These add a call and its time to the verdict's tally. `start` is what start_of_call() gave. */
void count_read(h5slab_verdict verdict, uint64_t start);
void count_write(h5slab_verdict verdict, uint64_t start);
