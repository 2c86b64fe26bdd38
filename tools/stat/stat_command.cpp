#include <algorithm>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/text.hpp"
#include "tools/render/escapes.hpp"
#include "tools/stat/census.hpp"

namespace h5slab::tools {
namespace {

using Row = std::pair<const char*, std::uint64_t>;

// Which parts are printed, and below which sizes they go into detail.
struct Sections {
  bool file = false;
  bool file_metadata = false;
  bool groups = false;
  bool group_metadata = false;
  bool datasets = false;
  bool dataset_metadata = false;
  bool attributes = false;
  bool free_space = false;
  bool summary = false;
  bool chunks = false;
  std::uint64_t small_group = 10;
  std::uint64_t small_line = 10;
  std::uint64_t few_attributes = 10;
};

constexpr std::array kFilterNames{"NO",   "GZIP", "SHUFFLE",     "FLETCHER32",
                                  "SZIP", "NBIT", "SCALEOFFSET", "USER-DEFINED"};

std::uint64_t greatest_of(const Histogram& histogram) {
  return histogram.empty() ? 0 : histogram.rbegin()->first;
}

// Writes the report in h5stat's words.
class StatReport {
 public:
  StatReport(const Census& census, Printer& out) : census_(census), out_(out) {}

  void write(const Sections& sections) {
    if (sections.file) write_file();
    if (sections.file_metadata) write_file_metadata();
    if (sections.groups) write_groups(sections.small_group);
    if (sections.group_metadata && !sections.file_metadata) {
      write_own_metadata("groups", H5SLAB_OBJECT_GROUP,
                         {{"B-tree/List", nbytes(H5SLAB_STRUCTURE_LINK_INDEX)},
                          {"Heap", nbytes(H5SLAB_STRUCTURE_LINK_HEAP)}});
    }
    if (sections.datasets && census_.kinds[H5SLAB_OBJECT_DATASET].count > 0) {
      write_datasets(sections.small_line);
    }
    if (sections.dataset_metadata && !sections.file_metadata) {
      write_own_metadata("datasets", H5SLAB_OBJECT_DATASET,
                         {{"Index for Chunked datasets", nbytes(H5SLAB_STRUCTURE_CHUNK_INDEX)},
                          {"Heap", nbytes(H5SLAB_STRUCTURE_DATASET_HEAP)}});
    }
    if (sections.attributes) write_attributes(sections.few_attributes);
    if (sections.free_space) write_free_space();
    if (sections.summary) write_summary();
    if (sections.chunks) write_chunks();
  }

 private:
  [[nodiscard]] std::uint64_t nbytes(h5slab_structure_kind kind) const {
    return census_.nbytes.at(kind);
  }

  [[nodiscard]] std::string headers(h5slab_object_kind kind) const {
    return fmt::format("{}/{}", census_.kinds.at(kind).header_nbytes,
                       census_.kinds.at(kind).unused_nbytes);
  }

  // The rows stand one tab deeper than the title.
  void write_rows(std::string_view title, std::initializer_list<Row> rows) {
    out_.print("{}\n", title);
    for (const auto& [name, value] : rows) {
      out_.print("{}\t{}: {}\n", title.starts_with('\t') ? "\t" : "", name, value);
    }
  }

  // These two write "BEFORE size AFTER: count" for some sizes, and return the sum of the counts.
  std::uint64_t write_each(const Histogram& histogram, std::uint64_t end, const char* before,
                           const char* after) {
    std::uint64_t sum = 0;
    for (const auto& [size, count] : histogram) {
      if (size >= end) break;
      out_.print("{} {}{}: {}\n", before, size, after, count);
      sum += count;
    }
    return sum;
  }
  std::uint64_t write_decades(const Histogram& histogram, const char* before,
                              std::string_view after) {
    Histogram decades;
    for (const auto& [size, count] : histogram) {
      std::uint64_t least = size > 0 ? 1 : 0;
      while (least > 0 && least <= size / 10) least *= 10;
      decades[least] += count;
    }
    std::uint64_t sum = 0;
    for (const auto& [least, count] : decades) {
      const std::string range = least > 0 ? fmt::format("{} - {}", least, 10 * least - 1) : "0";
      out_.print("{} {}{}: {}\n", before, range,
                 least > 0 ? after : after.substr(0, after.size() - 1), count);
      sum += count;
    }
    return sum;
  }

