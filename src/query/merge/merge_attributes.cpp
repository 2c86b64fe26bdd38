#include "query/merge/merge_attributes.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <set>
#include <tuple>

#include "format/dataset/attribute.hpp"
#include "query/merge/values_as_text.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kVariantMark = " (merged value ";

// Attributes with these names change what a column's numbers mean. The names have the form that
// normalized_name() gives. They are from CF, NeXus, NWB, ODIM, openPMD, FITS, NIfTI and NASA's
// products. The first count at the end of any name.
constexpr std::array kMeaningfulEndings{"unit"sv,        "scalefactor"sv, "scalingfactor"sv,
                                        "addoffset"sv,   "fillvalue"sv,   "missingvalue"sv,
                                        "nodatavalue"sv, "calendar"sv};
constexpr std::array kMeaningfulWords{
    "scale"sv,  "scaling"sv,  "factor"sv,   "slope"sv,      "gain"sv,     "conversion"sv,
    "unitsi"sv, "bscale"sv,   "tscal"sv,    "sclslope"sv,   "offset"sv,   "intercept"sv,
    "bzero"sv,  "tzero"sv,    "sclinter"sv, "missing"sv,    "nodata"sv,   "undetect"sv,
    "tnull"sv,  "validmin"sv, "validmax"sv, "validrange"sv, "unsigned"sv, "unitdimension"sv};

// These tie an object to others in its file, or count its rows, so they would be false on another.
constexpr std::array kBookkeeping{"DIMENSION_LIST"sv, "REFERENCE_LIST"sv, "_Netcdf4Coordinates"sv,
                                  "_Netcdf4Dimid"sv,  "_NCProperties"sv,  "_nc3_strict"sv,
                                  "NROWS"sv};

struct InputAttribute {
  [[nodiscard]] MergedAttribute read() const {
    const FileAccess access(*holder);
    const Dataset stored = Dataset::attribute(*holder, stored_name);
    const DatasetHeader& header = stored.header();
    if (header.type->has_references()) {
      fail(Cause::unsupported, "{}: it holds references, which mean nothing in a merged table",
           stored.name_in_messages());
    }
    return {column, name, header.extent,
            read_values(stored, header.type, Space(header.extent), {})};
  }

  const Object* holder;
  std::string stored_name;
  std::optional<std::string> column;
  std::string name;  // This leaves out the column's name.
};

// With the mark removed, the values that an earlier merge has kept are counted with those of the
// other inputs.
std::string without_variant_mark(const std::string& name) {
  const std::size_t mark = name.rfind(kVariantMark);
  const bool is_marked =
      mark != std::string::npos && mark > 0 && name.ends_with(')') &&
      name.find_first_not_of("0123456789", mark + kVariantMark.size()) == name.size() - 1;
  return is_marked ? name.substr(0, mark) : name;
}

// Returns them in the order of their creation, if that is known.
std::vector<std::string> attribute_names_of(const Object& holder) {
  const FileAccess access(holder);
  std::vector<AttributeName> all =
      in_context([&] { return holder.name_in_messages(); },
                 [&] { return read_attribute_names(holder.header()); });
  std::ranges::sort(all, {}, [](const AttributeName& each) {
    // The values of an earlier merge stay in order, with 9 before 10.
    return std::tuple(each.creation_order, without_variant_mark(each.name), each.name.size(),
                      std::string_view(each.name));
  });
  std::vector<std::string> names;
  for (AttributeName& each : all) {
    if (std::ranges::count(kBookkeeping, each.name) == 0) names.push_back(std::move(each.name));
  }
  if (std::ranges::count(names, "CLASS") > 0) {
    const InputAttribute kind{&holder, "CLASS", {}, {}};
    if (ValuesAsText(kind.read().values).exact == quote("DIMENSION_SCALE")) {
      std::erase_if(names, [](const std::string& it) { return it == "CLASS" || it == "NAME"; });
    }
  }
  return names;
}

std::vector<InputAttribute> attributes_of(const Table& table) {
  std::vector<InputAttribute> found;
  if (table.form() != Table::Form::elements) {
    for (const std::string& name : attribute_names_of(table.object())) {
      InputAttribute& added = found.emplace_back(InputAttribute{&table.object(), name, {}, name});
      if (table.form() == Table::Form::group) continue;
      for (std::size_t dot = name.find('.'); dot < name.size() - 1; dot = name.find('.', dot + 1)) {
        if (!table.has_column(name.substr(0, dot))) continue;
        added.column = name.substr(0, dot);
        added.name = name.substr(dot + 1);
      }
    }
  }
  if (table.form() == Table::Form::records) return found;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const Object& holder = table.datasets()[i].object();
    for (const std::string& name : attribute_names_of(holder)) {
      found.push_back({&holder, name, table.columns()[i].name, name});
    }
  }
  return found;
}

