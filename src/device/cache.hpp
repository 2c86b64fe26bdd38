// The device chunk cache keeps decoded tiles in GPU memory, under a byte budget, so that a later
// read of them needs neither the file nor the link. Any thread may use it, and it is empty again in
// a forked child.
//
// The tiles that one read finds missing are loaded together, by an ordinary read, into one
// allocation. Allocations are evicted whole, the least recently used first. A reader holds a lease
// on each allocation that it uses, which keeps that from being evicted.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/bytes.hpp"
#include "base/function_ref.hpp"
#include "base/per_process.hpp"
#include "select/shape.hpp"

namespace slab {

class File;

class DeviceCache {
  struct Allocation;

 public:
  struct Key {
    // This comes from dataset_id_for().
    std::uint64_t dataset_id;
    Index chunk;  // Chunks are numbered in row-major order.
    Index first;  // The tile starts at this element of the chunk.

    bool operator==(const Key&) const = default;
  };

  struct Tile {
    Key key;
    std::size_t offset;  // The tile starts at this byte of its allocation.
  };

  // An allocation is neither evicted nor freed while a lease on it exists.
  using Leases = std::vector<std::shared_ptr<const Allocation>>;

  explicit DeviceCache(std::size_t budget_nbytes) : budget_nbytes_(budget_nbytes) {}

  [[nodiscard]] std::size_t budget_nbytes() const { return budget_nbytes_; }

  // Returns the number that stands for one dataset on one GPU. The shape is part of that, since it
  // decides how chunks are numbered.
  [[nodiscard]] std::uint64_t dataset_id_for(int device, std::uint64_t address,
                                             Coordinates shape) const;

  // Sets `found` to the tiles' addresses, with null for those that are missing, and adds leases on
  // the others.
  void find(std::span<const Key> keys, std::vector<const Byte*>& found, Leases& leases) const;

  // Makes room for `nbytes`, and calls `load`, with no lock held, to allocate and fill them.
  // Returns their address, and adds a lease on them. Returns null if too much is leased to make
  // room, or if `load` does. After that, or an exception from `load`, none of the tiles has been
  // added.
  const Byte* add(std::vector<Tile> tiles, std::size_t nbytes,
                  FunctionRef<std::shared_ptr<Byte>()> load, Leases& leases) const;

  // Forgets all tiles. Memory that is leased stays valid until its leases end.
  void clear() const;

 private:
  using Allocations = std::list<std::shared_ptr<Allocation>>;

  struct Allocation {
    std::vector<Tile> tiles;
    std::size_t nbytes;
    std::shared_ptr<Byte> memory{};
  };

  struct Place {
    Allocations::iterator allocation;
    const Byte* data;
  };

  struct Hash {
    std::size_t operator()(const Key& key) const noexcept {
      return key.chunk + (key.dataset_id << 40) + 3 * static_cast<std::uint64_t>(key.first);
    }
  };

  struct State {
    std::mutex mutex;
    std::map<std::tuple<int, std::uint64_t, std::vector<Index>>, std::uint64_t> dataset_ids;
    // IDs are never reused, so a read that outlasts clear() adds no stale tile.
    std::uint64_t next_dataset_id = 0;
    Allocations allocations;  // The most recently used comes first.
    std::unordered_map<Key, Place, Hash> places;
    std::size_t used_nbytes = 0;  // Allocations that are being loaded count too.
  };

  [[nodiscard]] bool reserve(std::size_t nbytes) const;

  std::size_t budget_nbytes_;
  PerProcess<State> state_;
};

// Returns the cache of the file's snapshot, which holds nothing from before the latest write.
const DeviceCache& device_cache_of(const File& file);

}  // namespace slab
