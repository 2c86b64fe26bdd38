#include <unistd.h>

#include <set>

#include "tools/commands.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/ls/details.hpp"

namespace h5slab::tools {
namespace {

void describe_object(const Object& object, JsonWriter& json) {
  if (object.info().kind == H5SLAB_OBJECT_TYPE) {
    json.key("type").value(object.type().info().description);
  }
  if (object.info().kind == H5SLAB_OBJECT_DATASET) {
    const Dataset dataset(object);
    describe_dataset(dataset, Footprint(dataset), json);
  }
  std::vector<Attribute> attributes;
  for (const Entry& entry : object.attributes()) attributes.push_back(object.attribute(entry.name));
  json.key("attributes").begin_array();
  for (const Attribute& attribute : attributes) {
    json.begin_object();
    json.key("name").value(attribute.name());
    describe_elements(attribute.space(), attribute.type(), json);
    json.end();
  }
  json.end();
}

// Lists one argument, as text or into a JSON array.
class Listing {
 public:
  Listing(const ListOptions& options, ObjectDetails& details, Printer& out, JsonWriter* json)
      : options_(options), details_(details), out_(out), json_(json) {}

  void run(const std::string& argument) {
    const auto [file, file_name, given_path] = options_.input.open_start_of(argument, '/');
    const std::string path = given_path.value_or("");
    file_name_ = file_name;
    if (options_.is_verbose && json_ == nullptr) {
      out_.print("Opened \"{}\" with {} driver.\n", plain_name(file_name),
                 is_url(file_name) ? "http" : "sec2");
    }
    const std::optional<Entry> link = find_link(file, path);
    if (link && link->link_kind != H5SLAB_LINK_HARD) {
      const Object parent = file.object(path.substr(0, path.rfind(link->name)) + ".");
      const std::optional<Object> target = list({path, *link, &parent});
      if (is_entered(target)) list_below(*target, path, false);
      return;
    }
    const Object start = open_object(file, path.empty() ? "/" : path);
    if (start.info().kind != H5SLAB_OBJECT_GROUP || options_.shows_group_itself) {
      list({path, link.value_or(Entry{}), nullptr, &start});
      return;
    }
    // h5ls gives the paths in a group from there on.
    prefix_ = path;
    if (link && options_.is_recursive && options_.names_files) list({"", *link, nullptr, &start});
    list_below(start, "/", !link && options_.is_recursive);
  }

 private:
  void list_below(const Object& group, const std::string& path, bool with_itself) {
    const auto step = [&](const Visit& visit) {
      if (visit.parent == nullptr && !with_itself) return H5SLAB_VISIT_CONTINUE;
      if (is_entered(list(visit))) return H5SLAB_VISIT_ENTER;
      return options_.is_recursive ? H5SLAB_VISIT_CONTINUE : H5SLAB_VISIT_SKIP;
    };
    const auto report = [&](const std::string& /*path*/, const Error& error) {
      out_.report(error);
    };
    group.visit(step, {.path = path, .on_failure = report});
  }

  [[nodiscard]] bool is_entered(const std::optional<Object>& target) const {
    return options_.is_recursive && target && target->info().kind == H5SLAB_OBJECT_GROUP;
  }

  // This and the next two return the target of a soft or external link that they followed.
  std::optional<Object> list(const Visit& visit) {
    std::optional<Object> target;
    if (json_ != nullptr) {
      json_->begin_object();
      out_.attempt([&] { target = list_as_json(visit); });
      json_->end();
    } else {
      const std::string file_label = options_.names_files ? file_name_ + "/" : "";
      const bool is_full = options_.is_recursive || options_.has_full_paths;
      out_.print("{:<24} ", details_.name(is_full ? file_label + visit.path : visit.link.name));
      out_.attempt([&] { target = list_as_text(visit); });
      out_.write("\n");
    }
    return target;
  }

  std::optional<Object> list_as_text(const Visit& visit) {
    const Entry& link = visit.link;
    if (visit.first_path != nullptr) {
      const std::string summary = details_.summary(*visit.object);
      out_.print("{}, same as {}", summary.substr(0, summary.find(' ')),
                 details_.name(visit.first_path));
    } else if (visit.object != nullptr) {
      out_.write(details_.summary(*visit.object));
      details_.write(*visit.object);
    } else if (link.link_kind == H5SLAB_LINK_USER_DEFINED) {
      out_.write("UD Link {cannot follow UD links}");
    } else if (link.link_kind == H5SLAB_LINK_SOFT) {
      out_.print("Soft Link {{{}}}", plain_name(link.target_path));
    } else {
      out_.print("External Link {{{}/{}{}}}", plain_name(link.target_file),
                 link.target_path.starts_with('/') ? "" : "/", plain_name(link.target_path));
    }
    if (!may_follow(visit)) return std::nullopt;
    if (!is_first_time(link)) {
      out_.write(" {Already Visited}");
      return std::nullopt;
    }
    std::optional<Object> target = follow(visit);
    out_.print(" {{{}}}", target ? details_.summary(*target) : "**NOT FOUND**");
    if (target) details_.write(*target);
    return target;
  }

