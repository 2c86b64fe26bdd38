#include "file/external_storage.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "file/other_files.hpp"

namespace slab {
namespace {

// A local file is open only while it is read: there may be thousands. A URL holds no descriptor,
// and stays open so that all its bytes are of one version.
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

 private:
  struct Part {
    std::string path;
    std::uint64_t file_offset;
    std::uint64_t end;
  };

  [[nodiscard]] std::shared_ptr<const ByteSource> open(const std::string& place) const {
    if (!is_url(place)) return open_raw_data(from_->options(), place);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const ByteSource>& kept = remote_files_[place];
    if (kept == nullptr) kept = open_raw_data(from_->options(), place);
    return kept;
  }

  void read_part(const Part& part, std::uint64_t within, MutableBytes out) const {
    in_context([&] { return "external storage " + quote(without_secrets(part.path)); },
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
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const ByteSource>> remote_files_;
};

}  // namespace

std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments) {
  return std::make_unique<ExternalStorage>(dataset, segments);
}

}  // namespace slab