  void write_file() {
    write_rows("File information",
               {{"# of unique groups", census_.kinds[H5SLAB_OBJECT_GROUP].count},
                {"# of unique datasets", census_.kinds[H5SLAB_OBJECT_DATASET].count},
                {"# of unique named datatypes", census_.kinds[H5SLAB_OBJECT_TYPE].count},
                {"# of unique links", census_.symbolic_links},
                {"# of unique other", census_.other_links},
                {"Max. # of links to object", census_.most_hard_links},
                {"Max. # of objects in group", greatest_of(census_.group_sizes)}});
  }

  void write_file_metadata() {
    write_rows("File space information for file metadata (in bytes):",
               {{"Superblock", nbytes(H5SLAB_STRUCTURE_SUPERBLOCK)},
                {"Superblock extension", nbytes(H5SLAB_STRUCTURE_SUPERBLOCK_EXTENSION)},
                {"User block", census_.file.user_block_nbytes}});
    out_.print(
        "\tObject headers: (total/unused)\n\t\tGroups: {}\n\t\tDatasets(exclude compact data): "
        "{}\n\t\tDatatypes: {}\n",
        headers(H5SLAB_OBJECT_GROUP), headers(H5SLAB_OBJECT_DATASET), headers(H5SLAB_OBJECT_TYPE));
    write_rows("\tGroups:", {{"B-tree/List", nbytes(H5SLAB_STRUCTURE_LINK_INDEX)},
                             {"Heap", nbytes(H5SLAB_STRUCTURE_LINK_HEAP)}});
    write_rows("\tAttributes:", {{"B-tree/List", nbytes(H5SLAB_STRUCTURE_ATTRIBUTE_INDEX)},
                                 {"Heap", nbytes(H5SLAB_STRUCTURE_ATTRIBUTE_HEAP)}});
    write_rows("\tChunked datasets:", {{"Index", nbytes(H5SLAB_STRUCTURE_CHUNK_INDEX)}});
    write_rows("\tDatasets:", {{"Heap", nbytes(H5SLAB_STRUCTURE_DATASET_HEAP)}});
    write_rows("\tShared Messages:",
               {{"Header", nbytes(H5SLAB_STRUCTURE_SHARED_MESSAGE_TABLE)},
                {"B-tree/List", nbytes(H5SLAB_STRUCTURE_SHARED_MESSAGE_INDEX)},
                {"Heap", nbytes(H5SLAB_STRUCTURE_SHARED_MESSAGE_HEAP)}});
    write_rows("\tFree-space managers:",
               {{"Header", nbytes(H5SLAB_STRUCTURE_FREE_SPACE_INDEX)},
                {"Amount of free space", nbytes(H5SLAB_STRUCTURE_FREE_SPACE)}});
  }

  void write_own_metadata(const char* owners, h5slab_object_kind kind,
                          std::initializer_list<Row> rows) {
    write_rows(fmt::format("File space information for {}' metadata (in bytes):\n\tObject headers "
                           "(total/unused): {}",
                           owners, headers(kind)),
               rows);
  }

  void write_groups(std::uint64_t small) {
    out_.print("Small groups (with 0 to {} links):\n", small - 1);
    out_.print("\tTotal # of small groups: {}\nGroup bins:\n",
               write_each(census_.group_sizes, small, "\t# of groups with", " link(s)"));
    out_.print("\tTotal # of groups: {}\n",
               write_decades(census_.group_sizes, "\t# of groups with", " links"));
  }

