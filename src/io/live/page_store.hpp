// The shared memory in which a writer keeps a file's pages for its readers, before it overwrites
// them. A reader makes it, and it goes with the last process that has it mapped, however that ends.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "io/byte_source.hpp"

namespace slab {

// The pages form a queue. Each has a position, which grows without end.
class PageStore {
 public:
  static constexpr std::uint64_t kPageNbytes = 4096;

  // Memory is pinned and given back in blocks. A block's first page says where its others are from.
  static constexpr std::uint64_t kPagesPerBlock = 255;

  // A file has at most so many stores that its writer serves.
  static constexpr std::size_t kMostPerFile = 64;

  // This is the start of the memory. A writer must be safe whatever it holds.
  struct Ledger {
    std::array<char, 8> signature;
    FileId file;

    // These tell whether the pages account for every change to the file. custody.hpp judges that.
    std::atomic<std::uint64_t> is_broken;
    std::atomic<std::uint64_t> writer;  // This is the nonce of the one that serves the store, or 0.
    std::atomic<std::uint64_t> seal;
    std::atomic<std::int64_t> written_at;  // The writer sets it before it writes to the file.
    std::atomic<std::uint64_t> committed_nbytes;

    // The writer sets these.
    std::atomic<std::uint64_t> latest_commit;
    std::atomic<std::uint64_t> first;  // The pages before this position are gone.
    std::atomic<std::uint64_t> end;

    // Readers raise these, so that the writer can leave out the pages that none of them needs.
    std::atomic<std::uint64_t> latest_pin;
    std::atomic<std::uint64_t> most_nbytes;
  };

  // Makes a store for at least `kept_nbytes`, which only this user and `writer_user` can map. It
  // takes memory only as it fills. Returns null if the system has none to give.
  static std::shared_ptr<PageStore> create(FileId file, std::uint64_t kept_nbytes,
                                           std::uint32_t writer_user);

  // Both return null unless the id is that of a store for this file. A reader believes what it
  // finds there, so it takes only one that its own user has made, for the same size.
  static std::shared_ptr<PageStore> map_to_read(int id, FileId file, std::uint64_t kept_nbytes);
  static std::shared_ptr<PageStore> map_to_fill(int id, FileId file);

  PageStore(int id, Byte* memory, std::uint64_t block_count)
      : id_(id), memory_(memory), block_count_(block_count) {}
  PageStore(const PageStore&) = delete;
  PageStore& operator=(const PageStore&) = delete;
  ~PageStore();

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] Ledger& ledger() const { return *reinterpret_cast<Ledger*>(memory_); }

  [[nodiscard]] std::uint64_t block_count() const { return block_count_; }

  // Returns the position that the next page gets.
  [[nodiscard]] std::uint64_t next_position() const;

  // A reader must check `first` after it has used these, to know that the position was still kept.
  [[nodiscard]] std::atomic<std::uint64_t>& offset_at(std::uint64_t position) const;
  [[nodiscard]] Byte* page_at(std::uint64_t position) const;

  // Each block of the queue lies in one of block_count() frames of the memory.
  [[nodiscard]] std::uint64_t frame_of(std::uint64_t block) const;
  void set_frame(std::uint64_t block, std::uint64_t frame) const;
  void give_back(std::uint64_t frame) const;

 private:
  [[nodiscard]] std::atomic<std::uint32_t>& frame_entry(std::uint64_t block) const;
  [[nodiscard]] Byte* frame_at(std::uint64_t frame) const;

  int id_;
  Byte* memory_;
  std::uint64_t block_count_;
};

}  // namespace slab
