#include "tools/read/destination.hpp"

#include <filesystem>

#include "tools/common/text.hpp"
#include "tools/read/npy.hpp"

namespace h5slab::tools {

void Destination::declare(CommandLine& line) {
  line.option("-o,--output", "FILE", output_, "A file to write, or - for standard output");
  line.choice("--format", {"text", "csv", "npy", "raw"}, format_,
              "Default: text without -o; else by the ending (.txt, .csv, .raw, .bin), or npy");
}

DataFormat Destination::format() const {
  if (names_format()) return format_;
  const std::string extension = lower_case(std::filesystem::path(output_).extension().string());
  if (output_.empty() || extension == ".txt") return DataFormat::text;
  if (extension == ".csv") return DataFormat::csv;
  return extension == ".raw" || extension == ".bin" ? DataFormat::raw : DataFormat::npy;
}

std::string binary_header(DataFormat format, const Type& type, const Extents& shape) {
  if (format == DataFormat::npy) return npy_header(type, shape);
  if (type.info().has_variable_part != 0) {
    throw Error(H5SLAB_ERROR_UNSUPPORTED,
                "raw bytes cannot hold strings or lists of variable length; try --format csv");
  }
  return "";
}

void refuse_binary_on_terminal(bool is_terminal) {
  if (is_terminal) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                "binary output is not for a terminal; name a file with -o");
  }
}

}  // namespace h5slab::tools
