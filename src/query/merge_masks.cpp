#include "query/merge_masks.hpp"

#include "base/arithmetic.hpp"
#include "engine/read.hpp"
#include "format/group.hpp"

namespace slab {
namespace {

// Tells the paths of the hard links to an object. A file is searched, and then once, only for an
// object that has several, was moved, or was reached by a reference.
class HardPaths {
 public:
  std::vector<std::string> of(const Object& object) {
    const FileAccess access(object);
    const Object root = object.root_of(object.file);
    if (object.address == root.address) return {};
    const std::string& known = object.hard_path.empty() ? object.path : object.hard_path;
    if (!known.empty() && object.header().link_count() == 1) {
      const std::optional<Object> there = root.find(known);
      if (there && there->address == object.address && there->hard_path.empty()) return {known};
    }
    const auto [paths, is_new] = files_.try_emplace(object.file.get());
    if (is_new) paths->second = search(root);
    return paths->second[object.address];
  }

 private:
  using ByAddress = std::map<Address, std::vector<std::string>>;

  static ByAddress search(const Object& root) {
    ByAddress paths{{root.address, {""}}};
    for (std::vector<Address> open{root.address}; !open.empty();) {
      const ObjectHeader header(root.file->container(), open.back());
      open.pop_back();
      if (header.kind() != ObjectKind::group) continue;
      const std::string folder = paths[header.address()].front() + "/";
      for (const Link& link : read_links(header)) {
        if (link.kind != LinkKind::hard) continue;
        if (paths[link.address].empty()) open.push_back(link.address);
        paths[link.address].push_back(folder + link.name);
      }
    }
    return paths;
  }

  std::map<const File*, ByAddress> files_;
};

// Whatever else has such a name is the user's own.
std::optional<Dataset> find_mask(const Object& inside, const std::string& table_path,
                                 const std::string& column) {
  const FileAccess access(inside);
  std::optional<Object> found = inside.find(table_path + kMasksSuffix + "/" + column);
  if (!found || found->header().kind() != ObjectKind::dataset) return std::nullopt;
  Dataset mask(*std::move(found));
  if (*native_type(mask.header().type) != *mask_type()) return std::nullopt;
  return mask;
}

// A merged group's column may also be given by itself, or be linked into another group.
std::optional<Dataset> find_mask_of_column(const Object& column, HardPaths& hard_paths) {
  for (const std::string& path : hard_paths.of(column)) {
    const std::size_t slash = path.rfind('/');
    if (slash == 0) continue;
    if (auto mask = find_mask(column, path.substr(0, slash), path.substr(slash + 1))) return mask;
  }
  return std::nullopt;
}

StoredMasks masks_of(const Table& table, HardPaths& hard_paths) {
  const Index rows = TableAccess(table).row_count();
  const std::vector<std::string> paths = hard_paths.of(table.object());
  StoredMasks masks;
  for (std::size_t i = 0; i < table.columns().size(); ++i) {
    const std::string& name = table.columns()[i].name;
    std::optional<Dataset> mask;
    for (const std::string& path : paths) {
      if (!mask) mask = find_mask(table.object(), path, name);
    }
    if (!mask && table.form() != Table::Form::records) {
      mask = find_mask_of_column(table.datasets()[i].object(), hard_paths);
    }
    if (!mask) continue;
    const Shape& shape = mask->header().extent.shape;
    if (shape.size() != 1 || shape[0] != ceil_div(rows, 8)) {
      fail(Cause::bad_argument,
           "{}: expected {} bytes of validity bits for the table's {} rows, found the shape {}",
           mask->where(), ceil_div(rows, 8), rows, to_text(shape));
    }
    masks.emplace(name, *std::move(mask));
  }
  return masks;
}

}  // namespace

TypePtr mask_type() {
  return make_number_type(NumberFormat::integer(NumberFormat::Kind::unsigned_integer, 1));
}

std::vector<StoredMasks> find_masks(Tables tables) {
  HardPaths hard_paths;
  std::vector<StoredMasks> masks;
  for (const auto& table : tables) masks.push_back(masks_of(*table, hard_paths));
  return masks;
}

RowMask::RowMask(const Dataset& stored, Interval rows) : first_bit_(rows.begin % 8) {
  const DatasetAccess now(stored);
  read_dense(*now, *mask_type(),
             space_of_rows(now->header().extent, {rows.begin / 8, ceil_div(rows.end, 8)}),
             {.threads = 1, .progress = {}}, bytes_);
}

}  // namespace slab
