/* This H5Dread takes the place of libhdf5's through LD_PRELOAD. It takes no lock, so it is safe
 * across fork and beside the loader's. */

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/caller.h"
#include "preload/tally.h"

/* NOLINTBEGIN(readability-redundant-parentheses): __typeof__ needs them. */
typedef __typeof__(h5slab_libhdf5_attach) AttachFunction;
typedef __typeof__(h5slab_libhdf5_offer_read) OfferFunction;
/* NOLINTEND(readability-redundant-parentheses) */

/* A route says where the calls from one place in the program go. */
typedef struct Route {
  const void* caller;
  uint64_t loads; /* If not 0, it holds only while count_loads() gives this. */
  ReadFunction* read;
  OfferFunction* offer; /* It is NULL if libh5slab cannot be loaded. */
  const h5slab_libhdf5* libhdf5;
  const struct Route* next;
} Route;

/* The newest route comes first. The list only grows. */
static const Route* _Atomic routes;

/* This runs only at the first read. Loaded at the start, the system's C++ runtime would displace a
 * newer one that the program brings along, and every shell on the way would pay for it. */
static void* load_h5slab(void) {
  static atomic_flag has_complained = ATOMIC_FLAG_INIT;
  Dl_info own;
  const char* slash = dladdr((const void*)&routes, &own) != 0 ? strrchr(own.dli_fname, '/') : NULL;
  if (slash == NULL) return NULL;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/../%s", (int)(slash - own.dli_fname), own.dli_fname,
           H5SLAB_LIBRARY_NAME);
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  const char* reason = library == NULL ? dlerror() : NULL;
  if (reason != NULL && !atomic_flag_test_and_set(&has_complained)) {
    fprintf(stderr, "h5slab: all reads pass to libhdf5: %s\n", reason);
  }
  return library;
}

static Route route_to(Libhdf5 libhdf5) {
  Route route = {.read = libhdf5.read};
  void* h5slab = libhdf5.handle != NULL ? load_h5slab() : NULL;
  if (h5slab == NULL) return route;
  AttachFunction* attach = (AttachFunction*)find_function("h5slab_libhdf5_attach", h5slab);
  if (attach != NULL && attach(find_function, libhdf5.handle, &route.libhdf5) == H5SLAB_OK) {
    route.offer = (OfferFunction*)find_function("h5slab_libhdf5_offer_read", h5slab);
  }
  return route;
}

static void remember(Route route) {
  Route* kept = malloc(sizeof *kept);
  if (kept == NULL) return;
  *kept = route;
  while (!atomic_compare_exchange_weak(&routes, &kept->next, kept)) continue;
}

static Route route_from(const void* caller, int64_t dataset) {
  for (const Route* known = routes; known != NULL; known = known->next) {
    if (known->caller != caller) continue;
    if (known->loads == 0 || known->loads == count_loads()) return *known;
    break;
  }
  Libhdf5 libhdf5 = libhdf5_bound_to(caller);
  const bool is_bound = libhdf5.handle != NULL;
  const uint64_t loads = is_bound ? 0 : count_loads();
  bool is_only = false;
  if (!is_bound) libhdf5 = libhdf5_with_dataset(dataset, &is_only);
  Route route = route_to(libhdf5);
  route.caller = caller;
  route.loads = loads;
  if (is_bound || is_only) remember(route);
  return route;
}

/* NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage) */
H5SLAB_API int H5Dread(int64_t dataset, int64_t memory_type, int64_t memory_space,
                       int64_t file_space, int64_t transfer_list, void* buffer) {
  const Route route = route_from(__builtin_return_address(0), dataset);
  if (route.read == NULL) {
    fputs("h5slab: H5Dread fails, since it cannot be told which libhdf5 it is meant for\n", stderr);
    return -1;
  }
  const uint64_t start = start_of_read();
  const h5slab_verdict verdict = route.offer != NULL
                                     ? route.offer(route.libhdf5, dataset, memory_type,
                                                   memory_space, file_space, transfer_list, buffer)
                                     : H5SLAB_PASSED_LIBRARY;
  const int result = verdict == H5SLAB_SERVED ? 0
                                              : route.read(dataset, memory_type, memory_space,
                                                           file_space, transfer_list, buffer);
  count_read(verdict, start);
  return result;
}
