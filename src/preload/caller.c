#include "preload/caller.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers. */

enum { kDatasetId = 5 }; /* H5I_DATASET */

h5slab_function find_function(const char* name, void* handle) {
  const union {
    void* object;
    h5slab_function function;
  } found = {dlsym(handle, name)};
  if (found.object == NULL) dlerror(); /* Or the program would take the error for its own. */
  return found.function;
}

static const struct link_map* library_at(const void* address, Dl_info* info) {
  void* library = NULL;
  return dladdr1(address, info, &library, RTLD_DL_LINKMAP) != 0 ? library : NULL;
}

/* Returns the loaded library of this name, if it defines H5Dread itself and is not this one. */
static Libhdf5 as_libhdf5(const char* name) {
  void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  const void* read = handle != NULL ? dlsym(handle, "H5Dread") : NULL;
  Dl_info info;
  const struct link_map* definer = read != NULL ? library_at(read, &info) : NULL;
  if (definer != NULL && definer->l_ld != _DYNAMIC && strcmp(definer->l_name, name) == 0) {
    return (Libhdf5){handle, (ReadFunction*)find_function("H5Dread", handle),
                     (MultiReadFunction*)find_function("H5Dread_multi", handle),
                     (WriteFunction*)find_function("H5Dwrite", handle)};
  }
  if (handle != NULL) dlclose(handle);
  dlerror();
  return (Libhdf5){0};
}

static uintptr_t dynamic_value(const struct link_map* library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

/* Most loaders have added the base already. */
static const void* dynamic_table(const struct link_map* library, Elf64_Sxword tag) {
  const uintptr_t address = dynamic_value(library, tag);
  return (const void*)(address < library->l_addr ? library->l_addr + address : address);
}

/* Looks where the loader has pointed the references to libhdf5 in one table of relocations. */
static Libhdf5 follow_relocations(const struct link_map* caller, Elf64_Sxword table_tag,
                                  Elf64_Sxword size_tag) {
  const Elf64_Sym* symbols = dynamic_table(caller, DT_SYMTAB);
  const char* names = dynamic_table(caller, DT_STRTAB);
  const Elf64_Rela* relocations = dynamic_table(caller, table_tag);
  const size_t count = dynamic_value(caller, size_tag) / sizeof *relocations;
  for (size_t i = 0; i < count; ++i) {
    const char* name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
    if (strncmp(name, "H5", 2) != 0 || relocations[i].r_offset % sizeof(void*) != 0) continue;
    const void* target = *(const void* const*)(caller->l_addr + relocations[i].r_offset);
    Dl_info info;
    const struct link_map* library = library_at(target, &info);
    if (library == NULL || info.dli_saddr != target) continue; /* It is not bound yet. */
    const Libhdf5 found = as_libhdf5(library->l_name);
    if (found.handle != NULL) return found;
  }
  return (Libhdf5){0};
}

Libhdf5 libhdf5_bound_to(const void* code) {
  Dl_info info;
  const struct link_map* caller = library_at(code, &info);
  if (caller == NULL) return (Libhdf5){0};
  Libhdf5 found = follow_relocations(caller, DT_JMPREL, DT_PLTRELSZ);
  if (found.handle == NULL) found = follow_relocations(caller, DT_RELA, DT_RELASZ);
  /* The answer is remembered by address, so no other code may come to lie there. */
  if (found.handle != NULL) dlopen(caller->l_name, RTLD_LAZY | RTLD_NOLOAD);
  return found;
}

typedef struct NameSearch {
  size_t skip;
  char name[PATH_MAX];
} NameSearch;

/* It runs under a lock of the loader's, so it may not open the library itself. */
static int copy_name(struct dl_phdr_info* library, size_t size, void* context) {
  (void)size;
  NameSearch* search = context;
  if (search->skip-- > 0) return 0;
  snprintf(search->name, sizeof search->name, "%s", library->dlpi_name);
  return 1;
}

static bool has_open(Libhdf5 libhdf5, int64_t dataset) {
  int (*const type_of)(int64_t) = (int (*)(int64_t))find_function("H5Iget_type", libhdf5.handle);
  return type_of != NULL && type_of(dataset) == kDatasetId;
}

Libhdf5 libhdf5_with_dataset(int64_t dataset, bool* is_only) {
  Libhdf5 last = {0};
  Libhdf5 knowing = {0};
  size_t copies = 0;
  size_t copies_knowing = 0;
  NameSearch search;
  for (size_t i = 0; search.skip = i, dl_iterate_phdr(copy_name, &search) != 0; ++i) {
    const Libhdf5 found = as_libhdf5(search.name);
    if (found.handle == NULL) continue;
    last = found;
    ++copies;
    if (has_open(found, dataset)) {
      knowing = found;
      ++copies_knowing;
    }
  }
  *is_only = copies == 1;
  if (copies_knowing == 0) return last; /* Any can give the error. */
  return copies_knowing == 1 ? knowing : (Libhdf5){0};
}

static int copy_load_count(struct dl_phdr_info* library, size_t size, void* count) {
  (void)size;
  *(uint64_t*)count = library->dlpi_adds;
  return 1;
}

uint64_t count_loads(void) {
  uint64_t count = 0;
  dl_iterate_phdr(copy_load_count, &count);
  return count;
}

/* NOLINTEND(performance-no-int-to-ptr) */
