#include "tools/check/inspection.hpp"

#include <algorithm>

#include "tools/common/catalog.hpp"
#include "tools/common/column.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr std::uint64_t kPartNbytes = 16 << 20;

std::uint64_t count_dangling(const Object& origin, const Column& column, Column::Place at) {
  bool is_dangling = false;
  const h5slab_type_class type_class = column.info().type_class;
  if (type_class == H5SLAB_CLASS_REFERENCE) {
    try_to_follow(origin, column.type(), column.bytes(at), &is_dangling);
  }
  std::uint64_t count = is_dangling ? 1 : 0;
  if (type_class == H5SLAB_CLASS_COMPOUND) {
    for (std::size_t i = 0; i < column.children().size(); ++i) {
      count += count_dangling(origin, column.children()[i], column.field(at, i));
    }
  } else if (!column.children().empty()) {
    const Column::Items items = column.items(at);
    for (std::uint64_t i = 0; i < items.count; ++i) {
      count += count_dangling(origin, column.children()[0], items[i]);
    }
  }
  return count;
}

// Whatever else is amiss with another file is not this one's damage.
bool dangles(const Object& group, const std::string& name) try {
  return !open_unless_dangling(group, name);
} catch (const Error&) {
  return false;
}

}  // namespace

Totals Inspection::run(const std::string& path) {
  file_name_ = path;
  attempt("", [&] {
    const File file = options_.input.open(path);
    if (file.info().is_live == 0) stated_nbytes_ = file.info().stated_nbytes;
    attempt("", [&] {
      file.visit_structures([&](const h5slab_structure_info& structure) {
        ++totals_.structures;
        claim(structure.offset, structure.nbytes);
      });
    });
    Walk{[&](const Visit& visit) { inspect(visit); },
         [&](const std::string& where, const Error& error) {
           // A link that is listed must be found by its name.
           report(where, error.status() == H5SLAB_ERROR_NOT_FOUND
                             ? Error(H5SLAB_ERROR_CORRUPT, error.what())
                             : error);
         }}
        .run(file.object());
  });
  find_overlaps();
  return totals_;
}

bool Inspection::attempt(const std::string& path, const std::function<void()>& step,
                         const std::optional<Extents>& chunk) try {
  step();
  return true;
} catch (const Error& error) {
  report(path, error, chunk);
  return false;
}

// Several steps may run into the same damage.
void Inspection::report(const std::string& path, const Error& error,
                        const std::optional<Extents>& chunk) {
  const bool is_damage =
      error.status() == H5SLAB_ERROR_CORRUPT || error.status() == H5SLAB_ERROR_TRUNCATED;
  if (!reported_.insert(error.what()).second) return;
  found_(
      {is_damage ? Finding::Kind::damaged : Finding::Kind::unchecked, path, error.what(), chunk});
}

void Inspection::report(Finding::Kind kind, const std::string& path, const std::string& text) {
  const std::string message =
      fmt::format("file {}, object {}: {}", quote(file_name_), quote(path), text);
  if (reported_.insert(message).second) found_({kind, path, message});
}

// Neighbours are joined, so that the list stays short for a dataset that was written in order.
void Inspection::claim(std::uint64_t offset, std::uint64_t nbytes) {
  const std::size_t owner = owners_.size() - 1;
  if (!claims_.empty() && claims_.back().owner == owner &&
      claims_.back().offset + claims_.back().nbytes == offset) {
    claims_.back().nbytes += nbytes;
  } else if (nbytes > 0) {
    claims_.push_back({offset, nbytes, owner});
  }
}

void Inspection::inspect(const Visit& visit) {
  const std::string& path = visit.path;
  reported_.clear();
  if (visit.object == nullptr) {
    if (visit.link.link_kind != H5SLAB_LINK_USER_DEFINED &&
        dangles(*visit.parent, visit.link.name)) {
      report(Finding::Kind::note, path,
             fmt::format("the link to {} leads nowhere", quote(visit.link.target_path)));
    }
    return;
  }
  if (visit.parent != nullptr && ++links_seen_[visit.info.address] == visit.info.link_count + 1) {
    report(Finding::Kind::damaged, path,
           fmt::format("it has more hard links than the {} that it counts", visit.info.link_count));
  }
  if (!visit.is_new()) return;
  const Object& object = *visit.object;
  ++totals_.objects;
  owners_.push_back(path);
  attempt(path, [&] {
    object.visit_structures([&](const h5slab_structure_info& structure) {
      ++totals_.structures;
      claim(structure.offset, structure.nbytes);
    });
  });
  attempt(path, [&] {
    for (const Entry& entry : object.attributes()) {
      ++totals_.attributes;
      attempt(path, [&] {
        const Attribute attribute = object.attribute(entry.name);
        const Type type = attribute.type();
        const Values values = attribute.read_values(&type);
        inspect_references(object, path, type,
                           {.struct_size = 0,
                            .first = 0,
                            .count = values.size(),
                            .data = nullptr,
                            .data_nbytes = 0,
                            .values = values.get()});
      });
    }
  });
  if (visit.info.kind == H5SLAB_OBJECT_TYPE) std::ignore = object.type();
  if (visit.info.kind == H5SLAB_OBJECT_DATASET) inspect_dataset(Dataset(object), path);
}

