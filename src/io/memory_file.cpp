#include "io/memory_file.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

namespace slab {
namespace {

// Copies as much as `bytes` has from `offset` on, and returns how much that was.
std::size_t copy_up_to(Bytes bytes, std::uint64_t offset, MutableBytes out) {
  const Bytes rest = bytes.subspan(std::min(offset, bytes.size()));
  const std::size_t nbytes = std::min(rest.size(), out.size());
  std::ranges::copy(rest.first(nbytes), out.begin());
  return nbytes;
}

class MemoryFile final : public ByteSource {
 public:
  MemoryFile(Bytes bytes, std::shared_ptr<const void> owner)
      : bytes_(bytes), owner_(std::move(owner)) {}

  [[nodiscard]] FileId id() const override { return id_; }
  [[nodiscard]] std::uint64_t size() const override { return bytes_.size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return copy_up_to(bytes_, offset, out);
  }

 private:
  Bytes bytes_;
  std::shared_ptr<const void> owner_;
  FileId id_ = new_pathless_id();
};

// The pages that were written lie over the borrowed bytes, and all else is zeros. So growing moves
// nothing, and a hole takes no memory.
class WritableMemoryFile : public PathlessFile {
 public:
  WritableMemoryFile() = default;
  WritableMemoryFile(Bytes borrowed, std::shared_ptr<const void> owner)
      : borrowed_(borrowed), owner_(std::move(owner)), nbytes_(borrowed.size()) {}

  [[nodiscard]] std::uint64_t size() const override {
    const std::shared_lock lock(mutex_);
    return nbytes_;
  }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    const std::shared_lock lock(mutex_);
    out = out.first(std::min(out.size(), nbytes_ - std::min(nbytes_, offset)));
    for_each_page({offset, offset + out.size()}, [&](std::uint64_t start, ByteRange part) {
      const MutableBytes place = out.subspan(part.begin - offset, part.size());
      const auto page = pages_.find(start);
      const std::size_t copied = page != pages_.end()
                                     ? copy_up_to(page->second, part.begin - start, place)
                                     : copy_up_to(borrowed_, part.begin, place);
      std::ranges::fill(place.subspan(copied), 0);
    });
    return out.size();
  }

  void write(std::uint64_t offset, Bytes bytes) override {
    const std::scoped_lock lock(mutex_);
    for_each_page({offset, offset + bytes.size()}, [&](std::uint64_t start, ByteRange part) {
      copy_up_to(bytes, part.begin - offset, own_copy_of(start, part));
      nbytes_ = std::max(nbytes_, part.end);
    });
  }

  void resize(std::uint64_t nbytes) override {
    const std::scoped_lock lock(mutex_);
    nbytes_ = nbytes;
    borrowed_ = borrowed_.first(std::min(borrowed_.size(), nbytes));
    pages_.erase(pages_.lower_bound(nbytes), pages_.end());
    if (const auto last = pages_.find(start_of_page(nbytes)); last != pages_.end()) {
      std::ranges::fill(MutableBytes(last->second).subspan(nbytes - last->first), 0);
    }
  }

  void erase(std::uint64_t offset, std::uint64_t nbytes) override {
    const std::scoped_lock lock(mutex_);
    for_each_page({offset, offset + nbytes}, [&](std::uint64_t start, ByteRange part) {
      if (part.size() == kPageNbytes && start >= borrowed_.size()) {
        pages_.erase(start);
      } else {
        std::ranges::fill(own_copy_of(start, part), 0);
      }
    });
  }

  void sync() override {}

  [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override {
    const std::shared_lock lock(mutex_);
    if (offset < borrowed_.size()) return offset;
    const auto page = pages_.lower_bound(start_of_page(offset));
    return page != pages_.end() ? std::max(offset, page->first) : UINT64_MAX;
  }

 private:
  static constexpr std::uint64_t kPageNbytes = 64 * kKiB;

  static std::uint64_t start_of_page(std::uint64_t offset) { return offset - offset % kPageNbytes; }

  // Passes on where each page starts, and its part of the range.
  static void for_each_page(ByteRange range, FunctionRef<void(std::uint64_t, ByteRange)> visit) {
    while (!range.empty()) {
      const std::uint64_t start = start_of_page(range.begin);
      visit(start, range.within({start, start + kPageNbytes}));
      range.begin = start + kPageNbytes;
    }
  }

  MutableBytes own_copy_of(std::uint64_t start, ByteRange part) {
    const auto [page, is_new] = pages_.try_emplace(start);
    if (is_new) copy_up_to(borrowed_, start, page->second);
    return MutableBytes(page->second).subspan(part.begin - start, part.size());
  }

  mutable std::shared_mutex mutex_;
  Bytes borrowed_;
  std::shared_ptr<const void> owner_;
  std::map<std::uint64_t, std::array<Byte, kPageNbytes>> pages_;  // The keys are their starts.
  std::uint64_t nbytes_ = 0;
};

class ScratchInMemory final : public WritableMemoryFile {
 public:
  [[nodiscard]] bool may_publish() const override { return false; }
};

}  // namespace

FileId new_pathless_id() {
  constexpr std::uint64_t kNoDevice = ~std::uint64_t{0};
  static std::atomic<std::uint64_t> made_count = 0;
  return {kNoDevice, ++made_count};
}

std::unique_ptr<ByteSource> make_memory_file(std::vector<Byte> bytes) {
  const auto owner = std::make_shared<std::vector<Byte>>(std::move(bytes));
  return make_memory_file(*owner, owner);
}

std::unique_ptr<ByteSource> make_memory_file(Bytes bytes, std::shared_ptr<const void> owner) {
  return std::make_unique<MemoryFile>(bytes, std::move(owner));
}

std::unique_ptr<WritableFile> make_writable_memory_file(Bytes bytes,
                                                        std::shared_ptr<const void> owner) {
  return std::make_unique<WritableMemoryFile>(bytes, std::move(owner));
}

std::unique_ptr<WritableFile> PathlessFile::make_scratch() const {
  return std::make_unique<ScratchInMemory>();
}

}  // namespace slab
