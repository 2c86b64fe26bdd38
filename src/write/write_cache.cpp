// A writer's dataset states and dirty chunks.

#include <numeric>
#include <tuple>

#include "base/parallel.hpp"
#include "write/chunk_encoding.hpp"
#include "write/writer.hpp"

namespace slab {
namespace {

constexpr std::size_t kMaxIdleStates = 1024;

bool is_idle(const std::pair<const Address, DatasetState>& entry) {
  return entry.second.is_idle();
}

// libhdf5 takes a chunk's elements that lie within the dataset, and filters them itself.
void store_through_libhdf5(Editor& editor, const DatasetHeader& header, Coordinates first,
                           Bytes elements) {
  const Shape steps = row_major_steps(header.chunk_shape);
  const Index size = header.type->size;
  Product box;
  Shape inside;
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    inside.push_back(std::min(header.chunk_shape[axis], header.extent.shape[axis] - first[axis]));
    box.axes.emplace_back(Slice::range(first[axis], inside.back()));
  }
  const Index count = element_count(inside);
  const Index row = inside.empty() ? 1 : inside.back();
  Buffer packed(count * size);
  for (Index done = 0; done < count; done += row) {
    const Shape place = coordinates_at(done, inside);
    const Index offset = std::inner_product(place.begin(), place.end(), steps.begin(), Index{0});
    std::ranges::copy(elements.subspan(offset * size, row * size), packed.data() + done * size);
  }
  editor.write_elements(header.address, header.extent, box, {*header.type, packed.data(), count},
                        false);
}

}  // namespace

bool is_stored_by_us(const DatasetHeader& header) {
  return header.layout.layout_class == LayoutClass::chunked && can_encode(header.pipeline) &&
         !header.layout.edge_chunks_unfiltered;
}

bool may_outgrow_its_index(const DatasetHeader& header) {
  if (header.layout.index != IndexKind::extensible_array) return false;
  std::uint64_t slots = 1;
  for (std::size_t axis = 0; axis < header.chunk_shape.size(); ++axis) {
    const std::uint64_t most = header.extent.max_shape[axis];
    const std::uint64_t length = most == Extent::kUnlimited ? header.extent.shape[axis] : most;
    slots = saturating_multiply(slots, ceil_div<std::uint64_t>(length, header.chunk_shape[axis]));
  }
  return slots > UINT32_MAX;
}

void write_over(Editor& editor, Address dataset, Coordinates first, Bytes encoded,
                std::uint32_t skipped_filters, bool may_keep_mask) {
  if (may_keep_mask) editor.write_chunk(dataset, first, std::vector<Byte>(encoded.size() + 1), 0);
  editor.write_chunk(dataset, first, encoded, skipped_filters);
}

DatasetState& Writer::state(const Object& dataset) {
  const auto found = states_.find(dataset.address);
  return found != states_.end() ? found->second : fresh_state(dataset);
}

DatasetState& Writer::fresh_state(const Object& dataset) {
  dataset.file->follow_writer();
  auto found = states_.find(dataset.address);
  if (found != states_.end() && found->second.parsed_at == edit_count_) return found->second;
  DatasetHeader header(dataset.header(ObjectKind::dataset));
  if (found == states_.end()) {
    found = states_
                .emplace(dataset.address,
                         DatasetState{std::make_shared<DatasetHeader>(std::move(header))})
                .first;
  } else {
    found->second.header->layout = std::move(header.layout);  // Only resize() changes the rest.
  }
  found->second.parsed_at = edit_count_;
  return found->second;
}

void Writer::push_shape(Editor& editor, DatasetState& state) {
  if (!state.has_grown) return;
  editor.resize(state.header->address, state.header->extent.shape);
  state.has_grown = false;
  if (savepoint_) savepoint_->pushed_shapes.push_back(&state);
}

