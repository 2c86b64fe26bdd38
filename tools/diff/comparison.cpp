#include "tools/diff/comparison.hpp"

#include <algorithm>
#include <cstring>

#include "tools/common/output_type.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/diff/block_reader.hpp"

namespace h5slab::tools {
namespace {

struct Enough {};

bool is_listed(const std::vector<std::string>& paths, const std::string& name, bool with_members) {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return name == path || (with_members && name.starts_with(path + "/"));
  });
}

const char* kind_of(const Entry& link, const std::optional<Object>& object) {
  if (object) return kind_name(object->info().kind);
  return link.link_kind == H5SLAB_LINK_SOFT ? "link" : "external link";
}

std::string h5g_name(std::string_view kind) {
  if (kind.ends_with("link")) return kind == "link" ? "H5G_LINK" : "H5G_UDLINK";
  if (kind == "datatype") return "H5G_TYPE";
  return kind == "group" ? "H5G_GROUP" : "H5G_DATASET";
}

std::string extent_words(const Space& space) {
  const h5slab_space_info info = space.info();
  if (info.is_null != 0) return "has a null dataspace";
  return fmt::format("has rank {}, dimensions [{}], max dimensions [{}]", info.rank,
                     joined(space.shape(), "x"), joined(std::span(info.max_shape, info.rank), "x"));
}

// Returns an empty shape unless the dataset is chunked.
Extents chunk_shape_of(const Dataset& dataset) {
  const h5slab_dataset_info info = dataset.info();
  return info.layout == H5SLAB_LAYOUT_CHUNKED
             ? Extents(info.chunk_shape, info.chunk_shape + dataset.space().rank())
             : Extents();
}

bool is_vast_and_sparse(const Dataset& dataset) {
  constexpr std::uint64_t kVastNbytes = 1 << 30;
  const Footprint storage(dataset);
  return storage.logical_nbytes > kVastNbytes &&
         storage.written_nbytes < storage.logical_nbytes / 16;
}

// The names of both, in the order of the sets.
template <class Set>
std::vector<Match> match_names(const Set& first, const Set& second) {
  Set all = first;
  all.insert(second.begin(), second.end());
  std::vector<Match> matches;
  matches.reserve(all.size());
  for (const auto& [name, ignored] : all) {
    matches.push_back({name, first.contains(name), second.contains(name)});
  }
  return matches;
}

}  // namespace

