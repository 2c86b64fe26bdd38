#include "query/where/side_file.hpp"

#include <algorithm>

#include "format/checksum.hpp"
#include "io/disk/disk_file.hpp"

namespace slab {
namespace {

using Subject = MinMaxIndex::Subject;
using Record = MinMaxIndex::Record;

constexpr std::string_view kSideFileEnding = ".h5slab-index";
constexpr std::string_view kSideFileSignature = "h5slabI2";
constexpr std::size_t kSideFileHeadNbytes = kSideFileSignature.size() + sizeof(FileStamp);
constexpr std::uint64_t kMaxSideFileNbytes = 256 * kMiB;

template <class T>
void append_bytes(std::vector<Byte>& bytes, const T& value) {
  static_assert(std::has_unique_object_representations_v<T>);
  bytes.resize(bytes.size() + sizeof value);
  store(&bytes[bytes.size() - sizeof value], value);
}

}  // namespace

SideFile::SideFile(const File& data, const FileStamp& stamp, const std::filesystem::path& folder)
    : data_(data.shared_from_this()), stamp_(stamp), path_(data.absolute_path()) {
  if (!folder.empty()) path_ = folder / path_.filename();
  path_ += kSideFileEnding;
  contents_.assign(kSideFileSignature.begin(), kSideFileSignature.end());
  append_bytes(contents_, stamp_);
  try {
    read_if_sound();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is only a cache.
  }
}

void SideFile::read_if_sound() {
  const auto file = open_local_file(path_);
  const std::uint64_t nbytes = file->size();
  if (nbytes < kSideFileHeadNbytes + kChecksumNbytes || nbytes > kMaxSideFileNbytes) return;
  std::vector<Byte> bytes(nbytes);
  file->read(0, bytes);
  const auto checksum = load<std::uint32_t>(&bytes[nbytes - kChecksumNbytes]);
  bytes.resize(nbytes - kChecksumNbytes);
  if (!std::equal(contents_.begin(), contents_.end(), bytes.begin()) ||
      checksum != lookup3(bytes)) {
    return;
  }
  for (Bytes rest = Bytes(bytes).subspan(kSideFileHeadNbytes); !rest.empty();) {
    if (rest.size() < sizeof(Subject)) return;
    const std::uint64_t count = load<Subject>(rest.data()).tile_count;
    if (count > (rest.size() - sizeof(Subject)) / sizeof(Record)) return;
    rest = rest.subspan(sizeof(Subject) + count * sizeof(Record));
  }
  contents_ = std::move(bytes);
}

std::size_t SideFile::find_records(const Subject& subject) const {
  for (std::size_t at = kSideFileHeadNbytes; at < contents_.size();) {
    const auto found = load<Subject>(&contents_[at]);
    at += sizeof found;
    if (found == subject) return at;
    at += found.tile_count * sizeof(Record);
  }
  return 0;
}

void SideFile::attach(std::shared_ptr<const MinMaxIndex> index) {
  const std::size_t at = find_records(index->subject());
  for (Index tile = 0; at != 0 && tile < index->subject().tile_count; ++tile) {
    const auto record = load<Record>(&contents_[at + tile * sizeof(Record)]);
    if (record.nan_count >= 0) index->learn(tile, record);
  }
  indexes_.push_back(std::move(index));
}

bool SideFile::save() {
  bool knows_more = false;
  for (const auto& index : indexes_) {
    const Subject& subject = index->subject();
    if (find_records(subject) == 0) {
      append_bytes(contents_, subject);
      contents_.resize(contents_.size() + subject.tile_count * sizeof(Record), 0xff);  // Not seen.
    }
    Byte* stored = &contents_[find_records(subject)];
    for (Index tile = 0; tile < subject.tile_count; ++tile, stored += sizeof(Record)) {
      const Record record = index->record(tile);
      if (record.nan_count < 0 || load<Record>(stored).nan_count >= 0) continue;
      store(stored, record);
      knows_more = true;
    }
  }
  if (!knows_more || !data_->container().source().watch()->has_first_stamp()) return false;

  naming_the_file(path_, [&] {
    std::error_code ignored;
    const std::filesystem::file_status old = std::filesystem::symlink_status(path_, ignored);
    if (exists(old) && (!is_regular_file(old) || id_of_path(path_) == stamp_.id)) {
      fail(Cause::exists, "something other than a side file has this name");
    }
    std::filesystem::remove(path_, ignored);
    // It tells of the data, so it is no more public than that.
    const auto file = make_new_file(path_, Locking::off, data_->absolute_path());
    std::vector<Byte> checksum;
    append_bytes(checksum, lookup3(contents_));
    file->write(0, contents_);
    file->write(contents_.size(), checksum);
    std::ignore = file->publish();
  });
  return true;
}

}  // namespace slab
