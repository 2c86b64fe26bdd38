// The tables of the device matrix. Each has 1 GiB of values in a dataset /x, and libhdf5 writes it.
#pragma once

#include "bench/data.hpp"

namespace bench {

enum class TableKind : std::uint8_t {
  fixed,     // The usual float32, with shuffle and deflate in chunks of 1 MiB.
  compound,  // Records of 32 bytes, likewise.
  string,    // 0 to 128 letters.
  list,      // 0 to 32 float32.
};

class Table {
 public:
  static constexpr std::uint64_t kNbytes = 1 << 30;
  static constexpr std::size_t kFiles = 8;

  // Generates the values, and writes the files unless they exist.
  Table(TableKind kind, const std::string& name);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }
  [[nodiscard]] bool is_variable() const { return !offsets_.empty(); }

  // File k starts as the table does, and has a share of its rows: enough for k + 1 readers.
  [[nodiscard]] std::string path(std::size_t k) const;
  [[nodiscard]] std::uint64_t rows_in_file(std::size_t k) const;

  // Where a row starts in values().
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t row) const {
    return is_variable() ? offsets_[row] : row * (kNbytes / rows_);
  }
  [[nodiscard]] const ByteVector& values() const { return values_; }

 private:
  void generate();
  [[nodiscard]] peer::Id make_type() const;
  void write_files() const;
  void write_rows(hid_t dataset, std::uint64_t first, std::uint64_t count) const;

  TableKind kind_;
  std::string name_;
  std::uint64_t rows_;
  std::vector<std::uint64_t> offsets_;
  ByteVector values_;
};

}  // namespace bench
