#pragma once

#include <algorithm>
#include <memory>

#include "base/arithmetic.hpp"
#include "base/function_ref.hpp"
#include "io/writable_file.hpp"

namespace slab {

// Room for bytes that must wait: in memory up to a budget, and beyond that in a scratch file.
class SpillStore {
 public:
  static constexpr std::size_t kMemoryNbytes = 32 * kMiB;

  // It is valid until the store is cleared.
  struct Room {
    std::size_t nbytes;
    mutable Buffer memory;  // It is empty if the room is in the scratch file.
    std::uint64_t spilled_at;
  };

  // Borrows the file, beside which the scratch file is made.
  explicit SpillStore(const WritableFile& file) : file_(file) {}

  Room allocate(std::size_t nbytes) {
    Room room{nbytes, {}, scratch_nbytes_};
    if (nbytes <= memory_left_) {
      room.memory.reset(nbytes);
      memory_left_ -= nbytes;
    } else {
      if (scratch_ == nullptr) scratch_ = file_.make_scratch();
      scratch_nbytes_ += nbytes;
    }
    return room;
  }

  void write(const Room& room, std::size_t within, Bytes bytes) {
    if (room.memory.size() == 0) return scratch_->write(room.spilled_at + within, bytes);
    std::ranges::copy(bytes, room.memory.data() + within);
  }

  // Lets `produce` write all of the room's bytes, which saves a copy.
  void fill(const Room& room, FunctionRef<void(MutableBytes)> produce) {
    if (room.memory.size() > 0) return produce(room.memory.bytes());
    Buffer bytes(room.nbytes);
    produce(bytes.bytes());
    write(room, 0, bytes.bytes());
  }

  void read(const Room& room, std::size_t within, MutableBytes out) const {
    if (room.memory.size() == 0) return scratch_->read(room.spilled_at + within, out);
    std::copy_n(room.memory.data() + within, out.size(), out.begin());
  }

  // Takes back a room that will not be used again.
  void release(const Room& room) {
    memory_left_ += room.memory.size();
    if (room.memory.size() == 0) scratch_->erase(room.spilled_at, room.nbytes);
  }

  void clear() {
    scratch_.reset();
    scratch_nbytes_ = 0;
    memory_left_ = kMemoryNbytes;
  }

 private:
  const WritableFile& file_;
  std::size_t memory_left_ = kMemoryNbytes;
  std::unique_ptr<WritableFile> scratch_;
  std::uint64_t scratch_nbytes_ = 0;
};

}  // namespace slab
