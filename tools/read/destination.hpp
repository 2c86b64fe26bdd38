// Where `read` and `where` write, and in which format.
#pragma once

#include <h5slab.hpp>

#include "tools/common/command_line.hpp"

namespace h5slab::tools {

enum class DataFormat : std::uint8_t { text, csv, npy, raw, by_name };

class Destination {
 public:
  // Adds -o and --format.
  void declare(CommandLine& line);

  [[nodiscard]] std::string path() const { return output_.empty() ? "-" : output_; }
  // Returns the format that --format names, or else the one that the file's ending implies.
  [[nodiscard]] DataFormat format() const;
  [[nodiscard]] bool names_format() const { return format_ != DataFormat::by_name; }
  [[nodiscard]] bool is_binary() const {
    return format() == DataFormat::npy || format() == DataFormat::raw;
  }

 private:
  std::string output_;
  DataFormat format_ = DataFormat::by_name;
};

// Returns what comes before the elements in a binary format. Throws if it cannot hold them.
std::string binary_header(DataFormat format, const Type& type, const Extents& shape);

void refuse_binary_on_terminal(bool is_terminal);

}  // namespace h5slab::tools
