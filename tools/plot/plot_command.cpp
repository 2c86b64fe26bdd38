#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "tools/commands.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/text.hpp"
#include "tools/plot/follow.hpp"
#include "tools/plot/terminal.hpp"

namespace h5slab::tools {
namespace {

constexpr std::size_t kLabelColumns = 13;

struct PlotArguments : QueryArguments {
  std::string output;
  std::string field;
  Extents size;  // It counts the pixels of a PNG, or else characters.
  std::optional<double> least;
  std::optional<double> greatest;
  std::uint64_t most_nbytes = UINT64_MAX;
  PixelValue pixel_value = PixelValue::extreme;
  bool follows = false;
};

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  return ::isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

// Returns a size in pixels.
std::pair<std::size_t, std::size_t> choose_size(const PlotArguments& arguments,
                                                const Query& query) {
  const std::vector<std::size_t> shown = long_axes(query);
  const bool is_image = shown.size() == 2;
  Extents size = arguments.size;
  if (size.empty()) {
    const TerminalSize terminal = terminal_size(STDOUT_FILENO);
    size = {std::max(terminal.columns, 2 * kLabelColumns) - kLabelColumns - 1,
            std::max<std::size_t>(terminal.rows, 10) - 5};
    if (!arguments.output.empty()) size = {1200, is_image ? 1200U : 500U};
  }
  if (arguments.output.empty()) size = {size[0] * (is_image ? 1 : 2), size[1] * (is_image ? 2 : 4)};
  if (!is_image || !arguments.size.empty()) return {size[0], size[1]};
  // Elements are square, unless the picture would be a mere strip.
  const double aspect = std::clamp(static_cast<double>(query.axes[shown[1]].count) /
                                       static_cast<double>(query.axes[shown[0]].count),
                                   0.25, 8.0);
  const double height =
      std::min(static_cast<double>(size[1]), static_cast<double>(size[0]) / aspect);
  return {std::max(1L, std::lround(height * aspect)), std::max(1L, std::lround(height))};
}

// Writes the number with as many digits as tell the ends of the range apart.
std::string label(double value, const Range& range) {
  int digits = 6;
  const auto text = [&](double number, int fewer) {
    return fmt::format("{:.{}g}", number, digits - fewer);
  };
  while (digits < 17 && range.least < range.greatest &&
         text(range.least, 2) == text(range.greatest, 2)) {
    ++digits;
  }
  return text(value, 0);
}

Range choose_range(const PlotArguments& arguments, const Cell& all) {
  const Range range{arguments.least.value_or(all.is_empty() ? 0 : all.least),
                    arguments.greatest.value_or(all.is_empty() ? 0 : all.greatest)};
  if (range.least > range.greatest) {
    throw UsageError(fmt::format("no value is within --min and --max: they run from {} to {}",
                                 all.least, all.greatest));
  }
  return range;
}

std::string caption(const PlotArguments& arguments, const Query& query, const Grid& grid) {
  std::string text = title_of(arguments, arguments.field, query);
  if (grid.read_count < query.space.selected_count()) {
    text += fmt::format(", a sample of {}", grid.read_count);
  }
  if (!grid.all.is_empty()) {
    const Range range{grid.all.least, grid.all.greatest};
    text += fmt::format("; min {}, mean {}, max {}", label(range.least, range),
                        label(grid.all.mean(), range), label(range.greatest, range));
  }
  if (grid.all.count < grid.read_count) {
    text += fmt::format("; {} not finite", grid.read_count - grid.all.count);
  }
  return text;
}

std::pair<std::string, std::string> end_labels(const h5slab_axis& axis) {
  return {std::to_string(axis.start), std::to_string(axis.start + (axis.count - 1) * axis.step)};
}

std::string as_text(const Picture& picture, const Range& range, const Query& query) {
  std::string text;
  const std::vector<std::size_t> shown = long_axes(query);
  const bool is_image = shown.size() == 2;
  const bool in_colour = wants_colour();
  const std::vector<std::string> lines =
      is_image ? as_shades(picture, in_colour) : as_dots(picture);
  const auto [top, bottom] =
      is_image ? end_labels(query.axes[shown[0]])
               : std::pair(label(range.greatest, range), label(range.least, range));
  const std::size_t margin = std::max({kLabelColumns - 1, top.size(), bottom.size()});
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string below_top = i + 1 == lines.size() ? bottom : "";
    text += fmt::format("{:>{}}|{}\n", i == 0 ? top : below_top, margin, lines[i]);
  }
  const std::size_t columns = is_image ? picture.width : picture.width / 2;
  if (!shown.empty()) {
    const auto [left, right] = end_labels(query.axes[shown.back()]);
    text += fmt::format("{:{}}{} {:>{}}\n", "", margin + 1, left, right,
                        columns - std::min(columns, left.size() + 1));
  }
  if (!is_image) return text;
  Picture scale(18, 2);
  for (std::size_t i = 0; i < scale.levels.size(); ++i) {
    scale.levels[i] = static_cast<float>(i % scale.width) / static_cast<float>(scale.width - 1);
  }
  return text + fmt::format("{:>{}} {} {}\n", label(range.least, range), margin,
                            as_shades(scale, in_colour)[0], label(range.greatest, range));
}

struct Drawing {
  std::string text;
  std::string png;

