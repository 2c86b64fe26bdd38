#include "file/external_storage.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "file/other_files.hpp"

namespace slab {
namespace {

// The URLs that one file's raw data comes from. They stay open, so that all their bytes are of one
// version.
class RemoteRawData {
 public:
  void clear() const {}

  [[nodiscard]] std::shared_ptr<const ByteSource> open(const FileOptions& options,
                                                       const std::string& url) const {
    Opened& opened = opened_.get();
    std::unique_lock lock(opened.mutex);
    if (const auto found = opened.files.find(url); found != opened.files.end())
      return found->second;
    lock.unlock();
    const std::shared_ptr<const ByteSource> fresh = open_raw_data(options, url);
    lock.lock();
    return opened.files.try_emplace(url, fresh).first->second;
  }

 private:
  struct Opened {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const ByteSource>> files;
  };

  PerProcess<Opened> opened_;
};

// A local file is open only while it is read: there may be thousands.
class ExternalStorage final : public ByteSource {
 public:
  ExternalStorage(const Object& dataset, std::span<const ExternalSegment> segments)
      : from_(dataset.file) {
    const auto* const led_from = dataset.led_from != nullptr ? &dataset.led_from->path : nullptr;
    for (const ExternalSegment& segment : segments) {
      end_ = try_add(end_, segment.nbytes).value_or(~std::uint64_t{0});
      parts_.push_back({allowed_raw_place(*from_, segment.name, led_from), segment.offset, end_});
    }
  }

  [[nodiscard]] FileId id() const override { return {}; }
  [[nodiscard]] std::uint64_t size() const override { return end_; }
  [[nodiscard]] SourceProfile profile() const override {
    return from_->is_remote() ? from_->container().source().profile() : SourceProfile();
  }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    std::size_t done = 0;
    for (auto part = std::ranges::upper_bound(parts_, offset, {}, &Part::end);
         part != parts_.end() && done < out.size(); ++part) {
      const std::uint64_t start = part == parts_.begin() ? 0 : std::prev(part)->end;
      const MutableBytes share =
          out.subspan(done, std::min(out.size() - done, part->end - offset - done));
      if (!share.empty()) read_part(*part, offset + done - start, share);
      done += share.size();
    }
    return done;
  }

  // The ranges that lie within one URL's bytes are asked of that together.
  void read_many(std::span<const ByteRange> ranges, OnReady on_ready) const override {
    struct Wanted {
      std::vector<ByteRange> ranges;
      std::vector<std::size_t> numbers;
    };
    std::map<std::string, Wanted> by_url;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const auto part = std::ranges::upper_bound(parts_, ranges[i].begin, {}, &Part::end);
      if (const auto own = part != parts_.end() ? remote_range(part, ranges[i]) : std::nullopt) {
        by_url[part->path].ranges.push_back(*own);
        by_url[part->path].numbers.push_back(i);
      } else {
        on_ready(i, [&](MutableBytes out) { read(ranges[i].begin, out); });
      }
    }
    for (const auto& entry : by_url) {
      const Wanted& wanted = entry.second;
      open(entry.first)->read_many(wanted.ranges, [&](std::size_t k, RangeFiller fill) {
        on_ready(wanted.numbers[k], fill);
      });
    }
  }

 private:
  struct Part {
    std::string path;
    std::uint64_t file_offset;
    std::uint64_t end;
  };

  [[nodiscard]] std::shared_ptr<const ByteSource> open(const std::string& place) const {
    if (!is_url(place)) return open_raw_data(from_->options(), place);
    return from_->snapshot().caches().get<RemoteRawData>().open(from_->options(), place);
  }

  // Returns where the range lies in the part's file, if that is a URL which holds all of it.
  [[nodiscard]] std::optional<ByteRange> remote_range(std::vector<Part>::const_iterator part,
                                                      ByteRange range) const {
    if (!is_url(part->path) || range.end > part->end) return std::nullopt;
    const std::uint64_t start = part == parts_.begin() ? 0 : std::prev(part)->end;
    const std::optional<std::uint64_t> end = try_add(part->file_offset, range.end - start);
    const std::uint64_t nbytes =
        in_context([&] { return describe(*part); }, [&] { return open(part->path)->size(); });
    if (!end || *end > nbytes) return std::nullopt;
    return ByteRange{*end - range.size(), *end};
  }

  static std::string describe(const Part& part) {
    return "external storage " + quote(without_secrets(part.path));
  }

  void read_part(const Part& part, std::uint64_t within, MutableBytes out) const {
    in_context([&] { return describe(part); },
               [&] {
                 const std::uint64_t offset =
                     checked_add(part.file_offset, within, Cause::corrupt, "the offset");
                 const std::size_t got = open(part.path)->read_up_to(offset, out);
                 std::ranges::fill(out.subspan(got), 0);
               });
  }

  std::shared_ptr<const File> from_;
  std::vector<Part> parts_;
  std::uint64_t end_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments) {
  return std::make_unique<ExternalStorage>(dataset, segments);
}

}  // namespace slab
