// How to reach a URL, for one open.
#pragma once

#include <list>
#include <string>

#include "bindings.hpp"

namespace bindings {

// This is an h5slab_storage_options, with all that it points to. It must go to exactly one open,
// which releases its callback.
class StorageOptions {
 public:
  // `given` is Python's class of the same name.
  explicit StorageOptions(nb::handle given);
  StorageOptions(const StorageOptions&) = delete;
  StorageOptions& operator=(const StorageOptions&) = delete;
  ~StorageOptions() = default;

  [[nodiscard]] const h5slab_storage_options* get() const { return &options_; }

 private:
  const char* kept(nb::handle text);

  std::list<std::string> texts_;
  std::vector<const char*> headers_;
  h5slab_storage_options options_ = h5slab::defaults<h5slab_storage_options>();
};

// Returns what a callback for credentials has raised, or None, and forgets it. The callback may run
// on any thread, so its exception has to wait here for the call that it has failed.
nb::object take_credentials_failure();

}  // namespace bindings
