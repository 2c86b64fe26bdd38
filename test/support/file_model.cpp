#include "support/file_model.hpp"

#include <algorithm>

#include "support/random_selection.hpp"

namespace test {
namespace {

std::string child_of(const std::string& group, const std::string& name) {
  return (group == "/" ? group : group + "/") + name;
}

// Unwritten strings are empty or null, and stand for 0.
int number_in(std::string_view text) {
  return text.empty() ? 0 : std::stoi(std::string(text));
}

h5slab::Values as_strings(const std::vector<int>& numbers) {
  std::vector<std::string> texts(numbers.size());
  std::vector<const char*> pointers(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    texts[i] = std::to_string(numbers[i]) + std::string(numbers[i] % 20, ' ');
    pointers[i] = texts[i].c_str();
  }
  return h5slab::Values::from_strings(pointers);
}

std::vector<int> values_by_libhdf5(hid_t dataset, std::uint64_t count) {
  std::vector<int> values(count);
  const Id type(H5Dget_type(dataset));
  if (count == 0) return values;
  if (H5Tget_class(type) != H5T_STRING) {
    ok(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    return values;
  }
  std::vector<char*> texts(count);
  ok(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(texts.data())));
  for (std::size_t i = 0; i < count; ++i) {
    values[i] = number_in(texts[i] != nullptr ? texts[i] : "");
    H5free_memory(texts[i]);
  }
  return values;
}

void walk_by_libhdf5(hid_t file, const std::string& path, Contents& contents) {
  const Id object(H5Oopen(file, path.c_str(), H5P_DEFAULT));
  Node& node = contents[path];
  const auto note = [](hid_t owner, const char* name, const H5A_info_t*, void* names) {
    const Id attribute(H5Aopen(owner, name, H5P_DEFAULT));
    return H5Aread(attribute, H5T_NATIVE_INT,
                   &(*static_cast<std::map<std::string, int>*>(names))[name]);
  };
  ok(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &node.attributes));
  node.is_group = H5Iget_type(object) == H5I_GROUP;
  if (!node.is_group) {
    node.shape = peer::shape_of(object);
    node.values = values_by_libhdf5(object, peer::product(node.shape));
    return;
  }
  H5G_info_t info;
  ok(H5Gget_info(object, &info));
  for (hsize_t i = 0; i < info.nlinks; ++i) {
    std::array<char, 64> name{};
    ok(H5Lget_name_by_idx(object, ".", H5_INDEX_NAME, H5_ITER_INC, i, name.data(), name.size(),
                          H5P_DEFAULT));
    walk_by_libhdf5(file, child_of(path, name.data()), contents);
  }
}

void walk_by_us(const h5slab::File& file, const std::string& path, Contents& contents) {
  const h5slab::Object object = file.object(path);
  Node& node = contents[path];
  for (const h5slab::Entry& entry : object.attributes()) {
    node.attributes[entry.name] = object.attribute(entry.name).read<int>().at(0);
  }
  node.is_group = object.info().kind == H5SLAB_OBJECT_GROUP;
  if (node.is_group) {
    for (const h5slab::Entry& entry : object.links()) {
      walk_by_us(file, child_of(path, entry.name), contents);
    }
    return;
  }
  const h5slab::Dataset dataset(object);
  node.shape = dataset.space().shape();
  if (dataset.type().info().has_variable_part == 0) {
    node.values = dataset.read<int>();
    return;
  }
  const h5slab::Values strings = dataset.read_values();
  for (std::uint64_t i = 0; i < strings.size(); ++i) {
    node.values.push_back(number_in(strings.string(i)));
  }
}

// The row-major offsets of a space's selection, in its order.
std::vector<std::uint64_t> offsets_in(const Extents& shape, const Extents& points) {
  std::vector<std::uint64_t> offsets(points.size() / shape.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    std::uint64_t& offset = offsets[i / shape.size()];
    offset = offset * shape[i % shape.size()] + points[i];
  }
  return offsets;
}

std::vector<std::uint64_t> offsets_of_corner(const Extents& shape, const Extents& count) {
  if (peer::product(count) == 0) return {};
  h5slab::Space box(shape);
  return offsets_in(
      shape,
      box.select_hyperslab(Extents(shape.size()), {}, count).points(0, peer::product(count)));
}

}  // namespace

Contents contents_by_libhdf5(const std::string& path) {
  Contents contents;
  walk_by_libhdf5(peer::open_file(path), "/", contents);
  return contents;
}

Contents contents_by_us(const h5slab::File& file) {
  Contents contents;
  walk_by_us(file, "/", contents);
  return contents;
}

