#include <algorithm>
#include <array>

#include "tools/commands.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/text.hpp"
#include "tools/dump/dumper.hpp"
#include "tools/dump/properties.hpp"

namespace h5slab::tools {
namespace {

// An object that the arguments name. `option` is the letter of the option that named it.
struct Request {
  char option;
  std::string path;
  std::optional<Subset> subset{};
};

struct DumpArguments : DumpOptions {
  std::vector<std::string> files;
  std::vector<Request> requests;
  std::optional<bool> lists_attributes;  // Only -n sets it.
  bool shows_superblock = false;
  bool keeps_brackets = false;
  std::string data_path;
  std::string ddl_path = "-";
};

// Moves "[start;stride;count;block]" from the end of the path into the subset.
void take_compact_subset(Request& request) {
  const std::size_t bracket = request.path.rfind('[');
  if (bracket == std::string::npos || !trim(request.path).ends_with(']')) return;
  Subset& subset = request.subset ? *request.subset : request.subset.emplace();
  const std::array places{&subset.start, &subset.stride, &subset.count, &subset.block};
  const std::string text = request.path.substr(bracket);
  const std::vector<std::string_view> parts = split(without_brackets(text), ";");
  try {
    if (parts.size() > places.size()) {
      throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "there are too many parts");
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (!parts[i].empty()) *places[i] = parse_counts(parts[i], ",");
    }
  } catch (const Error& error) {
    throw UsageError(fmt::format(
        "{} is not [start;stride;count;block]: {}{}", quote(text), error.what(),
        text.find(':') != std::string::npos ? "; `h5slab read` takes NumPy's slices" : ""));
  }
  request.path.resize(bracket);
}

void declare_objects(CommandLine& line, DumpArguments& arguments) {
  std::vector<Request>& requests = arguments.requests;
  const auto object = [&](const char* names, const char* help) {
    line.option(
        names, "PATH",
        [&requests, names](const std::string& path) { requests.push_back({names[1], path}); },
        help);
  };
  object("-d,--dataset", "Print this dataset, or of 'PATH[start;stride;count;block]' a part");
  object("-a,--attribute", "Print this attribute. In its name, write / as \\/");
  object("-g,--group", "Print this group, and all that is in it");
  object("-t,--datatype", "Print this committed type");
  object("-l,--soft-link", "Print this link");
  object("-N,--any_path", "Print everything whose path is or ends in this");
  const auto part = [&](const char* names, Extents Subset::* member, const char* help) {
    line.option(
        names, "N,...",
        [&requests, member](const std::string& text) {
          if (requests.empty() || requests.back().option != 'd') {
            throw UsageError("it must follow -d");
          }
          std::optional<Subset>& subset = requests.back().subset;
          (subset ? *subset : subset.emplace()).*member = parse_counts(text, ",");
        },
        help);
  };
  part("-s,--start", &Subset::start, "After -d: where its part starts. Default: 0");
  part("-S,--stride", &Subset::stride, "From one block to the next. Default: 1");
  part("-c,--count", &Subset::count, "How many blocks. Default: 1");
  part("-k,--block", &Subset::block, "How large a block is. Default: 1");
  line.flag("--no-compact-subset", arguments.keeps_brackets,
            "Take a [ as part of a dataset's name");
}

void declare_contents(CommandLine& line, DumpArguments& arguments) {
  line.flag(
      "-H,--header", [&] { arguments.shows_data = arguments.shows_attribute_data = false; },
      "Print no data");
  line.flag_or_value(
      "-A,--onlyattr", {"0", "1"},
      [&](const std::string& value) {
        (value == "0" ? arguments.shows_attributes : arguments.shows_data) = false;
      },
      "Print only the data of attributes; with 0, print no attributes");
  line.flag_or_value(
      "-n,--contents", {"0", "1"},
      [&](const std::string& value) { arguments.lists_attributes = value == "1"; },
      "Only list the objects; with 1, their attributes too");
  line.flag("-p,--properties", arguments.shows_properties,
            "Print layouts, filters and fill values");
  line.flag("-B,--superblock", arguments.shows_superblock, "Print the superblock");
  line.choice("-q,--sort_by", {"name", "creation_order"}, arguments.order,
              "The order of links and attributes");
  line.choice("-z,--sort_order", {"ascending", "descending"}, arguments.is_descending,
              "Its direction");
}

void declare_output(CommandLine& line, DumpArguments& arguments) {
  DataStyle& style = arguments.style;
  line.flag(
      "--exact", [&] { style.make_exact(); },
      "Print floats so that they read back exactly, and UTF-8 as text");
  line.option(
      "-m,--format", "FORMAT",
      [&](const std::string& text) {
        style.float32 = style.float64 = FloatFormat(text);
        style.width = 0;
      },
      "Print floats as printf would, one on each line unless -w follows");
  line.option(
      "-L,--lformat", "FORMAT",
      [&](const std::string& text) {
        style.long_double = FloatFormat(text);
        style.width = 0;
      },
      "The same for long doubles");
  line.option(
      "-w,--width", "N",
      [&](const std::string& text) {
        style.width = parse_count(text) > 0 ? parse_count(text) : 65535;
      },
      "Columns in a line; 0 is 65535. Default: 80");
  line.flag("-y,--noindex", [&] { style.has_indices = false; }, "Print no indices before the data");
  line.flag("-e,--escape", style.escaping.is_c_like, "Escape quotes, tabs and newlines in strings");
  line.option("-o,--output", "FILE", arguments.data_path, "Write the data to this file");
  line.option(
      "-O,--ddl", "FILE",
      [&](const std::string& path) { arguments.ddl_path = path.empty() ? "/dev/null" : path; },
      "Write the rest to this file; '' drops it");
  line.flag_or_value(
      "-b,--binary", {"NATIVE", "MEMORY", "FILE", "LE", "BE", "native", "le", "be"},
      [&](const std::string& given) {
        const std::string form = lower_case(given);
        arguments.binary = BinaryForm::native;
        if (form == "file") arguments.binary = BinaryForm::as_stored;
        if (form == "le") arguments.binary = BinaryForm::little_endian;
        if (form == "be") arguments.binary = BinaryForm::big_endian;
      },
      "With -o: write bytes, as NATIVE (the default), FILE, LE or BE");
}

void dump_named_attribute(const File& file, const std::string& path, Dumper& dumper) {
  std::size_t start = path.size();
  while (start > 0 && (path[start - 1] != '/' || (start > 1 && path[start - 2] == '\\'))) --start;
  std::string name = path.substr(start);
  for (std::size_t at = 0; (at = name.find("\\/", at)) != std::string::npos;) name.erase(at++, 1);
  const Object owner = open_object(file, start > 0 ? path.substr(0, start) : "/");
  std::vector<std::string> names;
  for (const Entry& entry : owner.attributes()) names.push_back(entry.name);
  if (std::ranges::count(names, name) == 0) {
    throw Error(H5SLAB_ERROR_NOT_FOUND,
                fmt::format("{} has no attribute {}{}", quote(owner.info().path), quote(name),
                            suggestion(name, names)));
  }
  dumper.write_attribute(owner, name, true);
}

void dump_matches(const File& file, const std::string& wanted, Dumper& dumper) {
  bool has_match = false;
  const auto matches = [&](const std::string& path) {
    const bool is_match = wanted.starts_with('/') ? path == wanted : path.ends_with("/" + wanted);
    has_match = has_match || is_match;
    return is_match;
  };
  const auto write_matches = [&](const Visit& visit) {
    if (matches(visit.path)) {
      visit.object != nullptr ? dumper.write_object(*visit.object, visit.path)
                              : dumper.write_link(*visit.parent, visit.link, visit.path);
    }
    if (!visit.is_new()) return;
    for (const Entry& attribute : visit.object->attributes()) {
      if (matches(join_path(visit.path, attribute.name))) {
        dumper.write_attribute(*visit.object, attribute.name, true);
      }
    }
  };
  file.object().visit(write_matches, {.path = "/"});
  if (!has_match) {
    throw Error(H5SLAB_ERROR_NOT_FOUND, fmt::format("no path ends in {}", quote(wanted)));
  }
}

void dump_request(const File& file, Request request, Dumper& dumper) {
  const std::string& path = request.path;
  if (request.option == 'a') return dump_named_attribute(file, path, dumper);
  if (request.option == 'N') return dump_matches(file, path, dumper);
  if (request.option == 'l') {
    const std::optional<Entry> link = find_link(file, path);
    if (!link || link->link_kind == H5SLAB_LINK_HARD) {
      throw Error(H5SLAB_ERROR_NOT_FOUND, fmt::format("{} is a hard link", quote(path)));
    }
    return dumper.write_link(file.object(path.substr(0, path.rfind(link->name)) + "."), *link,
                             path);
  }
  if (request.option == 't' && (path.starts_with('#') || path.starts_with("/#")) &&
      !try_to_open(file.object(), path)) {
    return dumper.write_unnamed_type(file.object(), parse_count(path.substr(path.find('#') + 1)),
                                     path);
  }
  const Object object = open_object(file, path);
  const auto kind = static_cast<h5slab_object_kind>(H5SLAB_OBJECT_GROUP +
                                                    std::string_view("gdt").find(request.option));
  if (object.info().kind != kind) {
    throw Error(H5SLAB_ERROR_NOT_FOUND,
                fmt::format("{}: expected a {}, found a {}", quote(path), kind_name(kind),
                            kind_name(object.info().kind)));
  }
  dumper.write_object(object, path, request.subset ? &*request.subset : nullptr);
}

void dump_file(const std::string& path, const DumpArguments& arguments, Printer& out,
               Printer& data_out) {
  const File file = arguments.input.open(path);
  const Object root = file.object();
  refuse_to_overwrite(root, arguments.data_path);
  refuse_to_overwrite(root, arguments.ddl_path);
  DdlWriter ddl(out);
  Dumper dumper(arguments, ddl, data_out, root);
  out.print("HDF5 \"{}\" {{", plain_name(without_secrets(path)));
  if (arguments.shows_superblock) write_superblock(file, ddl);
  if (arguments.lists_attributes) {
    dumper.write_contents(root, *arguments.lists_attributes);
  } else if (arguments.requests.empty()) {
    out.attempt([&] { dumper.write_object(root, "/"); });
  } else {
    for (const Request& request : arguments.requests) {
      out.attempt([&] { dump_request(file, request, dumper); });
    }
  }
  out.write("\n}\n");
}

}  // namespace

