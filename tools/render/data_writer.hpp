// Prints the elements of a dataset or an attribute, as h5dump and h5ls do.
#pragma once

#include "tools/common/printer.hpp"
#include "tools/render/data_lines.hpp"
#include "tools/render/element_text.hpp"

namespace h5slab::tools {

struct DataStyle : ElementStyle {
  std::size_t width = 80;
  bool has_indices = true;  // Only h5dump's dialect heeds it.
};

// It borrows its arguments. Each line starts with its newline, and `level` is one more than that of
// the line that announces the data.
class DataWriter {
 public:
  DataWriter(Printer& out, const DataStyle& style, Catalog& catalog,
             const h5slab_read_options& options)
      : out_(out), style_(style), catalog_(catalog), options_(options) {}

  // `space` selects the `subset`, if there is one.
  void write(const Dataset& dataset, const Space& space, std::size_t level,
             const Subset* subset = nullptr);
  void write(const Object& owner, const Attribute& attribute, std::size_t level);

 private:
  [[nodiscard]] LineFormat line_format(std::size_t level) const;
  void write_elements(const Object& owner, const Column& column, std::uint64_t count,
                      std::size_t level, DataLines& lines);
  void write_reference(const Object& owner, const Column& column, Column::Place at,
                       std::size_t level);
  void write_referent_data(const Object& target, std::size_t level);
  void write_region(const Referent& target, bool is_first, std::size_t level);
  void write_type_and_space(const Type& type, const Space& space, std::size_t level);
  void line(std::size_t level, std::string_view text);

  Printer& out_;
  const DataStyle& style_;
  Catalog& catalog_;
  const h5slab_read_options& options_;
  bool is_in_attribute_ = false;
  std::vector<ObjectId> open_referents_;  // References can form cycles.
};

}  // namespace h5slab::tools