// Returns the name in lower case, with only letters and digits, and in the singular.
std::string normalized_name(std::string_view name) {
  std::string word;
  for (const char c : name) {
    if (c >= 'A' && c <= 'Z') word += static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || (c & 0x80) != 0) word += c;
  }
  if (word.ends_with('s')) word.pop_back();
  return word;
}

// Digits at the end do not count, since FITS numbers its keywords.
bool affects_meaning(std::string_view word) {
  word = word.substr(0, word.find_last_not_of("0123456789") + 1);
  return std::ranges::count(kMeaningfulWords, word) > 0 ||
         std::ranges::any_of(kMeaningfulEndings,
                             [&](auto ending) { return word.ends_with(ending); });
}

// What an attribute says of the values of a column, or with no column of the whole table.
struct Statement {
  std::optional<std::string> column;
  std::string word;
  std::string name;  // This is the name as it is stored.
  ValuesAsText values;
};

// A table's attribute may name a column, as "v_units" and "scale_v" do.
std::optional<Statement> statement_of(const InputAttribute& attribute, const Table& table) {
  const auto stating = [&](std::optional<std::string> column, std::string word) {
    return Statement{std::move(column), std::move(word), attribute.stored_name,
                     ValuesAsText(attribute.read().values)};
  };
  const std::string& name = attribute.name;
  for (std::size_t i = 0; !attribute.column && i < name.size(); ++i) {
    if ("_-. :"sv.find(name[i]) == std::string_view::npos) continue;
    const std::string before = name.substr(0, i);
    const std::string after = name.substr(i + 1);
    for (const auto& [column, rest] : {std::pair(before, after), std::pair(after, before)}) {
      if (affects_meaning(normalized_name(rest)) && table.has_column(column)) {
        return stating(column, normalized_name(rest));
      }
    }
  }
  if (!affects_meaning(normalized_name(name))) return std::nullopt;
  return stating(attribute.column, normalized_name(name));
}

struct Statements {
  explicit Statements(const Table& input) : table(&input) {
    for (const InputAttribute& attribute : attributes_of(input)) {
      std::optional<Statement> statement = statement_of(attribute, input);
      if (statement) by_column[statement->column].push_back(*std::move(statement));
    }
  }

  const Table* table;
  std::map<std::optional<std::string>, std::vector<Statement>> by_column;
};

void require_also_stated(const std::optional<std::string>& column, Statements& stating,
                         Statements& other) {
  const std::vector<Statement>& others = other.by_column[column];
  for (const Statement& statement : stating.by_column[column]) {
    if (std::ranges::any_of(others, [&](const Statement& each) {
          return each.word == statement.word && each.values.agrees_with(statement.values);
        })) {
      continue;
    }
    const auto rival = std::ranges::find(others, statement.word, &Statement::word);
    fail(Cause::bad_argument,
         "{}: the attribute {}{} is {}, and in {} it is {}, so their values cannot be mixed",
         stating.table->name_in_messages(), quote(statement.name),
         column ? " of the column " + quote(*column) : "", statement.values.shortest,
         other.table->name_in_messages(),
         rival != others.end() ? rival->values.shortest : "missing");
  }
}

}  // namespace

void require_same_meaning(Tables inputs) {
  std::deque<Statements> all;
  std::map<std::optional<std::string>, Statements*> first_with;
  for (const auto& input : inputs) {
    Statements& own = all.emplace_back(*input);
    const auto compare = [&](const std::optional<std::string>& column) {
      Statements& first = *first_with.try_emplace(column, &own).first->second;
      require_also_stated(column, own, first);
      require_also_stated(column, first, own);
    };
    compare(std::nullopt);
    for (const Datatype::Field& column : input->columns()) compare(column.name);
  }
}

std::vector<MergedAttribute> merge_attributes(Tables inputs) {
  struct Variants {
    std::set<std::string> seen;
    std::size_t named = 0;
  };
  std::map<std::pair<std::optional<std::string>, std::string>, Variants> variants;
  std::vector<MergedAttribute> merged;
  for (const auto& input : inputs) {
    for (const InputAttribute& attribute : attributes_of(*input)) {
      MergedAttribute read = attribute.read();
      read.name = without_variant_mark(read.name);
      std::set<std::string>& seen = variants[{read.column, read.name}].seen;
      if (!seen.empty() && statement_of(attribute, *input)) continue;  // They agree.
      const std::string shape = read.extent.shape.size() > 1 ? to_text(read.extent.shape) : "";
      if (seen.insert(shape + ValuesAsText(read.values).exact).second) {
        merged.push_back(std::move(read));
      }
    }
  }
  for (MergedAttribute& attribute : merged) {
    Variants& own = variants[{attribute.column, attribute.name}];
    if (own.seen.size() > 1) attribute.name += fmt::format("{}{})", kVariantMark, ++own.named);
  }
  return merged;
}

}  // namespace slab
