/* These functions take the place of libhdf5's through LD_PRELOAD. They take no lock, so are safe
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
typedef __typeof__(h5slab_libhdf5_offer_read) OfferReadFunction;
typedef __typeof__(h5slab_libhdf5_offer_read_multi) OfferMultiReadFunction;
typedef __typeof__(h5slab_libhdf5_offer_write) OfferWriteFunction;
/* NOLINTEND(readability-redundant-parentheses) */

/* A route says where the calls from one place in the program go. */
typedef struct Route {
  const void* caller;
  uint64_t loads; /* If not 0, it holds only while count_loads() gives this. */
  Libhdf5 libhdf5;
  const h5slab_libhdf5* attached; /* If it is NULL, nothing can be offered. */
  OfferReadFunction* offer_read;
  OfferMultiReadFunction* offer_read_multi;
  OfferWriteFunction* offer_write;
  const struct Route* next;
} Route;

/* The newest route comes first. The list only grows. */
static const Route* _Atomic routes;

/* This runs only at the first call. Loaded at the start, the system's C++ runtime would displace a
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
    fprintf(stderr, "h5slab: all calls pass to libhdf5: %s\n", reason);
  }
  return library;
}

static Route route_to(Libhdf5 libhdf5) {
  Route route = {.libhdf5 = libhdf5};
  void* h5slab = libhdf5.handle != NULL ? load_h5slab() : NULL;
  if (h5slab == NULL) return route;
  AttachFunction* attach = (AttachFunction*)find_function("h5slab_libhdf5_attach", h5slab);
  route.offer_read = (OfferReadFunction*)find_function("h5slab_libhdf5_offer_read", h5slab);
  route.offer_read_multi =
      (OfferMultiReadFunction*)find_function("h5slab_libhdf5_offer_read_multi", h5slab);
  route.offer_write = (OfferWriteFunction*)find_function("h5slab_libhdf5_offer_write", h5slab);
  if (attach != NULL && route.offer_read != NULL && route.offer_read_multi != NULL &&
      route.offer_write != NULL) {
    attach(find_function, libhdf5.handle, &route.attached);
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

static int fail_for_lack_of_route(const char* function) {
  fprintf(stderr, "h5slab: %s fails, since it cannot be told which libhdf5 it is meant for\n",
          function);
  return -1;
}

/* NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage) */

H5SLAB_API int H5Dread(int64_t dataset, int64_t memory_type, int64_t memory_space,
                       int64_t file_space, int64_t transfer_list, void* buffer) {
  const Route route = route_from(__builtin_return_address(0), dataset);
  if (route.libhdf5.read == NULL) return fail_for_lack_of_route("H5Dread");
  const uint64_t start = start_of_call();
  const h5slab_verdict verdict =
      route.attached == NULL ? H5SLAB_PASSED_LIBRARY
                             : route.offer_read(route.attached, dataset, memory_type, memory_space,
                                                file_space, transfer_list, buffer);
  const int result = verdict == H5SLAB_SERVED
                         ? 0
                         : route.libhdf5.read(dataset, memory_type, memory_space, file_space,
                                              transfer_list, buffer);
  count_read(verdict, start);
  return result;
}

H5SLAB_API int H5Dread_multi(size_t count, const int64_t* datasets, const int64_t* memory_types,
                             const int64_t* memory_spaces, const int64_t* file_spaces,
                             int64_t transfer_list, void* const* buffers) {
  const int64_t first = count > 0 && datasets != NULL ? datasets[0] : -1;
  const Route route = route_from(__builtin_return_address(0), first);
  if (route.libhdf5.read_multi == NULL) return fail_for_lack_of_route("H5Dread_multi");
  const uint64_t start = start_of_call();
  const h5slab_verdict verdict =
      route.attached == NULL
          ? H5SLAB_PASSED_LIBRARY
          : route.offer_read_multi(route.attached, count, datasets, memory_types, memory_spaces,
                                   file_spaces, transfer_list, buffers);
  const int result = verdict == H5SLAB_SERVED
                         ? 0
                         : route.libhdf5.read_multi(count, datasets, memory_types, memory_spaces,
                                                    file_spaces, transfer_list, buffers);
  count_read(verdict, start);
  return result;
}

H5SLAB_API int H5Dwrite(int64_t dataset, int64_t memory_type, int64_t memory_space,
                        int64_t file_space, int64_t transfer_list, const void* buffer) {
  const Route route = route_from(__builtin_return_address(0), dataset);
  if (route.libhdf5.write == NULL) return fail_for_lack_of_route("H5Dwrite");
  const uint64_t start = start_of_call();
  const h5slab_verdict verdict =
      route.attached == NULL ? H5SLAB_PASSED_LIBRARY
                             : route.offer_write(route.attached, dataset, memory_type, memory_space,
                                                 file_space, transfer_list, buffer);
  const int result = verdict == H5SLAB_SERVED
                         ? 0
                         : route.libhdf5.write(dataset, memory_type, memory_space, file_space,
                                               transfer_list, buffer);
  count_write(verdict, start);
  return result;
}

/* NOLINTEND(readability-identifier-naming,misc-use-internal-linkage) */
