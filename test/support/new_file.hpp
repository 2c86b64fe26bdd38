#pragma once

#include "support/testing.hpp"

namespace test {

// An empty file that is open for writing, in a folder of its own.
struct NewFile {
  peer::TemporaryFolder folder;
  std::string path = folder / "new.h5";
  h5slab::File file{path, H5SLAB_MODE_CREATE};
  h5slab::Object root = file.object();

  // Lets go of every handle, and so of the lock.
  void close() {
    file.close();
    h5slab_object_close(root.release());
  }
};

}  // namespace test
