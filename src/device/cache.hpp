// Decoded tiles in device memory, under a byte budget. Safe for many threads, and empty again in a
// forked child.
//
// The tiles that one read finds missing are loaded together, into one allocation: an allocation. So
// loading is an ordinary read, and allocations are what is evicted, the least recently used first.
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

class DeviceCache {
  struct Allocation;

 public:
  struct Key {
    std::uint64_t dataset_id;
    Index chunk;  // Its number in row-major order.
    Index first;  // The tile's first element in the chunk.

    bool operator==(const Key&) const = default;
  };

  struct Tile {
    Key key;
    std::size_t offset;  // In its allocation.
  };

  // An allocation is neither evicted nor freed while it is pinned.
  using Leases = std::vector<std::shared_ptr<const Allocation>>;

  explicit DeviceCache(std::size_t budget_nbytes) : budget_nbytes_(budget_nbytes) {}

  [[nodiscard]] std::size_t budget_nbytes() const { return budget_nbytes_; }

  // Names the tiles of one dataset on one GPU. Its shape decides how chunks are numbered.
  [[nodiscard]] std::uint64_t dataset_id_for(int device, std::uint64_t address,
                                             Coordinates shape) const;

  // Sets `found` to the tiles' addresses, or null for those that are missing.
  void find(std::span<const Key> keys, std::vector<const Byte*>& found, Leases& leases) const;

  // Makes room for an allocation, and has `load` allocate and fill it. Returns its address; or null
  // if too much is pinned, or `load` gives none.
  const Byte* add(std::vector<Tile> tiles, std::size_t nbytes,
                  FunctionRef<std::shared_ptr<Byte>()> load, Leases& leases) const;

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
    std::uint64_t next_dataset_id =
        0;                    // Never reused, so a read that outlasts clear() adds no stale tile.
    Allocations allocations;  // Most recently used first.
    std::unordered_map<Key, Place, Hash> places;
    std::size_t used_nbytes = 0;  // Allocations that are being loaded count too.
  };

  [[nodiscard]] bool reserve(std::size_t nbytes) const;

  std::size_t budget_nbytes_;
  PerProcess<State> state_;
};

}  // namespace slab