void Writer::store(DatasetState& state, Coordinates chunk, const ChunkLocation& old, Bytes elements,
                   CodecScratch& scratch) {
  const DatasetHeader& header = *state.header;
  Shape first(chunk);
  for (std::size_t axis = 0; axis < chunk.size(); ++axis) first[axis] *= header.chunk_shape[axis];
  const std::optional<EncodedChunk> encoded = encode_for_storing(header, elements, scratch);
  edit([&](Editor& editor) {
    push_shape(editor, state);
    if (!encoded) return store_through_libhdf5(editor, header, first, elements);
    write_over(
        editor, header.address, first, encoded->bytes, encoded->skipped_filters,
        old.skipped_filters != encoded->skipped_filters && old.nbytes == encoded->bytes.size());
  });
}

void Writer::add_dirty(DatasetState& state, Coordinates chunk, DirtyChunk dirty) {
  const std::uint64_t charge = charge_for(dirty.elements.size());
  state.dirty.emplace(std::vector(chunk.begin(), chunk.end()), std::move(dirty));
  dirty_nbytes_ += charge;
}

void Writer::add_victims(DatasetState& state, std::vector<Victim>& victims) {
  for (auto chunk = state.dirty.begin(); chunk != state.dirty.end(); ++chunk) {
    victims.push_back({&state, chunk});
  }
}

void Writer::evict(const std::vector<Victim>& victims, int threads) {
  if (victims.empty()) return;
  std::uint64_t nbytes = 0;
  for (const Victim& victim : victims) nbytes += victim.chunk->second.elements.size();
  const auto store_victim = [&](std::size_t i, CodecScratch& scratch) {
    const auto& [chunk, dirty] = *victims[i].chunk;
    store(*victims[i].state, chunk, dirty.old, dirty.elements.bytes(), scratch);
  };
  undoably([&] {
    for_each_task<CodecScratch>(victims.size(), threads_for(nbytes, victims.size(), threads),
                                store_victim);
  });
  for (const Victim& victim : victims) {
    dirty_nbytes_ -= charge_for(victim.chunk->second.elements.size());
    victim.state->dirty.erase(victim.chunk);
  }
}

void Writer::forget_chunks_used_after(std::uint64_t use) {
  for (auto& [address, state] : states_) {
    std::erase_if(state.dirty, [&](const auto& entry) {
      const bool is_later = entry.second.last_use > use;
      if (is_later) dirty_nbytes_ -= charge_for(entry.second.elements.size());
      return is_later;
    });
  }
}

// It frees a quarter of the cache at least, so that there are chunks enough for every core.
void Writer::make_room(std::uint64_t nbytes, int threads) {
  if (dirty_nbytes_ + nbytes <= cache_nbytes_) return;
  std::vector<Victim> victims;
  for (auto& [address, state] : states_) add_victims(state, victims);
  std::erase_if(victims,
                [&](const Victim& victim) { return victim.chunk->second.last_use == use_count_; });
  std::ranges::sort(victims, {}, [](const Victim& victim) {
    return std::tie(victim.chunk->second.last_use, victim.chunk->first);
  });
  const std::uint64_t wanted = std::max(dirty_nbytes_ + nbytes - cache_nbytes_, cache_nbytes_ / 4);
  std::size_t count = 0;
  for (std::uint64_t freed = 0; count < victims.size() && freed < wanted; ++count) {
    freed += charge_for(victims[count].chunk->second.elements.size());
  }
  victims.resize(count);
  evict(victims, threads);
}

void Writer::store_dirty(DatasetState& state, int threads) {
  std::vector<Victim> victims;
  add_victims(state, victims);
  evict(victims, threads);
  if (state.has_grown) edit_undoably([&](Editor& editor) { push_shape(editor, state); });
}

void Writer::store_all() {
  std::vector<Victim> victims;
  for (auto& [address, state] : states_) add_victims(state, victims);
  evict(victims, 0);
  if (std::ranges::all_of(states_, is_idle)) return;
  edit_undoably([&](Editor& editor) {
    for (auto& [address, state] : states_) push_shape(editor, state);
  });
}

void Writer::store_all_for_reading() {
  if (std::ranges::all_of(states_, is_idle)) return;
  if (depth > 1) fail(Cause::bad_argument, "a callback cannot do this to the file of its own call");
  store_all();
}

void Writer::forget_idle_states() {
  if (states_.size() < next_sweep_) return;
  std::erase_if(states_, is_idle);
  next_sweep_ = 2 * states_.size() + kMaxIdleStates;
}

}  // namespace slab
