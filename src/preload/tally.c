#include "preload/tally.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static h5slab_tally* tallies;
static size_t verdict_count; /* Reads have so many tallies, and writes the next so many. */

/* The name may have outlived the command, and lead to another file by now. The seals tell. */
__attribute__((constructor)) static void map_tallies(void) {
  const char* path = getenv("H5SLAB_TALLY");
  if (path == NULL) return;
  const int error = errno;
  const int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  struct stat status;
  if (file >= 0 && fcntl(file, F_GET_SEALS) == (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW) &&
      fstat(file, &status) == 0) {
    void* memory = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory != MAP_FAILED) {
      tallies = memory;
      verdict_count = status.st_size / sizeof *tallies / 2;
    }
  }
  if (file >= 0) close(file);
  errno = error;
}

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

uint64_t start_of_call(void) {
  return tallies != NULL ? now() : 0;
}

static void count_call(h5slab_tally* tally, uint64_t start) {
  __atomic_fetch_add(&tally->reads, 1, __ATOMIC_RELAXED);
  __atomic_fetch_add(&tally->nanoseconds, now() - start, __ATOMIC_RELAXED);
}

void count_read(h5slab_verdict verdict, uint64_t start) {
  if (verdict < verdict_count) count_call(&tallies[verdict], start);
}

void count_write(h5slab_verdict verdict, uint64_t start) {
  if (verdict < verdict_count) count_call(&tallies[verdict_count + verdict], start);
}