  bool operator==(const Drawing&) const = default;
};

// It opens a PNG's `output` before the read, which may be long.
Drawing draw_plot(const PlotArguments& arguments, const File& file,
                  std::optional<OutputFile>& output) {
  const Query query(arguments, file);
  refuse_to_overwrite(arguments.file, arguments.output);
  refuse_to_overwrite(query.dataset.object(), arguments.output);
  const std::size_t rank = long_axes(query).size();
  if (query.space.selected_count() == 0) {
    throw Error(arguments.follows ? H5SLAB_ERROR_OUT_OF_RANGE : H5SLAB_ERROR_BAD_ARGUMENT,
                "there are no elements to plot");
  }
  if (rank > 2) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("{} has {} axes, and a plot at most 2; give a slice with single "
                            "indices, such as '0' or ':,:,0'",
                            shape_text(query.result_shape), rank));
  }
  const bool is_png = !arguments.output.empty();
  if (is_png && !output && output.emplace(arguments.output).is_terminal()) {
    throw UsageError("a PNG file is not for a terminal");
  }
  auto [width, height] = choose_size(arguments, query);
  if (rank == 2 && !is_png && !wants_colour()) height = (height + 1) / 2;  // One pixel a character.
  const Grid grid = read_grid(query, {height, width, arguments.most_nbytes, arguments.field});
  const Range range = choose_range(arguments, grid.all);
  const Picture picture = rank == 2 ? draw_image(grid, arguments.pixel_value, range, width, height)
                                    : draw_line(grid, range, width, height);
  const std::string title = caption(arguments, query, grid) + '\n';
  if (is_png) return {title, encode_png(picture)};
  return {title + as_text(picture, range, query), {}};
}

void show(const PlotArguments& arguments, const Drawing& drawing,
          std::optional<OutputFile>& output) {
  if (output) {
    output->write(drawing.png);
    output->commit();
    output.reset();
    if (arguments.output == "-") return;
  }
  Printer out;
  if (arguments.follows && out.is_terminal()) out.write("\x1b[H\x1b[J");  // It clears the screen.
  out.write(drawing.text);
  out.finish();
}

}  // namespace

int run_plot(CommandLine& line) {
  constexpr std::uint64_t kLongestSide = 4096;
  PlotArguments arguments;
  line.option("-o,--output", "FILE", arguments.output,
              "A PNG file to write. Default: draw in the terminal");
  line.option("--field", "NAME", arguments.field, "Which field of a compound; a.b is b within a");
  line.option(
      "--size", "WxH",
      [&](const std::string& text) {
        arguments.size = parse_counts(text, "xX,", 1);
        if (arguments.size.size() != 2 || std::ranges::max(arguments.size) > kLongestSide) {
          throw UsageError("expected two numbers up to 4096, as 800x600");
        }
      },
      "In characters, or with -o in pixels");
  line.option(
      "--min", "VALUE", [&](const std::string& text) { arguments.least = parse_real(text); },
      "The bottom of the scale. Default: the least value");
  line.option(
      "--max", "VALUE", [&](const std::string& text) { arguments.greatest = parse_real(text); },
      "Its top");
  line.option(
      "--sample-above", "SIZE",
      [&](const std::string& text) { arguments.most_nbytes = parse_size(text); },
      "Read only a sample of a larger slice, which may miss its extremes");
  line.flag(
      "--mean", [&] { arguments.pixel_value = PixelValue::mean; },
      "Give each pixel of an image the mean of its values. Default: the most extreme one");
  line.flag("-f,--follow", arguments.follows,
            "Draw again after each commit of a writer, until Ctrl-C");
  arguments.declare(line);
  line.parse(R"(
  h5slab plot run.h5 /x                          a line, however long the dataset
  h5slab plot run.h5 /cube 100 -o layer.png      an image of one layer
  h5slab plot run.h5 /events :1e6 --field t      one field of a table
  h5slab plot run.h5 /frames -1 --follow         the latest frame, while it is being written)");
  if (arguments.least && arguments.greatest && *arguments.least >= *arguments.greatest) {
    throw UsageError("--min must be less than --max");
  }

  arguments.input.file.swmr = arguments.follows ? 1 : 0;
  const File file = arguments.input.open(arguments.file);
  std::optional<OutputFile> output;
  if (!arguments.follows) {
    show(arguments, draw_plot(arguments, file, output), output);
    return 0;
  }
  Drawing shown;
  follow_commits(file, [&] {
    Drawing drawing = draw_plot(arguments, file, output);
    if (drawing != shown) show(arguments, shown = std::move(drawing), output);
  });
}

}  // namespace h5slab::tools
