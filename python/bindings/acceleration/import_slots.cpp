#include "acceleration/import_slots.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <string_view>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers.

namespace bindings {
namespace {

std::uintptr_t page_of(std::uintptr_t address) {
  return address - address % ::getpagesize();
}

// An ElfImage is a library as the loader has laid it out in memory.
class ElfImage {
 public:
  explicit ElfImage(const dl_phdr_info& info)
      : path_(info.dlpi_name), base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  void add_slots(std::span<const char* const> functions, std::vector<ImportSlot>& slots) const {
    const auto* const symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char* const names = table<char>(DT_STRTAB);
    for (const auto& [tag, size_tag] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
      const std::span relocations(table<Elf64_Rela>(tag), value(size_tag) / sizeof(Elf64_Rela));
      for (const Elf64_Rela& relocation : relocations) {
        const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
        if (symbol == STN_UNDEF || relocation.r_addend != 0) continue;
        const std::string_view name = names + symbols[symbol].st_name;
        const auto function = std::ranges::find(functions, name);
        const std::uintptr_t place = base_ + relocation.r_offset;
        if (function == functions.end() || place % sizeof(void*) != 0 || !is_data(place)) continue;
        slots.push_back({path_, *function, reinterpret_cast<void**>(place), tag == DT_JMPREL,
                         is_protected(place)});
      }
    }
  }

 private:
  // Returns an entry of the dynamic section, or 0 if there is none.
  [[nodiscard]] std::uintptr_t value(Elf64_Sxword tag) const {
    const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return 0;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // Most loaders have added the base already.
  template <class Item>
  [[nodiscard]] const Item* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const Item*>(address < base_ ? base_ + address : address);
  }

  [[nodiscard]] bool is_data(std::uintptr_t address) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 &&
             address - (base_ + segment.p_vaddr) < segment.p_memsz;
    });
  }

  // The loader leaves a last, partial page writable.
  [[nodiscard]] bool is_protected(std::uintptr_t address) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      const std::uintptr_t start = base_ + segment.p_vaddr;
      return segment.p_type == PT_GNU_RELRO && page_of(start) <= address &&
             address < page_of(start + segment.p_memsz);
    });
  }

  const char* path_;
  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

// `visit` runs under a lock of the loader's, so it may not load a library.
template <class Visit>
void for_each_library(const Visit& visit) {
  struct Walk {
    const Visit& visit;
    std::exception_ptr failure;
  } walk{visit, nullptr};
  const auto step = [](dl_phdr_info* library, std::size_t /*size*/, void* context) {
    Walk& it = *static_cast<Walk*>(context);
    try {
      it.visit(*library);
    } catch (...) {
      it.failure = std::current_exception();
    }
    return it.failure ? 1 : 0;
  };
  if (::dl_iterate_phdr(step, &walk) != 0) std::rethrow_exception(walk.failure);
}

}  // namespace

bool ImportSlot::point_to(void* address) const {
  void* const page = reinterpret_cast<void*>(page_of(reinterpret_cast<std::uintptr_t>(place)));
  if (is_protected && ::mprotect(page, 1, PROT_READ | PROT_WRITE) != 0) return false;
  std::atomic_ref(*place).store(address);
  if (is_protected) ::mprotect(page, 1, PROT_READ);
  return true;
}

std::vector<ImportSlot> SlotFinder::find_new() {
  std::vector<ImportSlot> slots;
  for_each_library([&](const dl_phdr_info& library) {
    if (seen_.emplace(library.dlpi_addr, library.dlpi_name).second) {
      ElfImage(library).add_slots(functions_, slots);
    }
  });
  // The handle is never closed. Getting it also waits for a thread that is loading the library.
  std::erase_if(slots, [](const ImportSlot& slot) { return handle_of(slot.library) == nullptr; });
  return slots;
}

void* handle_of(const std::string& library) {
  void* const handle =
      ::dlopen(library.empty() ? nullptr : library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) ::dlerror();  // Or the program would take the error for its own.
  return handle;
}

}  // namespace bindings

// NOLINTEND(performance-no-int-to-ptr)
