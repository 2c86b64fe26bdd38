// Gives each open file a number that is never used again. Fortran copies a handle on every
// assignment, so one that held the pointer itself would dangle once a copy was closed. This is C++
// because Fortran has no mutex.

#include <h5slab.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

namespace {

class FileTable {
 public:
  // A Fortran unit is flushed when the program ends, so its user would not expect this loss.
  // Committing here would be wrong, since the program may have stopped halfway through a change.
  void tell_of_unclosed_files() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [number, entry] : entries_) {
      if (!entry.is_writable) continue;
      std::fprintf(stderr, "h5slab: \"%s\" was not closed, so it keeps only what was committed\n",
                   entry.name.c_str());
    }
  }

  std::int64_t add(h5slab_file* file, const char* name, bool is_writable) {
    const std::scoped_lock lock(mutex_);
    entries_[++last_number_] = {file, name, is_writable};
    return last_number_;
  }

  h5slab_file* find(std::int64_t number, const char** name) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(number);
    if (found == entries_.end()) return nullptr;
    if (name != nullptr) *name = found->second.name.c_str();
    return found->second.file;
  }

  h5slab_file* remove(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    const auto node = entries_.extract(number);
    return node ? node.mapped().file : nullptr;
  }

 private:
  struct Entry {
    h5slab_file* file = nullptr;
    std::string name;
    bool is_writable = false;
  };

  std::mutex mutex_;
  std::map<std::int64_t, Entry> entries_;
  std::int64_t last_number_ = 0;
};

// It is never destroyed, since other threads may use it while the program ends.
FileTable& table() {
  static FileTable* const instance = [] {
    std::atexit([] { table().tell_of_unclosed_files(); });
    return new FileTable;
  }();
  return *instance;
}

}  // namespace

extern "C" {

std::int64_t h5slab_fortran_add_file(h5slab_file* file, const char* name,
                                     bool is_writable) noexcept {
  return table().add(file, name, is_writable);
}

// These two return NULL if no open file has the number. `name` may be NULL.
h5slab_file* h5slab_fortran_find_file(std::int64_t number, const char** name) noexcept {
  return table().find(number, name);
}

h5slab_file* h5slab_fortran_remove_file(std::int64_t number) noexcept {
  return table().remove(number);
}

}  // extern "C"
