#include "io/live/pinning.hpp"

#include "base/atomic_maximum.hpp"
#include "io/borrowed_file.hpp"

namespace slab {
namespace {

// A larger log is worth waiting for its writer to finish.
constexpr std::uint64_t kMostPromptLogNbytes = 16 * kMiB;

// An attempt places the pin first, and then looks at the file. It holds if the writer has taken no
// step meanwhile, and the writer's next step then comes upon the pin.
class Pinner {
 public:
  Pinner(Signals signals, const PinRequest& request)
      : signals_(signals), request_(request), disk_(signals.file().get()) {}
  Pinner(const Pinner&) = delete;
  Pinner& operator=(const Pinner&) = delete;
  ~Pinner() {
    if (pin_.store != nullptr) signals_.unpin(pin_.store->id(), block());
  }

  std::optional<Pin> run() && {
    constexpr int kPromptAttempts = 16;
    for (int attempt = 0;; ++attempt) {
      if (attempt >= kPromptAttempts) pause_briefly();
      if (std::chrono::steady_clock::now() > started_at_ + 2 * Signals::kLongestWait) {
        fail(Cause::locked, "the file is locked: another program keeps changing it");
      }
      pin_.sign = signals_.writer();
      pin_.status = signals_.file().status();
      if (!pin_.sign && !Custody::settle(signals_, request_.locking, stamp_of(pin_.status))) {
        return std::nullopt;
      }
      if (place_pin() && try_examining()) return std::move(pin_);
    }
  }

 private:
  [[nodiscard]] std::uint64_t block() const { return pin_.position / PageStore::kPagesPerBlock; }
  [[nodiscard]] Custody custody_of(const PageStore& store) const {
    return {signals_, request_.locking, store};
  }

  [[nodiscard]] bool is_served(const PageStore& store) const {
    const PageStore::Ledger& ledger = store.ledger();
    return ledger.is_broken == 0 &&
           (pin_.sign ? ledger.writer == pin_.sign->nonce : custody_of(store).is_unbroken());
  }

  // Returns false if the writer has left.
  bool place_pin() {
    const std::shared_ptr<PageStore> store = find_served_store();
    if (store == nullptr) return place_pin_in_new_store();
    move_pin_to(store);
    return true;
  }

  // Readers all take the first store that suits them, so that the writer soon has just one to fill.
  [[nodiscard]] std::shared_ptr<PageStore> find_served_store() const {
    if (pin_.store != nullptr && is_served(*pin_.store)) return pin_.store;
    for (const int id : signals_.pinned_stores(PageStore::kMostPerFile)) {
      const std::shared_ptr<PageStore>& known = request_.known_store;
      auto store = known != nullptr && known->id() == id
                       ? known
                       : PageStore::map_to_read(id, disk_.id(), request_.kept_nbytes);
      if (store != nullptr && is_served(*store)) return store;
    }
    return nullptr;
  }

  bool place_pin_in_new_store() {
    const WriterIdentity own = WriterIdentity::of_this_process();
    // With no writer, the next is most likely the file's owner.
    const std::optional<WriterIdentity> writer =
        pin_.sign ? signals_.writer_identity()
                  : WriterIdentity{pin_.status.st_uid, own.ipc_namespace};
    if (!writer) return false;
    if (writer->ipc_namespace != own.ipc_namespace) {
      throw NoSharedMemory("that runs in another IPC namespace, such as a container's");
    }
    const auto store = PageStore::create(disk_.id(), request_.kept_nbytes, writer->user);
    if (store == nullptr) throw NoSharedMemory("the system gives no System V shared memory");
    pin_.sign ? void(store->ledger().writer = pin_.sign->nonce)
              : custody_of(*store).seal_as(stamp_of(pin_.status));
    move_pin_to(store);
    if (pin_.sign) custody_of(*store).seal();  // The writer may die before it learns of the store.
    return true;
  }

  void move_pin_to(const std::shared_ptr<PageStore>& store) {
    const std::uint64_t position = store->next_position();
    const std::uint64_t new_block = position / PageStore::kPagesPerBlock;
    if (pin_.store == nullptr || pin_.store->id() != store->id() || new_block != block()) {
      signals_.pin(store->id(), new_block);
      if (pin_.store != nullptr) signals_.unpin(pin_.store->id(), block());
    }
    pin_.store = store;
    pin_.position = position;
    pin_.latest_commit = store->ledger().latest_commit;
    raise_to(store->ledger().latest_pin, position);
  }

  [[nodiscard]] CommitLog::Head read_head() const {
    CommitLog::Head head{};
    std::ignore = disk_.read_up_to(0, head);
    return head;
  }

  bool try_examining() {
    pin_.head = read_head();
    try {
      if (CommitLog::is_mark(pin_.head) && !may_load_log()) return false;
      CommittedBytes committed = request_.examine(disk_);
      if (committed.log) committed.log->load(disk_);
      pin_.nbytes = committed.nbytes;
      pin_.log = std::move(committed.log);
    } catch (const Error&) {
      if (has_stood_still()) throw;
      return false;
    }
    PageStore::Ledger& ledger = pin_.store->ledger();
    raise_to(ledger.most_nbytes, pin_.nbytes);
    std::uint64_t noted_nbytes = ledger.committed_nbytes;
    if (!has_stood_still() || !is_served(*pin_.store)) return false;
    // The writer notes this only in a commit, and may die before its next.
    ledger.committed_nbytes.compare_exchange_strong(noted_nbytes, pin_.nbytes);
    return true;
  }

  [[nodiscard]] bool may_load_log() const {
    const std::uint64_t nbytes = CommitLog::nbytes_at_end_of(disk_);
    if (nbytes <= kMostPromptLogNbytes) return true;
    if (pin_.sign && std::chrono::steady_clock::now() < started_at_ + Signals::kLongestWait) {
      return false;
    }
    if (nbytes <= request_.kept_nbytes) return true;
    fail(Cause::locked,
         "the file is locked: a writer is in the middle of a commit of more than max_kept_nbytes, "
         "or has died there. If it has ended, run `h5slab recover` on the file");
  }

  [[nodiscard]] bool has_stood_still() const {
    return read_head() == pin_.head && signals_.writer() == pin_.sign &&
           (pin_.sign || signals_.file().stamp() == stamp_of(pin_.status)) &&
           pin_.store->next_position() == pin_.position;
  }

  Signals signals_;
  const PinRequest& request_;
  BorrowedFile disk_;
  std::chrono::steady_clock::time_point started_at_ = std::chrono::steady_clock::now();
  Pin pin_;
};

}  // namespace

std::optional<Pin> try_pinning(Signals signals, const PinRequest& request) {
  return Pinner(signals, request).run();
}

}  // namespace slab
