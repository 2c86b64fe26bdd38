#include "file/virtual_layout.hpp"

#include <algorithm>
#include <map>

#include "file/other_files.hpp"
#include "select/mapping/boxes.hpp"

namespace slab {
namespace {

using Kind = StoredSelection::Kind;

// The axis on which a regular hyperslab is unlimited. Its coordinates are called layers.
struct UnlimitedAxis {
  UnlimitedAxis(const StoredSelection& selection, std::size_t its_number)
      : number(its_number),
        start(selection.numbers()[4 * number]),
        stride(selection.numbers()[4 * number + 1]),
        block(selection.numbers()[4 * number + 3]) {
    if (block == Extent::kUnlimited) stride = block;
    if (block == 0 || stride < block) fail(Cause::corrupt, "its unlimited blocks overlap");
  }

  [[nodiscard]] std::uint64_t count_layers_below(std::uint64_t extent) const {
    const std::uint64_t room = extent - std::min(extent, start);
    return room / stride * block + std::min(room % stride, block);
  }

  // Returns the least extent that holds so many layers.
  [[nodiscard]] std::uint64_t extent_for(std::uint64_t layers) const {
    if (layers == 0) return 0;
    const std::uint64_t last = layers - 1;
    const std::uint64_t within = checked_add(start, last % block + 1, Cause::limit, "the extent");
    return checked_add(checked_multiply(last / block, stride, Cause::limit, "the extent"), within,
                       Cause::limit, "the extent");
  }

  std::size_t number;
  std::uint64_t start;
  std::uint64_t stride;
  std::uint64_t block;
};

Selection selection_within(const StoredSelection& stored, std::span<const std::uint64_t> shape) {
  if (stored.kind() == Kind::points) fail(Cause::unsupported, "it selects single points");
  Space space(Extent::fixed(shape));
  stored.apply_to(space);
  return simplified(space.selection());
}

// Nested sources may be reached in many ways, so their shapes are found only once.
using KnownShapes = std::map<std::pair<FileId, Address>, std::vector<Index>>;

class LayoutResolver {
 public:
  LayoutResolver(const Object& dataset, const DatasetHeader& header, KnownShapes& known, int depth)
      : dataset_(dataset), header_(header), known_(known), depth_(depth) {
    if (depth > kMaxVirtualDepth) fail_too_deeply_nested();
  }

  VirtualLayout resolve() && {
    const std::vector<VirtualMapping> stored =
        read_virtual_mappings(dataset_.file->container(), header_.layout);
    std::vector<std::uint64_t> layers(stored.size());
    const auto for_each_mapping = [&](const auto& action) {
      for (std::size_t i = 0; i < stored.size(); ++i) {
        in_context([&] { return fmt::format("mapping {}", i); }, [&] { action(i); });
      }
    };
    for_each_mapping([&](std::size_t i) { layers[i] = measure(stored[i]); });
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      if (is_unlimited_[axis] && header_.extent.has_unlimited_axis()) shape_[axis] = reach_[axis];
    }
    layout_.shape = checked_shape(shape_);
    if (header_.extent.is_null) return std::move(layout_);
    for_each_mapping([&](std::size_t i) { add_mappings(stored[i], layers[i]); });
    return std::move(layout_);
  }

 private:
  // Notes how far the mapping reaches. If it is unlimited, returns how many layers it has now.
  std::uint64_t measure(const VirtualMapping& mapping) {
    const StoredSelection& selection = mapping.in_virtual;
    if (selection.kind() == Kind::none || selection.kind() == Kind::all) return 0;
    if (selection.rank() != shape_.size()) {
      fail(Cause::corrupt, "it has rank {}, and the dataset {}", selection.rank(), shape_.size());
    }
    std::vector<std::uint64_t> bounds = selection.bounds();
    std::uint64_t layers = 0;
    if (const auto number = selection.unlimited_axis()) {
      const UnlimitedAxis axis(selection, *number);
      const std::uint64_t most =
          header_.extent.has_unlimited_axis() ? header_.extent.max_shape[*number] : shape_[*number];
      layers = std::min(count_layers(mapping, axis), axis.count_layers_below(most));
      bounds[*number] = axis.extent_for(layers);
      is_unlimited_[*number] = true;
    }
    std::ranges::transform(reach_, bounds, reach_.begin(), std::ranges::max);
    return layers;
  }

  std::uint64_t count_layers(const VirtualMapping& mapping, const UnlimitedAxis& in_virtual) {
    if (const auto number = mapping.in_source.unlimited_axis()) {
      const std::optional<std::vector<Index>> shape = shape_of(mapping.source.of_block(0));
      if (!shape) return 0;
      if (shape->size() != mapping.in_source.rank()) {
        fail(Cause::corrupt, "it has rank {}, and its source {} has rank {}",
             mapping.in_source.rank(), quote(without_secrets(mapping.source.file)), shape->size());
      }
      return UnlimitedAxis(mapping.in_source, *number).count_layers_below((*shape)[*number]);
    }
    if (!mapping.source.is_numbered() || in_virtual.block == Extent::kUnlimited) {
      fail(Cause::corrupt, "it is unlimited, and its source is neither unlimited nor numbered");
    }
    const std::uint64_t blocks = count_numbered_sources(dataset_, mapping.source);
    return checked_multiply(blocks, in_virtual.block, Cause::limit, "the extent");
  }