bool Comparison::WalkOrder::operator()(const std::string& a, const std::string& b) const {
  const auto rank = [](unsigned char c) { return c == '/' ? 0 : c; };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

Comparison::Item Comparison::open_item(const Object& group, const std::string& path,
                                       const Entry& link) const {
  if (link.link_kind == H5SLAB_LINK_HARD) return {link, group.open(path)};
  if (!options_.follows_links || link.link_kind == H5SLAB_LINK_USER_DEFINED) {
    return {link, std::nullopt};
  }
  std::optional<Object> target = open_unless_dangling(group, path);
  if (!target && options_.refuses_dangling) {
    throw Error(H5SLAB_ERROR_NOT_FOUND,
                fmt::format("{}: the link {} dangles", quote(group.info().file_path), quote(path)));
  }
  return {link, std::move(target)};
}

void Comparison::compare(const File& first, const std::string& first_path, const File& second,
                         const std::string& second_path) {
  const auto open = [&](const File& file, const std::string& path) {
    Entry hard{};
    hard.link_kind = H5SLAB_LINK_HARD;
    return open_item(file.object(), path, find_link(file, path).value_or(hard));
  };
  const Item a = open(first, first_path);
  const Item b = open(second, second_path);
  const Subject subject{"", first_path, second_path};
  a.is_group() && b.is_group() ? compare_members(subject, a, b)
                               : compare_items(subject, first_path, a, b);
}

Comparison::Members Comparison::list_members(const Object& group, FirstPaths& first_paths) {
  Members members;
  const auto step = [&](const Visit& visit) {
    if (visit.is_new(H5SLAB_OBJECT_GROUP)) {
      first_paths.emplace(id_of(visit.object->info()), visit.path);
    }
    if (visit.parent == nullptr || is_listed(options_.excluded_paths, visit.path, true)) {
      return H5SLAB_VISIT_CONTINUE;
    }
    members.emplace(visit.path, visit.link);
    if (visit.object != nullptr || !options_.follows_links) return H5SLAB_VISIT_CONTINUE;
    const auto target = try_to_open(*visit.parent, visit.link.name);
    const bool is_new_group = target && target->info().kind == H5SLAB_OBJECT_GROUP &&
                              first_paths.emplace(id_of(target->info()), visit.path).second;
    return is_new_group ? H5SLAB_VISIT_ENTER : H5SLAB_VISIT_CONTINUE;
  };
  const auto report = [&](const std::string& /*path*/, const Error& error) { out_.report(error); };
  group.visit(step, {.path = "/", .on_failure = report});
  return members;
}

void Comparison::compare_members(const Subject& groups, const Item& first, const Item& second) {
  FirstPaths first_paths;
  FirstPaths second_paths;
  const Members in_first = list_members(*first.object, first_paths);
  const Members in_second = list_members(*second.object, second_paths);
  const std::vector<Match> matches = match_names(in_first, in_second);
  report_.members(groups, matches);
  is_equal_ = matches.size() == in_first.size() && matches.size() == in_second.size();
  compare_items(groups, "/", first, second);
  for (const Match& match : matches) {
    if (!match.in_first || !match.in_second || has_seen_enough()) continue;
    const std::string path = match.name.substr(1);
    out_.attempt([&] {
      const Subject subject{"", join_path(groups.first, path), join_path(groups.second, path)};
      const Item a = open_item(*first.object, path, in_first.at(match.name));
      const Item b = open_item(*second.object, path, in_second.at(match.name));
      compare_items(subject, match.name, a, b);
      if (a.is_group() && b.is_group() &&
          first_paths.at(id_of(a.object->info())) != second_paths.at(id_of(b.object->info()))) {
        compare_aliases(subject, a, b);
      }
    });
  }
}

// A walk enters a group once, so these two were entered by different names, and never side by side.
void Comparison::compare_aliases(Subject groups, const Item& first, const Item& second) {
  if (!aliases_->emplace(id_of(first.object->info()), id_of(second.object->info())).second) return;
  check_depth(alias_depth_);
  DiffOptions options = options_;
  options.is_quiet = true;
  options.lists_elements = false;
  options.excluded_paths.clear();
  Report silent;
  Comparison inner(options, silent, out_);
  inner.aliases_ = aliases_;
  inner.alias_depth_ = alias_depth_ + 1;
  inner.compare_members(groups, first, second);
  groups.kind = "group";
  if (!inner.is_equal()) judge(groups, [](std::uint64_t& count) { count = 1; });
}

void Comparison::judge(const Subject& subject,
                       const std::function<void(std::uint64_t& count)>& compare_it) {
  std::uint64_t count = 0;
  report_.begin(subject);
  try {
    out_.attempt([&] { compare_it(count); });
  } catch (const Enough&) {
    count = std::min(count, options_.most_differences);
  }
  report_.end(count);
  is_equal_ = is_equal_ && count == 0;
}

void Comparison::note_incomparable(const std::string& reason) {
  report_.incomparable(reason);
  is_equal_ = false;
}

void Comparison::compare_items(Subject subject, const std::string& name, const Item& first,
                               const Item& second) {
  const std::string_view kind = kind_of(first.link, first.object);
  const std::string_view other_kind = kind_of(second.link, second.object);
  const bool both_dangle = options_.follows_links && !first.object && !second.object;
  if (kind != other_kind && !both_dangle) {
    return judge(subject, [&](std::uint64_t& /*count*/) {
      note_incomparable(fmt::format("<{}> is of type {} and <{}> is of type {}",
                                    subject.name(subject.first), h5g_name(kind),
                                    subject.name(subject.second), h5g_name(other_kind)));
    });
  }
  subject.kind = kind.data();
  judge(subject, [&](std::uint64_t& count) {
    if (kind == "dataset") {
      return compare_datasets(subject, Dataset(*first.object), Dataset(*second.object), count);
    }
    const auto target = [](const Entry& link) {
      return std::tie(link.target_file, link.target_path, link.link_class);
    };
    if (kind == "datatype" && first.object->type() != second.object->type()) count = 1;
    if (!first.object && !both_dangle && target(first.link) != target(second.link)) count = 1;
  });
  if (first.object && !is_listed(options_.without_attributes, name, true) &&
      !is_listed(options_.without_attributes, subject.first, true)) {
    out_.attempt([&] { compare_attributes(subject, *first.object, *second.object); });
  }
}

void Comparison::compare_attributes(const Subject& owners, const Object& first,
                                    const Object& second) {
  const auto by_name = [](const Object& owner) {
    Members attributes;
    for (const Entry& entry : owner.attributes()) attributes.emplace(entry.name, entry);
    return attributes;
  };
  const std::vector<Match> matches = match_names(by_name(first), by_name(second));
  report_.attributes(owners, matches);
  for (const Match& match : matches) {
    is_equal_ = is_equal_ && match.in_first == match.in_second;
    if (match.in_first != match.in_second) continue;
    const Subject subject{"attribute", owners.first, owners.second, match.name};
    judge(subject, [&](std::uint64_t& count) { compare_attribute(subject, first, second, count); });
  }
}

bool Comparison::are_comparable(const Subject& subject, const Type& first_type,
                                const Space& first_space, const Type& second_type,
                                const Space& second_space) {
  const std::string first = subject.name(subject.first);
  const std::string second = subject.name(subject.second);
  std::string reason = find_mismatch(first_type, second_type, first, second);
  if (reason.empty() && first_type != second_type) {
    report_.stored_differently(first_type, second_type);
  }
  if (reason.empty() && (first_space.shape() != second_space.shape() ||
                         first_space.selected_count() != second_space.selected_count())) {
    reason = fmt::format("<{}> {}\nand <{}> {}", first, extent_words(first_space), second,
                         extent_words(second_space));
  }
  if (!reason.empty()) note_incomparable(reason);
  return reason.empty();
}

void Comparison::compare_attribute(const Subject& subject, const Object& first,
                                   const Object& second, std::uint64_t& count) {
  const Attribute a = first.attribute(subject.attribute);
  const Attribute b = second.attribute(subject.attribute);
  if (!are_comparable(subject, a.type(), a.space(), b.type(), b.space())) return;
  compare_elements({first, read_column(a, OutputFormat::text)},
                   {second, read_column(b, OutputFormat::text)}, a.space(), count);
}

bool Comparison::have_equal_fill(const Dataset& first, const Dataset& second) {
  // Where it is never to be written, it is not what unwritten elements read as.
  if ((first.info().fill_time == H5SLAB_FILL_NEVER) !=
      (second.info().fill_time == H5SLAB_FILL_NEVER)) {
    return false;
  }
  return ElementComparison(options_.tolerance, catalog_,
                           {first.object(), read_column(first.fill_value(), OutputFormat::text)},
                           {second.object(), read_column(second.fill_value(), OutputFormat::text)})
             .count(1, 1) == 0;
}

void Comparison::compare_datasets(const Subject& subject, const Dataset& first,
                                  const Dataset& second, std::uint64_t& count) {
  const Space whole = first.space();
  if (!are_comparable(subject, first.type(), whole, second.type(), second.space())) return;
  BlockReader first_reader(first, output_type(first.type(), OutputFormat::text),
                           options_.input.read);
  BlockReader second_reader(second, output_type(second.type(), OutputFormat::text),
                            options_.input.read);
  const Type& type = first_reader.type();
  const bool bytes_decide =
      type == second_reader.type() && type.info().has_variable_part == 0 && !holds_references(type);

  BlockOptions blocks{.chunk_shape = chunk_shape_of(first),
                      .other_chunk_shape = chunk_shape_of(second),
                      .type = &type,
                      .max_nbytes = options_.memory_nbytes / 2};
  if (blocks.chunk_shape.empty()) blocks.chunk_shape.swap(blocks.other_chunk_shape);
  if (have_equal_fill(first, second)) blocks.written_in = {&first, &second};
  // Row order would visit all that was never written, which for a vast dataset has no end.
  blocks.in_row_order =
      options_.lists_elements && !(is_vast_and_sparse(first) && is_vast_and_sparse(second));
  Progress progress(subject.first, static_cast<double>(whole.selected_count()), !options_.is_quiet);
  const auto compare_part = [&](const Space& part, const h5slab_batch& a, const h5slab_batch& b) {
    if (!bytes_decide || std::memcmp(a.data, b.data, a.data_nbytes) != 0) {
      compare_elements({first.object(), Column::of_batch(type, a)},
                       {second.object(), Column::of_batch(second_reader.type(), b)}, part, count);
    }
    progress.advance(a.count);
  };
  const std::uint64_t nbytes = std::min<std::uint64_t>(16 << 20, blocks.max_nbytes);
  const auto compare_block = [&](const Space& block, const Extents& /*usual_shape*/) {
    first_reader.in_parts(block, nbytes, [&](const Space& part, const h5slab_batch& a) {
      second_reader.in_parts(part, nbytes, [&](const Space& less, const h5slab_batch& b) {
        compare_part(less, b.count == a.count ? a : first_reader.read(less), b);
      });
    });
  };
  whole.visit_blocks(compare_block, blocks);
}

// Adds to `count`, and throws Enough when there is no need to go on.
void Comparison::compare_elements(Side first, Side second, const Space& space,
                                  std::uint64_t& count) {
  ElementComparison elements(options_.tolerance, catalog_, first, second);
  if (options_.lists_elements) {
    const Extents shape = space.shape();
    elements.list(space.selected_count(), [&](std::uint64_t element, const Difference& difference) {
      report_.difference(shape, shape.empty() ? shape : space.points(element, 1), difference);
      return ++count < options_.most_differences;
    });
  } else {
    count += elements.count(space.selected_count(), options_.input.read.threads);
  }
  if (count >= (options_.is_quiet ? 1 : options_.most_differences)) throw Enough();
}

}  // namespace h5slab::tools