  std::optional<Object> list_as_json(const Visit& visit) {
    constexpr std::array kLinkKinds{"", "hard", "soft", "external", "user-defined"};
    const Entry& link = visit.link;
    const auto absolute = [&](const std::string& path) { return absolute_path(prefix_ + path); };
    json_->key("file").value(file_name_);
    json_->key("path").value(absolute(visit.path));
    if (visit.object == nullptr) json_->key("link").value(kLinkKinds.at(link.link_kind));
    if (!link.target_file.empty()) json_->key("target_file").value(link.target_file);
    if (!link.target_path.empty()) json_->key("target_path").value(link.target_path);
    if (visit.first_path != nullptr) json_->key("same_as").value(absolute(visit.first_path));
    std::optional<Object> target =
        may_follow(visit) && is_first_time(link) ? follow(visit) : std::nullopt;
    if (const Object* object = target ? &*target : visit.object) {
      json_->key("kind").value(kind_name(object->info().kind));
      if (visit.first_path == nullptr) describe_object(*object, *json_);
    }
    return target;
  }

  [[nodiscard]] bool may_follow(const Visit& visit) const {
    return options_.follows_links && visit.object == nullptr &&
           visit.link.link_kind != H5SLAB_LINK_USER_DEFINED;
  }

  bool is_first_time(const Entry& link) {
    return followed_.emplace(link.target_file, link.target_path).second;
  }

  std::optional<Object> follow(const Visit& visit) {
    std::optional<Object> target = try_to_open(*visit.parent, visit.link.name);
    if (!target && options_.refuses_dangling) {
      out_.report(
          Error(H5SLAB_ERROR_NOT_FOUND, fmt::format("the link {} dangles", quote(visit.path))));
    }
    return target;
  }

  const ListOptions& options_;
  ObjectDetails& details_;
  Printer& out_;
  JsonWriter* json_;
  std::string file_name_;
  std::string prefix_;
  std::set<std::pair<std::string, std::string>> followed_;
};

}  // namespace

int run_ls(CommandLine& line) {
  ListOptions options;
  DataStyle& style = options.style;
  std::vector<std::string> arguments;
  bool is_simple = false;
  bool is_exact = false;
  bool as_json = false;
  style.width = terminal_size(STDOUT_FILENO).columns;
  line.arguments("FILE", arguments, "HDF5 files or URLs; or as FILE/PATH, objects in them");
  line.flag("-r,--recursive", options.is_recursive, "List the groups within groups too");
  line.flag("-f,--full", options.has_full_paths, "Print paths, not only names");
  line.flag("-g,--group", options.shows_group_itself, "List a group itself, not what is in it");
  line.flag("-v,--verbose", options.is_verbose, "Add attributes, types, chunks and filters");
  line.flag("-d,--data", options.shows_data, "Add the data");
  line.flag("-l,--label", style.has_labels, "Name the fields in the data");
  line.flag("-S,--simple", is_simple, "Print one element on each line");
  line.option(
      "-w,--width", "N",
      [&](const std::string& text) {
        style.width = parse_count(text) > 0 ? parse_count(text) : SIZE_MAX;
      },
      "Columns in a line; 0 is no limit");
  line.flag("--follow-symlinks", options.follows_links,
            "List what soft and external links lead to");
  line.flag("--no-dangling-links", options.refuses_dangling,
            "With that: fail if one leads nowhere");
  line.flag("--exact", is_exact, "Print floats so that they read back exactly, and UTF-8 as text");
  line.flag("--json", as_json, "Print JSON, with all that -v adds");
  options.input.declare(line);
  line.parse(R"(
  h5slab ls -r run.h5               every object
  h5slab ls -v run.h5/group/x       one dataset's type, chunks and filters
  h5slab ls -dl run.h5/events       its records, with the names of the fields
  h5slab ls -r --json run.h5        for a script)");
  if (options.is_recursive && options.shows_group_itself) {
    throw UsageError("-r and -g exclude each other");
  }
  if (options.refuses_dangling && !options.follows_links) {
    throw UsageError("--no-dangling-links needs --follow-symlinks");
  }
  if (as_json && options.shows_data) throw UsageError("--json holds no data; see h5slab read");
  options.names_files = arguments.size() > 1;
  style.dialect = is_simple ? Dialect::ls_simple : Dialect::ls;
  style.escaping.is_c_like = true;
  style.float64 = FloatFormat("%.15g");
  style.long_double = FloatFormat("%.18g");
  if (is_exact) style.make_exact();

  Printer out;
  JsonWriter json(out);
  ObjectDetails details(options, out);
  if (as_json) json.begin_array();
  for (const std::string& argument : arguments) {
    out.attempt([&] { Listing(options, details, out, as_json ? &json : nullptr).run(argument); });
  }
  if (as_json) json.end();
  out.finish();
  return out.has_failed() ? 1 : 0;
}

}  // namespace h5slab::tools
