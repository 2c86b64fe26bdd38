#include "io/live/page_store.hpp"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>

namespace slab {
namespace {

constexpr std::array<char, 8> kStoreSignature{'h', '5', 's', 'l', 'a', 'b', 'K', '1'};

constexpr std::uint64_t kFrameTableAt = 4 * kKiB;
constexpr std::uint64_t kFramesAt = 2 * kMiB;
constexpr std::uint64_t kMostFrames = (kFramesAt - kFrameTableAt) / sizeof(std::uint32_t);
constexpr std::uint64_t kFrameNbytes = (PageStore::kPagesPerBlock + 1) * PageStore::kPageNbytes;

static_assert(std::atomic<std::uint64_t>::is_always_lock_free && sizeof(PageStore::Ledger) == 104);

std::uint64_t store_nbytes_for(std::uint64_t kept_nbytes) {
  constexpr std::uint64_t kUsedNbytes = PageStore::kPagesPerBlock * PageStore::kPageNbytes;
  return kFramesAt + (ceil_div(kept_nbytes, kUsedNbytes) + 1) * kFrameNbytes;
}

std::shared_ptr<PageStore> map_segment(int id, std::uint64_t nbytes) {
  if (nbytes < store_nbytes_for(1) || nbytes > kFramesAt + kMostFrames * kFrameNbytes)
    return nullptr;
  void* const memory = ::shmat(id, nullptr, 0);
  if (reinterpret_cast<std::intptr_t>(memory) == -1) return nullptr;
  ::madvise(memory, nbytes, MADV_DONTDUMP);
  return std::make_shared<PageStore>(id, static_cast<Byte*>(memory),
                                     (nbytes - kFramesAt) / kFrameNbytes);
}

// An id can pass to another segment until it is mapped, so the status is asked for twice.
std::shared_ptr<PageStore> map_store(int id, FileId file,
                                     FunctionRef<bool(const shmid_ds&)> suits) {
  shmid_ds before{};
  if (::shmctl(id, IPC_STAT, &before) != 0 || !suits(before)) return nullptr;
  const std::shared_ptr<PageStore> store = map_segment(id, before.shm_segsz);
  shmid_ds after{};
  const bool is_right = store != nullptr && ::shmctl(id, IPC_STAT, &after) == 0 && suits(after) &&
                        after.shm_segsz == before.shm_segsz &&
                        store->ledger().signature == kStoreSignature &&
                        store->ledger().file == file;
  return is_right ? store : nullptr;
}

}  // namespace

std::shared_ptr<PageStore> PageStore::create(FileId file, std::uint64_t kept_nbytes,
                                             std::uint32_t writer_user) {
  const std::uint64_t nbytes = store_nbytes_for(kept_nbytes);
  const int id = ::shmget(IPC_PRIVATE, nbytes, IPC_CREAT | SHM_NORESERVE | 0600);
  if (id < 0) return nullptr;
  std::shared_ptr<PageStore> store = map_segment(id, nbytes);
  ::shmctl(id, IPC_RMID, nullptr);  // Linux lets others map it until the last has let go.
  if (store == nullptr) return nullptr;
  if (shmid_ds status{}; writer_user != ::geteuid() && ::shmctl(id, IPC_STAT, &status) == 0) {
    status.shm_perm.uid = writer_user;  // Its creator keeps the rights of an owner too.
    ::shmctl(id, IPC_SET, &status);
  }
  store->ledger().signature = kStoreSignature;
  store->ledger().file = file;
  return store;
}

std::shared_ptr<PageStore> PageStore::map_to_read(int id, FileId file, std::uint64_t kept_nbytes) {
  return map_store(id, file, [&](const shmid_ds& status) {
    return status.shm_perm.cuid == ::geteuid() && status.shm_segsz == store_nbytes_for(kept_nbytes);
  });
}

std::shared_ptr<PageStore> PageStore::map_to_fill(int id, FileId file) {
  return map_store(id, file,
                   [](const shmid_ds& status) { return (status.shm_perm.mode & SHM_DEST) != 0; });
}

PageStore::~PageStore() {
  ::shmdt(memory_);
}

std::uint64_t PageStore::next_position() const {
  const std::uint64_t end = ledger().end;
  return std::max(end, ledger().first.load());
}

std::atomic<std::uint32_t>& PageStore::frame_entry(std::uint64_t block) const {
  return reinterpret_cast<std::atomic<std::uint32_t>*>(memory_ +
                                                       kFrameTableAt)[block % block_count_];
}

std::uint64_t PageStore::frame_of(std::uint64_t block) const {
  return frame_entry(block).load(std::memory_order_acquire) % block_count_;
}

void PageStore::set_frame(std::uint64_t block, std::uint64_t frame) const {
  frame_entry(block) = static_cast<std::uint32_t>(frame);
}

Byte* PageStore::frame_at(std::uint64_t frame) const {
  return memory_ + kFramesAt + frame * kFrameNbytes;
}

void PageStore::give_back(std::uint64_t frame) const {
  ::madvise(frame_at(frame), kFrameNbytes, MADV_REMOVE);
}

std::atomic<std::uint64_t>& PageStore::offset_at(std::uint64_t position) const {
  Byte* const frame = frame_at(frame_of(position / kPagesPerBlock));
  return reinterpret_cast<std::atomic<std::uint64_t>*>(frame)[position % kPagesPerBlock];
}

Byte* PageStore::page_at(std::uint64_t position) const {
  return frame_at(frame_of(position / kPagesPerBlock)) +
         (1 + position % kPagesPerBlock) * kPageNbytes;
}

}  // namespace slab
