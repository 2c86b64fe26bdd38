#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "tools/commands.hpp"
#include "tools/common/json.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/query.hpp"
#include "tools/common/text.hpp"
#include "tools/plot/reduced_type.hpp"

namespace h5slab::tools {
namespace {

struct DescribeArguments : QueryArguments {
  std::string field;
  std::size_t most_bins = 20;
  bool skips_invalid = false;
  bool is_json = false;
};

// It keeps the numbers' own type, so that they are printed exactly and with no more digits.
using Extreme = std::variant<std::int64_t, std::uint64_t, float, double>;

struct Description {
  std::uint64_t size = 0;
  std::uint64_t count = 0;
  std::uint64_t nans = 0;
  Extreme least;
  Extreme greatest;
  double mean = 0;
  double deviation = 0;
  std::vector<std::uint64_t> bins;
  std::vector<double> edges;
  bool is_of_magnitudes = false;

  [[nodiscard]] std::uint64_t missing() const { return size - count - nans; }
  [[nodiscard]] bool is_of_integers() const { return least.index() < 2; }
};

Extreme zero_extreme(h5slab_native number) {
  switch (number) {
    case H5SLAB_FLOAT32: return float{};
    case H5SLAB_FLOAT64: return double{};
    case H5SLAB_UINT64: return std::uint64_t{};
    default: return std::int64_t{};
  }
}

Description describe(const DescribeArguments& arguments, const Query& query) {
  const ReducedType type = reduced_type(query.dataset.type(), arguments.field);
  Description found{.size = query.space.selected_count(),
                    .least = zero_extreme(type.number),
                    .greatest = zero_extreme(type.number),
                    .bins = std::vector<std::uint64_t>(arguments.most_bins),
                    .edges = std::vector<double>(arguments.most_bins + 1),
                    .is_of_magnitudes = type.is_magnitude};
  const auto one = [](h5slab_statistic_kind kind, auto& number) {
    return statistic(kind, std::span(&number, 1));
  };
  const auto extreme = [&](h5slab_statistic_kind kind, Extreme& place) {
    return std::visit([&](auto& number) { return one(kind, number); }, place);
  };
  h5slab_statistic histogram = statistic(H5SLAB_STATISTIC_HISTOGRAM, std::span(found.bins));
  histogram.bin_count = found.bins.size();
  histogram.chosen_edges = found.edges.data();

  Progress progress(query.dataset.object().info().path);
  const h5slab_read_options reading = progress.watching(query.options);
  auto options = defaults<h5slab_reduce_options>();
  options.read = &reading;
  options.skips_nans = 1;
  options.skips_invalid = arguments.skips_invalid ? 1 : 0;
  options.takes_magnitudes = type.is_magnitude ? 1 : 0;
  query.dataset.reduce(
      {one(H5SLAB_STATISTIC_COUNT, found.count), one(H5SLAB_STATISTIC_NAN_COUNT, found.nans),
       extreme(H5SLAB_STATISTIC_MIN, found.least), extreme(H5SLAB_STATISTIC_MAX, found.greatest),
       one(H5SLAB_STATISTIC_MEAN, found.mean), one(H5SLAB_STATISTIC_DEVIATION, found.deviation),
       histogram},
      {.memory_type = &type.type, .file_space = &query.space, .options = &options});
  while (!found.bins.empty() && found.bins.back() == 0) found.bins.pop_back();
  found.edges.resize(found.bins.empty() ? 0 : found.bins.size() + 1);
  return found;
}

std::string text_of(const Extreme& extreme) {
  return std::visit([](auto number) { return fmt::format("{}", number); }, extreme);
}

void print_histogram(const Description& found, Printer& out) {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < found.bins.size(); ++i) {
    const bool is_one_integer = found.is_of_integers() && found.edges[1] - found.edges[0] == 1;
    labels.push_back(is_one_integer ? fmt::format("{}", found.edges[i])
                                    : fmt::format("[{}, {})", found.edges[i], found.edges[i + 1]));
  }
  const std::uint64_t most = std::ranges::max(found.bins);
  const std::size_t label_width = std::ranges::max(labels, {}, &std::string::size).size();
  const std::size_t count_width = std::to_string(most).size();
  const std::size_t taken = label_width + count_width + 5;
  const std::size_t room = std::max(terminal_size(STDOUT_FILENO).columns, taken + 10) - taken;
  out.write('\n');
  for (std::size_t i = 0; i < found.bins.size(); ++i) {
    // It rounds up, so that a bin that is not empty always shows.
    const double share = static_cast<double>(found.bins[i]) / static_cast<double>(most);
    const std::string bar(static_cast<std::size_t>(std::ceil(share * static_cast<double>(room))),
                          '#');
    out.print("{:>{}}  {:>{}}{}{}\n", labels[i], label_width, found.bins[i], count_width,
              bar.empty() ? "" : "  ", bar);
  }
}

void print_text(const DescribeArguments& arguments, const Query& query, const Description& found,
                Printer& out) {
  out.print("{}{}\n", title_of(arguments, arguments.field, query),
            found.is_of_magnitudes ? ", as magnitudes" : "");
  const auto row = [&](const char* name, const auto& value) {
    out.print("{:<9}{}\n", name, value);
  };
  row("count", found.count);
  row("NaNs", found.nans);
  if (arguments.skips_invalid) row("missing", found.missing());
  if (found.count == 0) return;
  row("min", text_of(found.least));
  row("max", text_of(found.greatest));
  for (const auto& [name, figure] : {std::pair("mean", found.mean), {"std", found.deviation}}) {
    row(name, std::isnan(figure) ? "nan" : fmt::format("{:.10g}", figure));  // It has no sign.
  }
  if (found.bins.size() > 1) print_histogram(found, out);
}

void print_json(const Query& query, const Description& found, Printer& out) {
  JsonWriter json(out);
  json.begin_object();
  json.key("shape").value(query.result_shape);
  json.key("size").value(found.size);
  json.key("count").value(found.count);
  json.key("nans").value(found.nans);
  json.key("missing").value(found.missing());
  for (const auto& [name, extreme] : {std::pair("min", found.least), {"max", found.greatest}}) {
    json.key(name);
    std::visit([&](auto number) { json.value(number); }, found.count > 0 ? extreme : found.mean);
  }
  json.key("mean").value(found.mean);
  json.key("std").value(found.deviation);
  json.key("histogram").begin_object();
  json.key("counts").value(found.bins);
  json.key("edges").begin_array();
  for (const double edge : found.edges) json.value(edge);
  json.end();
  json.end();
  json.end();
}

}  // namespace

int run_describe(CommandLine& line) {
  constexpr std::size_t kMostBins = 4096;
  DescribeArguments arguments;
  line.option("--field", "NAME", arguments.field, "Which field of a compound; a.b is b within a");
  line.option(
      "--bins", "N",
      [&](const std::string& text) {
        arguments.most_bins = parse_count(text, 2);
        if (arguments.most_bins > kMostBins) throw UsageError("expected at most 4096 bins");
      },
      "The most that the histogram may have. Default: 20");
  line.flag("--skipna", arguments.skips_invalid,
            "Also leave out what was never written, or equals a fill value that was set");
  line.flag("--json", arguments.is_json, "Print one JSON object");
  arguments.declare(line);
  line.parse(R"(
  h5slab describe run.h5 /x                      all of it, in one pass
  h5slab describe run.h5 /cube :,100 --json      a slice, for a script
  h5slab describe ocean.nc /sst --skipna         without the land, which has the fill value)");

  const Query query(arguments);
  const Description found = describe(arguments, query);
  Printer out;
  if (arguments.is_json) {
    print_json(query, found, out);
  } else {
    print_text(arguments, query, found, out);
  }
  out.finish();
  return 0;
}

}  // namespace h5slab::tools