void Inspection::inspect_references(const Object& origin, const std::string& path, const Type& type,
                                    const h5slab_batch& batch) {
  if (!holds_references(type)) return;
  const Column column = Column::of_batch(type, batch);
  for (std::uint64_t i = 0; i < batch.count; ++i) {
    if (count_dangling(origin, column, column.element(i)) > 0) {
      return report(Finding::Kind::note, path, "a reference leads nowhere");
    }
  }
}

void Inspection::inspect_dataset(const Dataset& dataset, const std::string& path) {
  if (dataset.info().layout == H5SLAB_LAYOUT_VIRTUAL) {  // Its data belongs to its sources.
    std::ignore = dataset.mappings();
    return;
  }
  dataset.visit_chunks([&](const h5slab_chunk_info& chunk) {
    ++totals_.chunks;
    claim(chunk.offset, chunk.nbytes);
  });
  if (options_.skips_data) return;
  const Space whole = dataset.space();
  TileReader reader(dataset, dataset.type(), options_.input.read);
  const Tiling tiling(whole.shape(), chunk_shape_of(dataset), {}, reader.type());
  const Footprint storage(dataset);
  Progress progress(path, static_cast<double>(storage.written_nbytes));
  try {
    tiling.for_each(whole, {&dataset}, [&](const Space& tile) {
      reader.in_parts(tile, kPartNbytes, [&](const Space& /*part*/, const h5slab_batch& batch) {
        inspect_references(dataset.object(), path, reader.type(), batch);
        totals_.data_nbytes += batch.count * storage.element_nbytes;
        progress.advance(batch.count * storage.element_nbytes);
      });
    });
  } catch (const Error& error) {
    if (error.status() != H5SLAB_ERROR_CORRUPT || storage.chunk_shape.empty()) throw;
    inspect_chunks(dataset, path, reader);
    if (reported_.empty()) throw;
  }
}

// One at a time, which is slower, and finds every one that is damaged.
void Inspection::inspect_chunks(const Dataset& dataset, const std::string& path,
                                TileReader& reader) {
  const Footprint storage(dataset);
  Space space = dataset.space();
  Progress progress(path, static_cast<double>(storage.written_chunk_count));
  dataset.visit_chunks([&](const h5slab_chunk_info& chunk) {
    const Extents start(chunk.start, chunk.start + storage.shape.size());
    Extents count = storage.chunk_shape;
    for (std::size_t axis = 0; axis < count.size(); ++axis) {
      count[axis] = std::min(count[axis], storage.shape[axis] - start[axis]);
    }
    attempt(
        path,
        [&] {
          reader.in_parts(space.select_hyperslab(start, {}, count), kPartNbytes,
                          [](const Space&, const h5slab_batch&) {});
        },
        start);
    progress.advance(1);
  });
}

void Inspection::find_overlaps() {
  std::ranges::sort(claims_, {}, &Claim::offset);
  std::set<std::pair<std::size_t, std::size_t>> pairs;
  const Claim* furthest = nullptr;
  for (const Claim& next : claims_) {
    const std::uint64_t end = furthest != nullptr ? furthest->offset + furthest->nbytes : 0;
    if (next.offset < end && pairs.emplace(furthest->owner, next.owner).second) {
      const std::string other =
          furthest->owner > 0 ? quote(owners_[furthest->owner]) : "the file's own structures";
      report(Finding::Kind::damaged, owners_[next.owner],
             fmt::format("its bytes at offset {} are claimed by {} too", next.offset, other));
    }
    if (next.offset + next.nbytes > end) furthest = &next;
  }
  if (furthest != nullptr && stated_nbytes_ &&
      furthest->offset + furthest->nbytes > *stated_nbytes_) {
    report(Finding::Kind::damaged, owners_[furthest->owner],
           fmt::format("it reaches past {}, where the superblock says that the file ends",
                       *stated_nbytes_));
  }
}

}  // namespace h5slab::tools
