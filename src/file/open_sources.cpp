#include "file/open_sources.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>

#include "io/live/pinned_file.hpp"

namespace slab {
namespace {

// As many again may be in use, which leaves half of the descriptors to the program.
std::size_t most_kept_sources() {
  constexpr rlim_t kEnough = 512;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 4, 1, kEnough);
}

// The open sources of all datasets. Closing one may come back here, so that waits for the unlock.
class SourcePool {
 public:
  using Key = std::pair<const void*, std::size_t>;  // These are an owner and its source's number.

  SourcePtr find(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->source;
  }

  void add(const Key& key, const SourcePtr& source) {
    Entries closing;
    const std::scoped_lock lock(mutex_);
    if (places_.contains(key)) return;
    entries_.push_front({key, source});
    places_.emplace(key, entries_.begin());
    for (const std::size_t most = most_kept_sources(); entries_.size() > most;) {
      places_.erase(entries_.back().key);
      closing.splice(closing.end(), entries_, std::prev(entries_.end()));
    }
  }

  void remove_all_of(const void* owner) {
    Entries closing;
    const std::scoped_lock lock(mutex_);
    for (auto place = places_.lower_bound({owner, 0});
         place != places_.end() && place->first.first == owner; place = places_.erase(place)) {
      closing.splice(closing.end(), entries_, place->second);
    }
  }

  std::atomic<std::size_t> used_count = 0;

 private:
  struct Entry {
    Key key;
    SourcePtr source;
  };
  using Entries = std::list<Entry>;

  std::mutex mutex_;
  Entries entries_;  // The most recently used comes first.
  std::map<Key, Entries::iterator> places_;
};

constinit ProcessGlobal<SourcePool> source_pool;

// What one handle knows of its sources. They close with it.
class SourceRecord {
 public:
  SourceRecord() = default;
  SourceRecord(const SourceRecord&) = delete;
  SourceRecord& operator=(const SourceRecord&) = delete;
  ~SourceRecord() {
    clear();
    for (const Version* it = newest_; it != nullptr;) delete std::exchange(it, it->older);
  }

  void clear() const { source_pool.get().remove_all_of(this); }

  void note(const File& file) const {
    const ByteSource& bytes = file.container().source();
    const PinnedFile* const pin = file.pin();
    if (bytes.watch() == nullptr && pin == nullptr && !file.is_remote()) return;
    const FileStamp now = file.is_remote()
                              ? FileStamp{bytes.id(), bytes.size(), 0, 0}
                              : stamp_of(pin != nullptr ? pin->status() : bytes.watch()->at_open());
    const std::uint64_t commit = pin != nullptr ? pin->commit() : 0;
    VersionIndex& index = index_.get();
    const std::scoped_lock lock(index.mutex);
    for (const Version* it = index.versions.empty() ? newest_.load() : nullptr; it != nullptr;
         it = it->older) {
      index.versions.emplace(it->path, it);
    }
    const std::string path = file.is_remote() ? file.url() : file.absolute_path().string();
    const Version*& first = index.versions[path];
    if (first == nullptr) {
      newest_ = first =
          new Version{path, now, commit, file.container().is_live(), pin != nullptr, newest_};
    }
    if (!first->matches(now, commit)) fail_as_changed(path);
  }

  void require_unchanged() const {
    for (const Version* version = newest_; version != nullptr; version = version->older) {
      if (!version->stamp.id.is_on_disk() || version->is_pinned)
        continue;  // Each open checks those.
      struct stat status{};
      if (::stat(version->path.c_str(), &status) != 0 || !version->matches(stamp_of(status), 0)) {
        fail_as_changed(version->path);
      }
    }
  }

 private:
  struct Version {
    std::string path;
    FileStamp stamp;
    std::uint64_t commit;
    bool is_live;
    bool is_pinned;
    const Version* older;

    [[nodiscard]] bool matches(const FileStamp& now, std::uint64_t commit_now) const {
      return now.id == stamp.id && commit_now == commit &&
             (is_live || commit != 0 || now.modified_at == stamp.modified_at);
    }
  };
  struct VersionIndex {
    std::mutex mutex;
    std::map<std::string, const Version*> versions;
  };

  [[noreturn]] static void fail_as_changed(const std::string& path) {
    fail(Cause::stale, "its source {} has changed since it was read; open the file again",
         quote(without_secrets(path)));
  }

  // The list only grows at its head, so a forked child can trust it, and indexes it anew.
  mutable std::atomic<const Version*> newest_ = nullptr;
  PerProcess<VersionIndex> index_;
};

const SourceRecord& record_of(const Dataset& dataset) {
  return dataset.caches().get<SourceRecord>();
}

SourcePtr counted_as_used(SourcePtr source) {
  if (source == nullptr) return nullptr;
  std::atomic<std::size_t>& count = source_pool.get().used_count;
  ++count;
  const Dataset* const dataset = source.get();
  return {dataset, [&count, kept = std::move(source)](const Dataset*) { --count; }};
}

}  // namespace

std::size_t spare_source_count() {
  const std::size_t most = most_kept_sources();
  return most - std::min<std::size_t>(most, source_pool.get().used_count);
}

SourcePtr find_open_source(const Dataset& dataset, std::size_t source) {
  return counted_as_used(source_pool.get().find({&record_of(dataset), source}));
}

SourcePtr keep_source_open(const Dataset& top, const Dataset& dataset, std::size_t source) {
  const VirtualSource& names = dataset.virtual_layout().sources[source];
  const auto opened = std::make_shared<const Dataset>(open_source(dataset.object(), names));
  if (dataset.file().joins_inputs()) {
    dataset.file().input_check()(names.file, names.dataset, opened->header());
  }
  if (opened->file().container().source().id() != top.file().container().source().id()) {
    record_of(top).note(opened->file());
  }
  source_pool.get().add({&record_of(dataset), source}, opened);
  return counted_as_used(opened);
}

void note_source_file(const Dataset& top, const File& file) {
  record_of(top).note(file);
}

void require_sources_unchanged(const Dataset& top) {
  if (top.header().is_virtual()) record_of(top).require_unchanged();
}

}  // namespace slab
