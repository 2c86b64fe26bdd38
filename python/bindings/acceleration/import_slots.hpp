// A library calls the functions of another through slots, which the loader fills with their
// addresses. Writing another address there redirects the calls.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace bindings {

struct ImportSlot {
  std::string library;  // This is the path of the caller, or empty for the program itself.
  const char* function;
  void** place;
  bool may_be_unbound;  // The loader may fill it only at the first call.
  bool is_protected;    // The loader has made its page read-only.

  // Calls that other threads make meanwhile go to the old address or the new. Returns false, with
  // errno set, if the system refuses.
  [[nodiscard]] bool point_to(void* address) const;
};

// A SlotFinder looks at each loaded library once.
class SlotFinder {
 public:
  // The names must outlive the slots.
  explicit SlotFinder(std::span<const char* const> functions) : functions_(functions) {}

  // Returns the slots for the functions in the libraries that were loaded since the last call.
  // Those that have any then stay loaded.
  std::vector<ImportSlot> find_new();

 private:
  std::span<const char* const> functions_;
  std::set<std::pair<std::uintptr_t, std::string>> seen_;
};

// Returns dlopen's handle for a library that is loaded already, or else null.
void* handle_of(const std::string& library);

}  // namespace bindings