  void write_datasets(std::uint64_t small) {
    const Histogram& lines = census_.line_lengths;
    out_.print("Dataset dimension information:\n\tMax. rank of datasets: {}\n\tDataset ranks:\n",
               greatest_of(census_.ranks));
    write_each(census_.ranks, H5SLAB_MAX_RANK + 1, "\t\t# of dataset with rank", "");
    write_rows("1-D Dataset information:",
               {{"Max. dimension size of 1-D datasets", greatest_of(lines)}});
    out_.print("\tSmall 1-D datasets (with dimension sizes 0 to {}):\n", small - 1);
    out_.print("\t\tTotal # of small datasets: {}\n",
               write_each(lines, small, "\t\t# of datasets with dimension sizes", ""));
    if (!lines.empty()) {
      out_.write("\t1-D Dataset dimension bins:\n");
      out_.print("\t\tTotal # of datasets: {}\n",
                 write_decades(lines, "\t\t# of datasets with dimension size", ""));
    }
    write_rows("Dataset storage information:",
               {{"Total raw data size", census_.raw_nbytes},
                {"Total external raw data size", census_.external_nbytes}});
    const auto& layouts = census_.layouts;
    write_rows("Dataset layout information:",
               {{"Dataset layout counts[COMPACT]", layouts[H5SLAB_LAYOUT_COMPACT]},
                {"Dataset layout counts[CONTIG]", layouts[H5SLAB_LAYOUT_CONTIGUOUS]},
                {"Dataset layout counts[CHUNKED]", layouts[H5SLAB_LAYOUT_CHUNKED]},
                {"Dataset layout counts[VIRTUAL]", layouts[H5SLAB_LAYOUT_VIRTUAL]},
                {"Number of external files ", census_.external_files}});
    out_.write("Dataset filters information:\n\tNumber of datasets with:\n");
    for (std::size_t i = 0; i < kFilterNames.size(); ++i) {
      out_.print("\t\t{} filter: {}\n", kFilterNames[i], census_.filters[i]);
    }
  }

  void write_attributes(std::uint64_t few) {
    const Histogram& counts = census_.attribute_counts;
    out_.print("Small # of attributes (objects with 1 to {} attributes):\n", few);
    out_.print("\tTotal # of objects with small # of attributes: {}\nAttribute bins:\n",
               write_each(counts, few + 1, "\t# of objects with", " attributes"));
    out_.print("\tTotal # of objects with attributes: {}\n",
               write_decades(counts, "\t# of objects with", " attributes"));
    out_.print("\tMax. # of attributes to objects: {}\n", greatest_of(counts));
  }

  void write_free_space() {
    constexpr const char* kSections = "\t# of sections of size";
    out_.print("Free-space persist: {}\nFree-space section threshold: {} bytes\n",
               census_.file.keeps_free_space != 0 ? "TRUE" : "FALSE",
               census_.file.least_free_nbytes);
    out_.write("Small size free-space sections (< 10 bytes):\n");
    out_.print("\tTotal # of small size sections: {}\nFree-space section bins:\n",
               write_each(census_.free_sections, 10, kSections, ""));
    out_.print("\tTotal # of sections: {}\n", write_decades(census_.free_sections, kSections, ""));
  }

  void write_summary() {
    const h5slab_file_info& file = census_.file;
    const std::uint64_t free = nbytes(H5SLAB_STRUCTURE_FREE_SPACE);
    out_.print("File space management strategy: {}\nFile space page size: {} bytes\n",
               strategy_name(file.space_strategy), file.page_nbytes);
    out_.print(
        "Summary of file space information:\n  File metadata: {} bytes\n  Raw data: {} bytes\n",
        census_.metadata_nbytes(), census_.raw_nbytes);
    out_.print("  Amount/Percent of tracked free space: {} bytes/{:.1f}%\n", free,
               100 * static_cast<double>(free) / static_cast<double>(file.nbytes));
    out_.print("  Unaccounted space: {} bytes\nTotal space: {} bytes\n",
               census_.unaccounted_nbytes(), file.nbytes);
    if (census_.external_files > 0) {
      out_.print("External raw data: {} bytes\n", census_.external_nbytes);
    }
  }

  void write_chunks() {
    if (!census_.chunked.empty()) out_.write("Chunk information:\n");
    for (const auto& [path, storage, filters] : census_.chunked) {
      out_.print("\t{}: {} of {} written, each {} ({})", printable(path),
                 storage.written_chunk_count, counted(storage.chunk_count, "chunk"),
                 shape_text(storage.chunk_shape), size_text(storage.chunk_nbytes));
      if (!filters.empty()) out_.print("; {}: {:.2f} to 1", filters, storage.compression_ratio());
      out_.write("\n");
      for (const std::string& warning : chunk_warnings(storage)) {
        out_.print("\t\tWarning: {}\n", warning);
      }
    }
  }