  std::optional<std::vector<Index>> shape_of(const VirtualSource& source) {
    const std::optional<Object> object = find_source(dataset_, source);
    if (!object) return std::nullopt;
    const std::pair key(object->file->container().source().id(), object->address);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const Shape shape = in_context(
        [&] { return "source " + object->name_in_messages(); },
        [&] {
          const DatasetHeader header(object->header());
          return header.is_virtual()
                     ? LayoutResolver(*object, header, known_, depth_ + 1).resolve().shape
                     : header.extent.shape;
        });
    return known_[key] = {shape.begin(), shape.end()};
  }

  void add_mappings(const VirtualMapping& mapping, std::uint64_t layers) {
    const StoredSelection& selection = mapping.in_virtual;
    std::vector<std::uint64_t> source_bounds = mapping.in_source.bounds();
    const auto number = selection.unlimited_axis();
    const auto source_number = mapping.in_source.unlimited_axis();
    if (!number) {
      if (source_number) fail(Cause::corrupt, "it is limited, and its source is not");
      return add(mapping, 0, selection_within(selection, shape_), source_bounds);
    }
    const UnlimitedAxis axis(selection, *number);
    if (layers == 0) return;
    if (source_number) {
      std::vector<std::uint64_t> clipped = shape_;
      clipped[*number] = axis.extent_for(layers);
      source_bounds[*source_number] =
          UnlimitedAxis(mapping.in_source, *source_number).extent_for(layers);
      return add(mapping, 0, selection_within(selection, clipped), source_bounds);
    }
    std::vector<std::uint64_t> numbers = selection.numbers();
    for (std::uint64_t block = 0; block < layers / axis.block; ++block) {
      numbers[4 * *number] = axis.start + block * axis.stride;
      numbers[4 * *number + 2] = 1;
      const StoredSelection one_block(Kind::regular, selection.rank(), numbers);
      add(mapping, block, selection_within(one_block, shape_), source_bounds);
    }
  }

  void add(const VirtualMapping& stored, std::uint64_t block, Selection in_virtual,
           std::span<const std::uint64_t> source_bounds) {
    const Index count = size_of(in_virtual);
    if (count == 0) return;
    std::optional<Selection> in_source;
    if (stored.in_source.kind() != Kind::all) {
      in_source = selection_within(stored.in_source, source_bounds);
      if (size_of(*in_source) != count) {
        fail(Cause::corrupt, "it selects {} elements, and {} of its source", count,
             size_of(*in_source));
      }
    }
    const auto [entry, is_new] =
        source_numbers_.try_emplace(stored.source.of_block(block), layout_.sources.size());
    if (is_new) layout_.sources.push_back(entry->first);
    layout_.mappings.push_back({entry->second,
                                std::move(in_virtual),
                                std::move(in_source),
                                {source_bounds.begin(), source_bounds.end()}});
  }

  const Object& dataset_;
  const DatasetHeader& header_;
  KnownShapes& known_;
  int depth_;
  std::vector<std::uint64_t> shape_{header_.extent.shape.begin(), header_.extent.shape.end()};
  std::vector<std::uint64_t> reach_ = std::vector<std::uint64_t>(shape_.size());
  std::vector<bool> is_unlimited_ = std::vector<bool>(shape_.size());
  std::map<VirtualSource, std::size_t> source_numbers_;
  VirtualLayout layout_;
};

}  // namespace

void fail_too_deeply_nested() {
  fail(Cause::limit, "virtual datasets draw on one another in a cycle, or more than {} deep",
       kMaxVirtualDepth);
}

VirtualLayout resolve_layout(const Object& dataset, const DatasetHeader& header) {
  KnownShapes known;
  return LayoutResolver(dataset, header, known, 0).resolve();
}

Object open_source(const Object& dataset, const VirtualSource& source) {
  return dataset
      .root_of(source.file == "." ? dataset.file
                                  : open_linked_file(*dataset.file, source.file, "HDF5_VDS_PREFIX"))
      .open(source.dataset);
}

std::optional<Object> find_source(const Object& dataset, const VirtualSource& source) try {
  Object found = open_source(dataset, source);
  std::ignore = found.header(ObjectKind::dataset);
  return found;
} catch (const Error& error) {
  if (!is_missing(error)) throw;
  return std::nullopt;
}

// A file that is not at its own path is looked for by its base name, which may hold no number.
std::uint64_t count_numbered_sources(const Object& dataset, const VirtualSource& pattern) {
  std::pair<std::string, std::string> previous;
  for (std::uint64_t block = 0;; ++block) {
    const VirtualSource source = pattern.of_block(block);
    const std::optional<Object> found = find_source(dataset, source);
    if (!found) return block;
    const std::filesystem::path own = source.file;
    const std::pair names(own.filename().string(), source.dataset);
    std::error_code ignored;
    if (std::exchange(previous, names) == names && own.is_absolute() && !exists(own, ignored)) {
      fail(Cause::corrupt, "there is no file {}, and every number would lead to {} in its place",
           quote(without_secrets(source.file)), quote(found->file->path()));
    }
  }
}

}  // namespace slab
