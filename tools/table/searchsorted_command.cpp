#include <algorithm>
#include <charconv>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/text.hpp"
#include "tools/table/sort_keys.hpp"

namespace h5slab::tools {
namespace {

template <class T>
std::optional<T> whole_text_as(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

// An integer stays one, so that it is compared exactly.
std::uint64_t row_for(const Table& table, const h5slab_sort_key& key, h5slab_side side,
                      std::string_view given) {
  const auto search = [&](auto number) {
    return table.searchsorted(key, std::vector{number}, side)[0];
  };
  std::string text(trim(with_plain_characters(given)));
  std::erase(text, '_');
  if (const auto number = whole_text_as<std::int64_t>(text)) return search(*number);
  if (const auto number = whole_text_as<std::uint64_t>(text)) return search(*number);
  const auto real = whole_text_as<double>(text);  // It may be inf or nan.
  return search(real ? *real : parse_real(given));
}

}  // namespace

int run_searchsorted(CommandLine& line) {
  std::string file;
  std::string path;
  CommandLine::Words numbers;
  SortKeys keys;
  h5slab_side side = H5SLAB_SIDE_LEFT;
  InputOptions input;
  line.argument("FILE", file, "An HDF5 file, or its URL");
  line.argument("TABLE", path, "A 1-D dataset in it, or a group of columns");
  line.arguments("NUMBER", numbers, "For each, the row before which it belongs is printed");
  line.option(
      "-k,--key", "COLUMN[:desc]", [&](const std::string& text) { keys.add(text); },
      "The sorted column. Default: x, which is the element of a dataset without fields");
  line.choice("--side", {"left", "right"}, side, "Of the rows that equal it. Default: left");
  input.declare(line);
  line.parse(R"(
  h5slab searchsorted run.h5 /t 10 20.5
  h5slab searchsorted run.h5 /events -k t --side right 1.7e9)");
  if (keys.get().empty()) keys.add("x");
  if (keys.get().size() > 1) throw UsageError("--key takes one column");

  const Table table(open_object(input.open(file), path));
  Printer out;
  for (const std::string& number : numbers) {
    out.print("{}\n", row_for(table, keys.get()[0], side, number));
  }
  out.finish();
  return 0;
}

}  // namespace h5slab::tools