  const Census& census_;
  Printer& out_;
};

void write_census_as_json(const File& file, const Census& census, JsonWriter& json) {
  const auto write_rows = [&](const char* name, std::initializer_list<Row> rows) {
    json.key(name).begin_object();
    for (const auto& [key, value] : rows) json.key(key).value(value);
    json.end();
  };
  std::uint64_t attributes = 0;
  for (const auto& [count, objects] : census.attribute_counts) attributes += count * objects;
  write_rows("objects", {{"groups", census.kinds[H5SLAB_OBJECT_GROUP].count},
                         {"datasets", census.kinds[H5SLAB_OBJECT_DATASET].count},
                         {"datatypes", census.kinds[H5SLAB_OBJECT_TYPE].count},
                         {"links", census.symbolic_links + census.other_links},
                         {"attributes", attributes}});
  write_rows("nbytes", {{"total", census.file.nbytes},
                        {"metadata", census.metadata_nbytes()},
                        {"raw_data", census.raw_nbytes},
                        {"free", census.nbytes[H5SLAB_STRUCTURE_FREE_SPACE]},
                        {"unaccounted", std::max<std::int64_t>(0, census.unaccounted_nbytes())},
                        {"external_raw_data", census.external_nbytes}});
  json.key("layouts").begin_object();
  for (std::size_t i = H5SLAB_LAYOUT_COMPACT; i < census.layouts.size(); ++i) {
    json.key(layout_name(static_cast<h5slab_layout>(i))).value(census.layouts[i]);
  }
  json.end();
  json.key("filters").begin_object();
  for (std::size_t i = 0; i < kFilterNames.size(); ++i) {
    json.key(i > 0 ? lower_case(kFilterNames[i]) : "none").value(census.filters[i]);
  }
  json.end();
  json.key("chunked_datasets").begin_array();
  for (const ChunkedDataset& each : census.chunked) {
    json.begin_object();
    json.key("path").value(each.path);
    describe_dataset(file.dataset(each.path), each.storage, json);
    json.key("warnings").begin_array();
    for (const std::string& warning : chunk_warnings(each.storage)) json.value(warning);
    json.end();
    json.end();
  }
  json.end();
}

}  // namespace

int run_stat(CommandLine& line) {
  std::string path;
  InputOptions input;
  Sections sections;
  bool as_json = false;
  struct Switch {
    const char* names;
    bool& is_on;
    const char* help;
  };
  const std::initializer_list<Switch> switches{
      {"-f,--file", sections.file, "Count the objects"},
      {"-F,--filemetadata", sections.file_metadata, "Show the size of each kind of metadata"},
      {"-g,--group", sections.groups, "Count the groups by size"},
      {"-G,--groupmetadata", sections.group_metadata, "Show the size of their metadata"},
      {"-d,--dset", sections.datasets, "Count the datasets by shape, layout and filter"},
      {"-D,--dsetmetadata", sections.dataset_metadata, "Show the size of their metadata"},
      {"-A,--attribute", sections.attributes, "Count the attributes"},
      {"-s,--freespace", sections.free_space, "Show the free space"},
      {"-S,--summary", sections.summary, "Show where the file's bytes go"},
      {"-c,--chunks", sections.chunks, "Show chunks and compression, and warn of harmful shapes"}};
  line.argument("FILE", path, "An HDF5 file, or its URL");
  for (const Switch& each : switches) line.flag(each.names, each.is_on, each.help);
  const auto limit = [&](const char* names, std::uint64_t& value, const char* help) {
    line.option(
        names, "N", [&value](const std::string& text) { value = parse_count(text, 1); }, help);
  };
  limit("-l,--links", sections.small_group, "Count groups of fewer links one by one. Default: 10");
  limit("-m,--dims", sections.small_line, "Likewise for the length of 1-D datasets");
  limit("-a,--numattrs", sections.few_attributes, "Likewise for objects with up to N attributes");
  line.flag("--json", as_json, "Print the totals and the chunks as JSON");
  input.declare(line);
  line.parse(R"(
  h5slab stat run.h5       everything
  h5slab stat -S run.h5    how much is data, metadata and waste
  h5slab stat -c run.h5    whether the chunks are well chosen)");
  if (std::ranges::none_of(switches, [](const Switch& each) { return each.is_on; })) {
    for (const Switch& each : switches) each.is_on = true;
  }

  const File file = input.open(path);
  const Census census(file);
  Printer out;
  if (as_json) {
    JsonWriter json(out);
    json.begin_object();
    json.key("file").value(without_secrets(path));
    write_census_as_json(file, census, json);
    json.end();
  } else {
    out.print("Filename: {}\n", plain_name(without_secrets(path)));
    StatReport(census, out).write(sections);
  }
  out.finish();
  return 0;
}

}  // namespace h5slab::tools
