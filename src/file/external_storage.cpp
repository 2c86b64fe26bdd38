#include "file/external_storage.hpp"

#include <algorithm>

#include "file/other_files.hpp"
#include "io/local_file.hpp"

namespace slab {
namespace {

// A file is open only while it is read: there may be thousands.
class ExternalStorage final : public ByteSource {
 public:
  ExternalStorage(const Object& dataset, std::span<const ExternalSegment> segments) {
    const File& from = *dataset.file;
    for (const ExternalSegment& segment : segments) {
      require_may_follow(from, segment.name);
      end_ = try_add(end_, segment.nbytes).value_or(~std::uint64_t{0});
      parts_.push_back(
          {allowed_raw_path(dataset, find_raw_data(from, segment.name)), segment.offset, end_});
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

  static void read_part(const Part& part, std::uint64_t within, MutableBytes out) {
    in_context([&] { return "external storage " + quote(part.path); },
               [&] {
                 const std::uint64_t offset =
                     checked_add(part.file_offset, within, Cause::corrupt, "the offset");
                 const std::size_t got =
                     open_local_file(part.path, Locking::off)->read_up_to(offset, out);
                 std::ranges::fill(out.subspan(got), 0);
               });
  }

  std::vector<Part> parts_;
  std::uint64_t end_ = 0;
};

}  // namespace

std::filesystem::path allowed_raw_path(const Object& dataset, const std::filesystem::path& path) {
  return allowed_raw_path(*dataset.file, path,
                          dataset.led_from != nullptr ? &dataset.led_from->path : nullptr);
}

std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments) {
  return std::make_unique<ExternalStorage>(dataset, segments);
}

}  // namespace slab
