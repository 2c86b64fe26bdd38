#include "tools/read/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "tools/common/text.hpp"
#include "tools/read/value_text.hpp"

namespace h5slab::tools {
namespace {

// Returns the length of the character at the start, if it is ordinary text that printable() would
// escape: a tab, a line break, a space of another width, a soft hyphen or a joiner. Returns 0
// otherwise.
std::size_t kept_nbytes(std::string_view text) {
  constexpr std::array<std::string_view, 14> kKept{"\t",     "\n",     "\u00a0", "\u00ad", "\u2002",
                                                   "\u2003", "\u2007", "\u2009", "\u200a", "\u200b",
                                                   "\u200c", "\u200d", "\u202f", "\u3000"};
  const auto* const kept =
      std::ranges::find_if(kKept, [&](std::string_view each) { return text.starts_with(each); });
  return kept != kKept.end() ? kept->size() : 0;
}

void append_text_cell(std::string_view text, std::string& out) {
  out += '"';
  const std::string_view start = trim(text).substr(0, 1);
  if (start.find_first_of("=+-@") == 0 || text.starts_with('\t')) out += '\'';
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
    if (text[at] >= ' ' && text[at] <= '~' && text[at] != '"') continue;
    const std::size_t nbytes = text[at] == '"' ? 1 : kept_nbytes(text.substr(at));
    if (nbytes == 0) continue;
    out += printable(text.substr(done, at - done));
    out += text[at] == '"' ? "\"\"" : text.substr(at, nbytes);
    done = at + nbytes;
  }
  out += printable(text.substr(done));
  out += '"';
}

void append_names(const Type& type, const std::string& name, std::string& out) {
  const h5slab_type_info info = type.info();
  if (info.type_class == H5SLAB_CLASS_COMPOUND) {
    for (std::size_t i = 0; i < info.member_count; ++i) {
      append_names(type.field_type(i), (name.empty() ? "" : name + ".") + type.member(i).name, out);
    }
  } else if (info.type_class == H5SLAB_CLASS_ARRAY) {
    const Type item = type.base();
    for (std::size_t i = 0; i < info.nbytes / item.nbytes(); ++i) {
      append_names(item, fmt::format("{}[{}]", name, i), out);
    }
  } else if (info.type_class == H5SLAB_CLASS_COMPLEX) {
    for (const char* part : {".real", ".imag"}) append_names(type.base(), name + part, out);
  } else {
    if (!out.empty()) out += ',';
    append_text_cell(name, out);
  }
}

}  // namespace

std::string csv_header(const Type& type) {
  std::string names;
  append_names(type, "", names);
  return names;
}

void append_csv(const Column& column, Column::Place at, std::string& out) {
  const std::vector<Column>& children = column.children();
  const auto append_cells = [&](std::uint64_t count, const auto& append_one) {
    for (std::uint64_t i = 0; i < count; ++i) {
      if (i > 0) out += ',';
      append_one(i);
    }
  };
  switch (column.info().type_class) {
    case H5SLAB_CLASS_COMPOUND:
      return append_cells(children.size(), [&](std::uint64_t i) {
        append_csv(children[i], column.field(at, i), out);
      });
    case H5SLAB_CLASS_ARRAY:
      return append_cells(column.items(at).count, [&](std::uint64_t i) {
        append_csv(children[0], column.items(at)[i], out);
      });
    case H5SLAB_CLASS_COMPLEX:
      return append_cells(2, [&](std::uint64_t i) { append_shortest(column, at, i, out); });
    case H5SLAB_CLASS_STRING:
    case H5SLAB_CLASS_VARIABLE_STRING:
      if (const auto text = column.string(at)) append_text_cell(*text, out);
      return;
    case H5SLAB_CLASS_VARIABLE_LIST: {
      std::string text;
      append_value(column, at, text);
      return append_text_cell(text, out);
    }
    case H5SLAB_CLASS_ENUM:
      if (const char* name = column.enum_name(at)) return append_text_cell(name, out);
      [[fallthrough]];
    default: append_value(column, at, out);
  }
}

}  // namespace h5slab::tools