void require_contents(const Contents& found, const Contents& expected) {
  for (const auto& [path, node] : expected) {
    if (found.contains(path) && found.at(path) == node) continue;
    INFO(path);
    REQUIRE(found.contains(path));
    CHECK(found.at(path).shape == node.shape);
    CHECK(found.at(path).attributes == node.attributes);
    FAIL("the values differ from number "
         << std::ranges::mismatch(node.values, found.at(path).values).in1 - node.values.begin());
  }
  REQUIRE(found.size() == expected.size());
}

std::string FileModel::any_path(bool of_group) {
  std::vector<std::string> paths;
  for (const auto& [path, node] : now_.contents) {
    if (node.is_group == of_group) paths.push_back(path);
  }
  return paths.empty() ? "" : paths[random_.below(paths.size())];
}

std::string FileModel::new_path() {
  return child_of(any_path(true), "n" + std::to_string(++names_used_) + "_");
}

std::vector<int> FileModel::some_values(std::uint64_t count) {
  std::vector<int> values(count);
  const std::uint64_t spread = random_.skewed(120);
  for (int& value : values) value = static_cast<int>(random_.between(1, spread));
  return values;
}

void FileModel::change(const h5slab::File& file) {
  const std::string path = any_path(false);
  const std::uint64_t choice = random_.below(20);
  if (choice < 3 || path.empty()) return create_dataset(file.object());
  if (choice < 4) {
    const std::string group = new_path();
    file.object().create_group(group, random_.one_in(2));
    now_.contents[group] = {};
  } else if (choice < 6) {
    move_or_delete(file.object());
  } else if (choice < 8) {
    change_attribute(file);
  } else if (choice < 14 && now_.traits[path].can_grow) {
    choice < 11 ? resize(file.dataset(path), path) : append(file.dataset(path), path);
  } else {
    write(file.dataset(path), path);
  }
}

void FileModel::write_and_cancel(const h5slab::File& file) {
  const std::string path = any_path(false);
  if (path.empty()) return;
  std::uint64_t calls_left = random_.skewed(20);
  auto options = h5slab::defaults<h5slab_write_options>();
  options.progress_context = &calls_left;
  options.progress = [](std::uint64_t, std::uint64_t, void* left) {
    return (*static_cast<std::uint64_t*>(left))-- == 0 ? 1 : 0;
  };
  try {
    write(file.dataset(path), path, &options);
  } catch (const h5slab::Error& error) {
    if (error.status() != H5SLAB_ERROR_CANCELLED) throw;
  }
}

void FileModel::change_with_libhdf5(const std::string& path) {
  const Id file = peer::open_file(path, H5F_ACC_RDWR);
  for (std::uint64_t left = random_.skewed(30); left > 0; --left) {
    std::string name = any_path(false);
    if (!name.empty() && random_.one_in(4)) {
      ok(H5Ldelete(file, name.c_str(), H5P_DEFAULT));
      rename(name, "");
      continue;
    }
    if (name.empty() || now_.traits[name].holds_strings || !random_.one_in(3)) {
      name = new_path();
      const std::uint64_t count = random_.skewed(2000);
      peer::create_dataset(file, name, {.shape = {count}});
      now_.contents[name] = {false, {count}, std::vector<int>(count)};
    }
    std::vector<int>& values = now_.contents[name].values;
    if (values.empty()) continue;
    values = some_values(values.size());
    peer::write_all(Id(H5Dopen2(file, name.c_str(), H5P_DEFAULT)), values.data(), H5T_NATIVE_INT);
  }
  commit();
}

void FileModel::create_dataset(const h5slab::Object& root) {
  Traits traits{.can_grow = random_.one_in(2), .holds_strings = random_.one_in(6)};
  Extents shape(random_.between(1, 3));
  for (std::uint64_t& extent : shape) {
    extent = random_.skewed(shape.size() == 1 && !traits.holds_strings ? 20000 : 14);
  }
  Extents most = shape;
  h5slab::Storage storage{.track_order = random_.one_in(4)};
  if (traits.can_grow || random_.one_in(2)) {
    const std::uint64_t unlimited_axes = random_.between(1, shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      storage.chunk_shape.push_back(random_.between((shape[axis] + 19) / 20, shape[axis]));
      if (traits.can_grow) most[axis] = axis < unlimited_axes ? H5SLAB_UNLIMITED : shape[axis] + 3;
    }
    if (!traits.holds_strings && random_.one_in(2)) {
      storage.filters.push_back({H5SLAB_FILTER_SHUFFLE});
    }
    if (random_.one_in(2)) storage.filters.push_back({H5SLAB_FILTER_DEFLATE, {1}});
    if (!traits.holds_strings && random_.one_in(4)) {
      storage.filters.push_back({H5SLAB_FILTER_FLETCHER32});
    }
  } else if (peer::product(shape) < 1000 && random_.one_in(3)) {
    storage.layout = H5SLAB_LAYOUT_COMPACT;
  }
  h5slab::Type type(
      random_.one_of({H5SLAB_INT8, H5SLAB_UINT16, H5SLAB_INT32, H5SLAB_INT64, H5SLAB_FLOAT64}));
  if (traits.holds_strings) {
    type = h5slab::Type::string();
  } else if (type.info().type_class == H5SLAB_CLASS_INTEGER && random_.one_in(2)) {
    storage.fill_value.resize(type.nbytes());
    traits.fill = storage.fill_value[0] = 121;
  } else if (random_.one_in(2)) {
    type = type.with_byte_order(H5SLAB_BIG_ENDIAN);
  }
  const std::string path = new_path();
  root.create_dataset(path, type, h5slab::Space(shape, most), storage);
  now_.contents[path] = {false, shape, std::vector(peer::product(shape), traits.fill)};
  now_.traits[path] = traits;
}

