#pragma once

#include <h5slab.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace h5slab::tools {

// It is no h5slab::Error, so that no command goes on to the next object after it.
struct OutputError : std::runtime_error {
  OutputError(const std::string& message, bool closed)
      : std::runtime_error(message), is_closed_pipe(closed) {}

  bool is_closed_pipe;
};

// A file that appears whole or not at all: it is written under another name, and renamed by
// commit(). "-" is standard output, and that, pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] bool is_terminal() const;
  [[nodiscard]] bool is_pipe() const;
  void write(std::string_view bytes);
  void commit();

 private:
  void create_temporary(unsigned mode);
  [[noreturn]] void fail(const char* doing) const;

  std::string path_;
  std::string temporary_path_;  // Empty when writing directly.
  int descriptor_ = -1;
  bool is_nameless_ = false;
};

// The same for an HDF5 file, which appears at its first commit.
File open_unseen(const std::string& path, const h5slab_file_options& options);

}  // namespace h5slab::tools