int run_dump(CommandLine& line) {
  DumpArguments arguments;
  line.arguments("FILE", arguments.files, "HDF5 files, or their URLs");
  declare_contents(line, arguments);
  declare_objects(line, arguments);
  declare_output(line, arguments);
  arguments.input.declare(line);
  line.parse(R"(
  h5slab dump -pH run.h5                        the structure, with chunks and filters
  h5slab dump -d '/x[0;10;100]' run.h5          100 elements, 10 apart
  h5slab dump -a /x/units --exact run.h5        one attribute, with nothing lost
  h5slab dump -d /x -b LE -o x.bin run.h5       a dataset's bytes, into a file)");
  if (arguments.binary && arguments.data_path.empty()) throw UsageError("-b needs -o");
  for (Request& request : arguments.requests) {
    if (request.option == 'd' && !arguments.keeps_brackets) take_compact_subset(request);
  }
  for (const std::string& path : arguments.files) {
    for (const std::string& output : {arguments.data_path, arguments.ddl_path}) {
      refuse_to_overwrite(path, output);
    }
  }

  Printer out(arguments.ddl_path);
  std::optional<Printer> data_out;
  if (!arguments.data_path.empty()) data_out.emplace(arguments.data_path);
  if (arguments.binary && data_out->is_terminal()) {
    throw UsageError("binary output is not for a terminal");
  }
  for (const std::string& path : arguments.files) {
    out.attempt([&] { dump_file(path, arguments, out, data_out ? *data_out : out); });
  }
  out.flush();
  if (out.has_failed()) return 1;
  out.finish();
  if (data_out) data_out->finish();
  return 0;
}

}  // namespace h5slab::tools
