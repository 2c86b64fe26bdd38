#pragma once

#include <string>
#include <string_view>

namespace h5slab::tools {

// A file that appears whole or not at all: it is written under another name, and renamed by
// commit(). "-" is standard output, and that, pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] bool is_terminal() const;
  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail(const char* doing) const;

  std::string path_;
  std::string temporary_path_;  // Empty when writing directly.
  int descriptor_ = -1;
};

}  // namespace h5slab::tools
