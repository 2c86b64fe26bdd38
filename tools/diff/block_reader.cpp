#include "tools/diff/block_reader.hpp"

namespace h5slab::tools {

h5slab_batch BlockReader::read(const Space& space) {
  auto batch = defaults<h5slab_batch>();
  batch.count = space.selected_count();
  const Read how{.memory_type = &type_, .file_space = &space, .options = &options_};
  if (type_.info().has_variable_part != 0) {
    values_.reset();
    batch.values = values_.emplace(dataset_.read_values(how)).get();
    return batch;
  }
  batch.data_nbytes = batch.count * type_.nbytes();
  if (buffer_.size() < batch.data_nbytes) buffer_.resize(batch.data_nbytes);
  dataset_.read(buffer_.data(), buffer_.size(), how);
  batch.data = buffer_.data();
  return batch;
}

void BlockReader::in_parts(const Space& space, std::uint64_t nbytes,
                           const std::function<void(const Space&, const h5slab_batch&)>& visit) {
  if (type_.info().has_variable_part == 0) return visit(space, read(space));
  Batches batches =
      dataset_.batches(nbytes, {.memory_type = &type_, .file_space = &space, .options = &options_});
  while (const auto batch = batches.next()) {
    Space part = space.copy();
    if (batch->count < space.selected_count()) {
      part.select_points(space.points(batch->first, batch->count));
    }
    visit(part, *batch);
  }
}

}  // namespace h5slab::tools
