// Points the calls that loaded libraries make to libhdf5 at their stand-ins, and back.

#include <dlfcn.h>

#include <cerrno>
#include <system_error>

#include "acceleration/import_slots.hpp"
#include "acceleration/stand_ins.hpp"
#include "conversions.hpp"

namespace bindings {
namespace {

// The result is empty if no library has the address.
Dl_info place_of(const void* address) {
  Dl_info place{};
  return ::dladdr(address, &place) != 0 ? place : Dl_info{};
}

// Returns the function that the slot's calls go to, or null for a weak one that is missing.
void* callee_of(const ImportSlot& slot) {
  void* const address = *slot.place;
  const bool is_unbound =
      slot.may_be_unbound && place_of(address).dli_saddr != address &&
      place_of(address).dli_fbase == place_of(static_cast<void*>(slot.place)).dli_fbase;
  if (!is_unbound) return address;
  void* const global = find_symbol(handle_of(""), slot.function);  // The loader looks there first.
  return global != nullptr ? global : find_symbol(handle_of(slot.library), slot.function);
}

// Returns dlopen's handle for the libhdf5 of which this is the named function, or else null.
void* libhdf5_with(void* function, const char* name) {
  const Dl_info place = place_of(function);
  void* const library = place.dli_fname != nullptr ? handle_of(place.dli_fname) : nullptr;
  const bool is_libhdf5 =
      library != nullptr && find_symbol(library, name) == function &&
      place_of(find_symbol(library, "H5Iget_type")).dli_fbase == place.dli_fbase;
  return is_libhdf5 ? library : nullptr;
}

// The GIL guards a Redirection.
class Redirection {
 public:
  // Takes in the libraries that are new since the last call, and says how each fared.
  nb::list extend() {
    nb::list outcomes;
    for (const ImportSlot& slot : finder_.find_new()) {
      void* const callee = callee_of(slot);
      if (callee == nullptr) continue;
      const std::string obstacle = redirect(slot, callee);
      outcomes.append(nb::make_tuple(to_bytes(slot.library), to_bytes(obstacle)));
    }
    return outcomes;
  }

  // A slot that someone else has changed meanwhile is theirs.
  void undo() {
    for (; !changes_.empty(); changes_.pop_back()) {
      const Change& change = changes_.back();
      if (*change.slot.place == change.stand_in && !change.slot.point_to(change.callee)) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot restore the calls of " + change.slot.library);
      }
    }
    finder_ = SlotFinder(kServedFunctions);
  }

 private:
  struct Change {
    ImportSlot slot;
    void* callee;
    void* stand_in;
  };

  // Returns what is in the way, or an empty text.
  std::string redirect(const ImportSlot& slot, void* callee) {
    void* const libhdf5 = libhdf5_with(callee, slot.function);
    if (libhdf5 == nullptr) {
      const char* const other = place_of(callee).dli_fname;
      return std::string("its calls go through ") + (other != nullptr ? other : "other code");
    }
    void* const stand_in = stand_in_for(libhdf5, slot.function);
    if (stand_in == nullptr) return "the process has too many copies of libhdf5";
    if (!slot.point_to(stand_in)) {
      return "its table of calls cannot be changed: " + std::generic_category().message(errno);
    }
    changes_.push_back({slot, callee, stand_in});
    return {};
  }

  SlotFinder finder_{kServedFunctions};
  std::vector<Change> changes_;
};

nb::dict by_verdict(const Tallies& tallies) {
  nb::dict result;
  for (std::size_t i = 0; i < tallies.size(); ++i) {
    result[h5slab_verdict_text(static_cast<h5slab_verdict>(i))] =
        nb::make_tuple(tallies[i].reads, tallies[i].nanoseconds);
  }
  return result;
}

}  // namespace

void bind_acceleration(nb::module_& module) {
  static Redirection redirection;
  module.def("redirect_new_libraries", [] { return redirection.extend(); });
  module.def("undo_redirection", [] { redirection.undo(); });
  module.def("redirected_reads", [] { return by_verdict(read_tallies()); });
  module.def("redirected_writes", [] { return by_verdict(write_tallies()); });
}

}  // namespace bindings