void FileModel::write(const h5slab::Dataset& dataset, const std::string& path,
                      const h5slab_write_options* options) {
  Node& node = now_.contents[path];
  if (node.values.empty()) return;
  const TwinSpace space = random_selection(random_, node.shape);
  const std::vector<int> values = some_values(space.count());
  if (now_.traits[path].holds_strings) {
    dataset.write_values(as_strings(values), &space.ours);
  } else {
    const h5slab::Type type = h5slab::Type::of<int>();
    dataset.write(values.data(), values.size() * sizeof(int),
                  {.memory_type = &type, .file_space = &space.ours, .options = options});
  }
  const auto offsets = peer::selected_offsets(space.theirs);
  for (std::size_t i = 0; i < values.size(); ++i) node.values[offsets[i]] = values[i];
}

void FileModel::reshape(const std::string& path, const Extents& shape) {
  Node& node = now_.contents[path];
  Extents kept = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    kept[axis] = std::min(shape[axis], node.shape[axis]);
  }
  const auto from = offsets_of_corner(node.shape, kept);
  const auto to = offsets_of_corner(shape, kept);
  std::vector values(peer::product(shape), now_.traits[path].fill);
  for (std::size_t i = 0; i < from.size(); ++i) values[to[i]] = node.values[from[i]];
  node.shape = shape;
  node.values = values;
}

void FileModel::resize(const h5slab::Dataset& dataset, const std::string& path) {
  const h5slab_space_info info = dataset.space().info();
  Extents shape = now_.contents[path].shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (random_.one_in(3)) continue;
    shape[axis] = std::min(random_.below(shape[axis] * 3 / 2 + 4), info.max_shape[axis]);
  }
  dataset.resize(shape);
  reshape(path, shape);
}

void FileModel::append(const h5slab::Dataset& dataset, const std::string& path) {
  Node& node = now_.contents[path];
  Extents added = node.shape;
  Extents shape = node.shape;
  shape[0] += added[0] = random_.skewed(8);
  const std::vector<int> values = some_values(peer::product(added));
  const h5slab::Type type = h5slab::Type::of<int>();
  if (now_.traits[path].holds_strings) {
    dataset.append_values(0, added[0], as_strings(values));
  } else {
    dataset.append(0, added[0], values.data(), values.size() * sizeof(int), &type);
  }
  node.shape = shape;
  node.values.insert(node.values.end(), values.begin(), values.end());
}

void FileModel::move_or_delete(const h5slab::Object& root) {
  const std::string path = any_path(random_.one_in(4));
  const std::string target = random_.one_in(2) ? new_path() : "";
  if (path == "/" || target.starts_with(path)) return;
  target.empty() ? root.delete_link(path) : root.move_link(path, target);
  rename(path, target);
}

// An empty target deletes. Names end in an underscore, so a path is a prefix only of those below
// it.
void FileModel::rename(const std::string& path, const std::string& target) {
  State next{.contents = {}};
  for (const auto& [old, node] : now_.contents) {
    if (old.starts_with(path) && target.empty()) continue;
    const std::string name = old.starts_with(path) ? target + old.substr(path.size()) : old;
    next.contents[name] = node;
    next.traits[name] = now_.traits[old];
  }
  now_ = next;
}

void FileModel::change_attribute(const h5slab::File& file) {
  const std::string path = any_path(random_.one_in(2));
  auto& attributes = now_.contents[path].attributes;
  for (std::uint64_t left = random_.skewed(12); left > 0; --left) {
    const std::string name = "a" + std::to_string(random_.below(14));
    if (attributes.contains(name) && random_.one_in(2)) {
      file.object(path).delete_attribute(name);
      attributes.erase(name);
    } else {
      const int value = some_values(1)[0];
      file.object(path).write_attribute(name, value);
      attributes[name] = value;
    }
  }
}

}  // namespace test
