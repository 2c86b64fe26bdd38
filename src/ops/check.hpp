// Looks for damage in all of a file.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "file/file.hpp"
#include "read/read.hpp"

namespace slab {

struct Finding {
  // The values are those of h5slab_finding_kind.
  enum class Kind : std::uint8_t { damaged, unchecked, note };

  Kind kind;
  std::string path;     // It is the object's, and empty for the file itself.
  std::string message;  // It names the file and the object.
  Shape chunk_start{};  // It is empty unless the finding is about one chunk.
};

struct CheckOptions {
  WorkOptions work;  // Its progress counts the file's bytes.
  bool skips_data = false;
  std::function<bool(const Finding&)> on_finding{};  // It returns false to cancel.
};

struct CheckTotals {
  std::array<std::uint64_t, 3> findings{};  // Their kinds index it.
  std::uint64_t objects = 0;
  std::uint64_t attributes = 0;
  std::uint64_t structures = 0;
  std::uint64_t chunks = 0;
  std::uint64_t data_nbytes = 0;
};

// Does what h5slab_file_check documents. It holds the file's turn throughout.
CheckTotals check_file(const std::shared_ptr<const File>& file, const CheckOptions& options);

}  // namespace slab
