#include <algorithm>

#include "tools/common/output_type.hpp"
#include "tools/common/progress.hpp"
#include "tools/repack/copier.hpp"

namespace h5slab::tools {
namespace {

bool are_stored_alike(const Dataset& a, const Dataset& b) {
  const std::size_t count = a.info().filter_count;
  if (chunk_shape_of(a).empty() || chunk_shape_of(a) != chunk_shape_of(b) ||
      count != b.info().filter_count) {
    return false;
  }
  for (std::size_t i = 0; i < count; ++i) {
    const h5slab_filter_info x = a.filter(i);
    const h5slab_filter_info y = b.filter(i);
    if (x.id != y.id || !std::ranges::equal(std::span(x.parameters, x.parameter_count),
                                            std::span(y.parameters, y.parameter_count))) {
      return false;
    }
  }
  return true;
}

// This needs no plugin, and a lossy filter loses nothing more.
void copy_chunks(const Dataset& from, const Dataset& to) {
  const Footprint footprint(from);
  Progress progress(from.object().info().path, static_cast<double>(footprint.stored_nbytes));
  std::vector<char> stored;
  from.visit_chunks([&](const h5slab_chunk_info& chunk) {
    const Extents start(chunk.start, chunk.start + footprint.shape.size());
    stored.resize(chunk.nbytes);
    from.read_chunk(start, stored.data(), stored.size());
    to.write_chunk(start, chunk.skipped_filters, stored.data(), stored.size());
    progress.advance(chunk.nbytes);
  });
}

}  // namespace

void copy_elements(const Dataset& from, const Dataset& to, const RepackOptions& options,
                   const std::function<Values(const Values&)>& translate) {
  if (to.info().layout == H5SLAB_LAYOUT_VIRTUAL || to.info().external_count > 0) return;
  const Type type = from.type();
  const bool has_addresses = type.info().has_variable_part != 0 || holds_references(type);
  if (!has_addresses && are_stored_alike(from, to)) return copy_chunks(from, to);

  auto write_options = defaults<h5slab_write_options>();
  write_options.threads = options.input.read.threads;
  write_options.memory_nbytes = options.tile_sizes.most_nbytes;
  const Space whole = from.space();
  TileReader reader(from, type.copy(), options.input.read);
  Progress progress(from.object().info().path, static_cast<double>(whole.selected_count()));
  const auto write_part = [&](const Space& part, const h5slab_batch& batch) {
    if (!has_addresses) {
      return to.write(batch.data, batch.data_nbytes,
                      {.memory_type = &type, .file_space = &part, .options = &write_options});
    }
    const Values values =
        batch.values != nullptr
            ? Values::share(batch.values)
            : from.read_values(
                  {.memory_type = &type, .file_space = &part, .options = &options.input.read});
    to.write_values(translate(values), &part, &write_options);
  };
  // Whole chunks of the copy come first: otherwise one might be encoded more than once.
  Tiling(whole.shape(), chunk_shape_of(to), chunk_shape_of(from), type, options.tile_sizes)
      .for_each(whole, {&from}, [&](const Space& tile) {
        reader.in_parts(tile, options.tile_sizes.preferred_nbytes, write_part);
        progress.advance(tile.selected_count());
      });
}

}  // namespace h5slab::tools
