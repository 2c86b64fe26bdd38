#include "io/live/page_keeper.hpp"

#include <set>
#include <thread>

#include "base/per_process.hpp"
#include "io/file_watch.hpp"
#include "io/live/custody.hpp"

namespace slab {
namespace {

struct KeptFiles {
  std::mutex mutex;
  std::set<FileId> ids;
};

constinit ProcessGlobal<KeptFiles> kept_files;

void note_keeping(FileId file, bool is_kept) {
  KeptFiles& all = kept_files.get();
  const std::scoped_lock lock(all.mutex);
  is_kept ? void(all.ids.insert(file)) : void(all.ids.erase(file));
}

}  // namespace

bool PageKeeper::is_in_this_process(FileId file) {
  KeptFiles& all = kept_files.get();
  const std::scoped_lock lock(all.mutex);
  return all.ids.contains(file);
}

std::unique_ptr<PageKeeper> PageKeeper::arrive(Signals signals) {
  auto keeper = std::make_unique<PageKeeper>(signals);
  if (!signals.show(WriterIdentity::of_this_process()) || !signals.show(keeper->sign_)) {
    signals.hide_writer();
    return nullptr;
  }
  keeper->find_stores();
  for (const auto& [id, served] : keeper->served_) {
    PageStore::Ledger& ledger = served.ledger();
    if (ledger.writer == keeper->sign_.nonce) continue;  // A reader has been quicker.
    // Looking for another's flock would give up our own.
    const bool is_sound = Custody(signals, Locking::off, served.store()).accounts_for_file();
    is_sound ? ledger.writer = keeper->sign_.nonce : ledger.is_broken = 1;
  }
  note_keeping(keeper->file_, true);
  return keeper;
}

void PageKeeper::leave() noexcept {
  try {
    note_keeping(file_, false);
    find_stores();
    const FileStamp stamp = signals_.file().stamp();
    if (!served_.empty()) outwait_tick_of(stamp);
    for (const auto& [id, served] : served_) {
      PageStore::Ledger& ledger = served.ledger();
      if (ledger.writer != sign_.nonce) continue;
      Custody(signals_, Locking::off, served.store()).seal_as(stamp);
      ledger.written_at = 0;
      ledger.writer = 0;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is as if we had died.
  }
  signals_.hide_writer();
}

bool PageKeeper::find_stores() {
  const std::vector<int> ids = signals_.pinned_stores(PageStore::kMostPerFile + 1);
  std::erase_if(served_,
                [&](const auto& it) { return !std::ranges::binary_search(ids, it.first); });
  for (const int id : ids) {
    if (served_.contains(id) || served_.size() == PageStore::kMostPerFile) continue;
    if (auto store = PageStore::map_to_fill(id, file_)) served_.emplace(id, std::move(store));
  }
  return served_.size() == ids.size();
}

// The clock moves in ticks, so this looks for readers a few hundred times a second at most.
void PageKeeper::before_write() {
  const std::int64_t now = file_clock_now();
  if (written_at_.load(std::memory_order_relaxed) == now) return;
  const std::scoped_lock lock(mutex_);
  find_stores();
  for (const auto& [id, served] : served_) {
    PageStore::Ledger& ledger = served.ledger();
    if (ledger.writer == sign_.nonce) ledger.written_at = now;
  }
  written_at_ = now;
}

// The file has the mark by now. So a reader whose pin comes too late to be found takes the new
// commit, from the log, and needs none of these pages.
void PageKeeper::before_overwrite(const ByteSource& file, std::span<const ByteRange> ranges,
                                  std::uint64_t new_nbytes) {
  const std::scoped_lock lock(mutex_);
  if (!sign_.is_in_commit()) take_step();
  if (!find_stores()) change_nonce();
  for (auto& [id, served] : served_) {
    PageStore::Ledger& ledger = served.ledger();
    if (ledger.writer != sign_.nonce) ledger.is_broken = 1;
    try {
      served.drop_unneeded(signals_);
      if (ledger.is_broken == 0) served.keep(file, ranges);
    } catch (const std::exception&) {
      ledger.is_broken = 1;
    }
    ledger.committed_nbytes = new_nbytes;
    ledger.written_at = file_clock_now();
  }
}

void PageKeeper::after_overwrite() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, served] : served_) served.ledger().latest_commit = sign_.commit(false);
  take_step();
}

bool PageKeeper::has_readers() {
  const std::scoped_lock lock(mutex_);
  return !served_.empty();
}

// Readers count on seeing each step. Without any sign, they go by the file's stamp.
void PageKeeper::take_step() {
  ++sign_.steps;
  if (!signals_.show(sign_)) signals_.hide_writer();
}

// The readers of a store that we cannot reach then lose sight of their writer, and become stale.
void PageKeeper::change_nonce() {
  const WriterSign old = std::exchange(sign_, {WriterSign::fresh().nonce, sign_.steps});
  std::ignore = signals_.show(sign_);
  for (const auto& [id, served] : served_) {
    std::uint64_t expected = old.nonce;
    served.ledger().writer.compare_exchange_strong(expected, sign_.nonce);
  }
  signals_.hide(old);
  std::this_thread::sleep_for(Custody::kQuickestTakeover);
}

}  // namespace slab
