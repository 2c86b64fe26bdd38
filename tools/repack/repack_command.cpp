#include <algorithm>
#include <map>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/output_type.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/paths.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/repack/rules.hpp"

namespace h5slab::tools {
namespace {

struct RepackOptions {
  Rules rules;
  std::size_t memory_nbytes = 0;
  InputOptions input;
  bool is_verbose = false;
};

// The oldest format that has all that the input uses, and checksums wherever it had them.
h5slab_format format_for(const File& input) {
  bool needs_latest = false;
  const auto note = [&](const Type& type) {
    needs_latest = needs_latest || holds(type, [](const h5slab_type_info& part) {
                     return part.type_class == H5SLAB_CLASS_COMPLEX ||
                            (part.type_class == H5SLAB_CLASS_REFERENCE &&
                             part.reference_kind == H5SLAB_REFERENCE_GENERAL);
                   });
  };
  input.object().visit([&](const Visit& visit) {
    if (!visit.is_new()) return;
    if (visit.kind == H5SLAB_OBJECT_TYPE) note(visit.object->type());
    if (visit.kind == H5SLAB_OBJECT_DATASET) note(Dataset(*visit.object).type());
    for (const Entry& entry : visit.object->attributes()) {
      note(visit.object->attribute(entry.name).type());
    }
  });
  if (needs_latest) return H5SLAB_FORMAT_LATEST;
  return input.info().superblock_version >= 3 ? H5SLAB_FORMAT_V1_10 : H5SLAB_FORMAT_V1_8;
}

std::string name_for(const Object& object) {
  const h5slab_object_info info = object.info();
  return *info.path != '\0' ? quote(info.path)
                            : fmt::format("the object at address {}", info.address);
}

void warn_about(const Object& source, const std::string& text) {
  complain(fmt::format("warning: {}: {}", name_for(source), text));
}

void describe_copy(const Object& source, const Object& copy, Printer& out) {
  const h5slab_object_info info = source.info();
  out.print("{:<9}{}", kind_name(info.kind), printable(info.path));
  if (info.kind == H5SLAB_OBJECT_DATASET) {
    const Dataset dataset(copy);
    const Footprint after(dataset);
    out.print(": {}", after.chunk_shape.empty() ? layout_name(after.info.layout)
                                                : "chunks of " + shape_text(after.chunk_shape));
    for (std::size_t i = 0; i < after.info.filter_count; ++i) {
      out.print(", {}", filter_name(dataset.filter(i)));
    }
    out.print("; from {} to {}", size_text(Footprint(Dataset(source)).stored_nbytes),
              size_text(after.stored_nbytes));
    if (after.info.filter_count > 0) out.print(" ({:.3f}:1)", after.compression_ratio());
  }
  out.write("\n");
  out.flush();
}

void copy_file(const File& input, const File& output, const RepackOptions& options) {
  std::map<std::string, ObjectId> named;
  for (const std::string& path : options.rules.named_paths()) {
    named[path] = id_of(open_dataset(input, path).object().info());
  }
  Printer out;
  Progress progress(input.object().info().file_path);
  CopyOptions how{.threads = options.input.read.threads,
                  .memory_nbytes = options.memory_nbytes,
                  .on_warning = warn_about};
  how.progress = [&](std::uint64_t done, std::uint64_t total) { progress.set(done, total); };
  how.choose_storage = [&](const Dataset& dataset) {
    const Object source = dataset.object();
    const ObjectId id = id_of(source.info());
    try {
      std::string note;
      std::optional<Storage> storage = options.rules.storage_for(
          dataset, [&](const std::string& path) { return named.at(path) == id; }, note);
      if (!note.empty()) warn_about(source, note);
      return storage;
    } catch (const Error& error) {
      throw Error(error.status(),
                  fmt::format("cannot copy {}: {}", name_for(source), error.what()));
    }
  };
  if (options.is_verbose) {
    how.on_copied = [&](const Object& source, const Object& copy) {
      describe_copy(source, copy, out);
    };
  }
  input.object().copy_into(output.object(), how);
  out.finish();
}

}  // namespace

int run_repack(CommandLine& line) {
  RepackOptions options;
  Rules& rules = options.rules;
  std::vector<std::string> paths(4);  // The two arguments, then -i and -o.
  auto file_options = defaults<h5slab_file_options>();
  bool is_latest = false;
  std::optional<h5slab_format> oldest;
  line.optional_argument("INPUT", paths[0], "An HDF5 file, or its URL");
  line.optional_argument("OUTPUT", paths[1], "The file to write");
  line.option("-i,--infile", "FILE", paths[2], "Another way to name the input");
  line.option("-o,--outfile", "FILE", paths[3], "And the output");
  line.option(
      "-f,--filter", "[PATH,...:]FILTER", [&](const std::string& text) { rules.add_filter(text); },
      "GZIP=LEVEL, SHUF, FLET, NONE, UD=ID,FLAG,COUNT,VALUE..., SZIP=N,EC|NN, NBIT or "
      "SOFF=N,IN|DS");
  line.option(
      "-l,--layout", "[PATH,...:]LAYOUT", [&](const std::string& text) { rules.add_layout(text); },
      "CHUNK=20x10, CONTI or COMPA");
  line.option(
      "-m,--minimum", "SIZE",
      [&](const std::string& text) { rules.least_nbytes = parse_size(text); },
      "Apply no filter to smaller datasets");
  line.flag("-L,--latest", is_latest, "Use the latest file format");
  line.option(
      "--low", "N",
      [&](const std::string& text) {
        oldest = static_cast<h5slab_format>(H5SLAB_FORMAT_EARLIEST +
                                            std::min<std::uint64_t>(parse_count(text), 3));
      },
      "The oldest format to use: 0 the earliest, 1 that of 1.8, 2 of 1.10, or else the latest");
  line.flag_or_value(
      "-v,--verbose", {"1", "2"}, [&](const std::string& /*level*/) { options.is_verbose = true; },
      "Print each object, with its size before and after");
  declare_memory_option(line, options.memory_nbytes);
  options.input.declare(line);
  line.parse(R"(
  h5slab repack in.h5 out.h5                         without the space that is unused
  h5slab repack -f SHUF -f GZIP=4 in.h5 out.h5       compressed, on every core
  h5slab repack -f UD=32015,0,1,3 in.h5 out.h5       with zstd at level 3
  h5slab repack -l /cube:CHUNK=1x512x512 in.h5 out.h5)");
  const std::string& from = paths[2].empty() ? paths[0] : paths[2];
  const std::string& to = paths[3].empty() ? paths[paths[2].empty() ? 1 : 0] : paths[3];
  if (from.empty() || to.empty() || std::ranges::count(paths, "") != 2) {
    throw UsageError("expected one input and one output");
  }
  if (to == "-") throw UsageError("an HDF5 file cannot go to standard output");
  refuse_url_as_output(to);

  const File input = options.input.open(from);
  refuse_to_overwrite(input.object(), to);
  const std::vector<char> user_block = input.user_block();
  const h5slab_object_info root = input.object().info();
  file_options.format = is_latest ? H5SLAB_FORMAT_LATEST : oldest.value_or(format_for(input));
  file_options.track_order = root.tracks_link_order | root.tracks_attribute_order;
  file_options.user_block = user_block.data();
  file_options.user_block_nbytes = user_block.size();
  file_options.other_files = options.input.file.other_files;
  write_hdf5_file(to, file_options, [&](const File& output) { copy_file(input, output, options); });
  return 0;
}

}  // namespace h5slab::tools
