#include "io/commit/commit_log.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "io/commit/range_set.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab {
namespace {

constexpr std::uint32_t kLogVersion = 2;
constexpr std::array<char, 8> kLogSignature{'h', '5', 's', 'l', 'a', 'b', 'R', 'L'};
constexpr std::size_t kLogBufferNbytes = 1 * kMiB;

// While a log is applied, the file starts with HDF5's signature and a superblock version that does
// not exist, so that libhdf5 refuses the mixture.
constexpr CommitLog::Head kMark{0x89, 'H', 'D', 'F', '\r', '\n', 0x1A, '\n', 0xFF};

struct RecordHead {
  std::uint64_t offset;
  std::uint64_t nbytes;
};

struct Trailer {
  std::array<Byte, 256> anchor;
  std::uint64_t anchor_offset;
  std::uint64_t log_start;
  std::uint64_t file_nbytes;
  std::uint32_t crc;  // Of all that comes before it in the log.
  std::uint32_t version;
  std::array<char, 8> signature;
};
static_assert(sizeof(Trailer) == 296);

template <class Struct>
MutableBytes bytes_of(Struct& value) {
  return {reinterpret_cast<Byte*>(&value), sizeof value};
}

std::uint32_t extend_crc(std::uint32_t crc, Bytes bytes) {
#ifdef H5SLAB_WITH_LIBDEFLATE
  return libdeflate_crc32(crc, bytes.data(), bytes.size());
#else
  return static_cast<std::uint32_t>(crc32_z(crc, bytes.data(), bytes.size()));
#endif
}

// Cuts so many bytes into parts, and passes on each one's distance from the start, and room for it.
template <class Consume>
void in_parts(std::uint64_t nbytes, Buffer& buffer, const Consume& consume) {
  for (std::uint64_t done = 0; done < nbytes; done += buffer.size()) {
    consume(done, buffer.reset(std::min(nbytes - done, kLogBufferNbytes)));
  }
}

std::optional<Trailer> read_trailer(const ByteSource& file, std::uint64_t file_end) {
  Trailer trailer{};
  const bool is_there =
      file_end >= sizeof trailer &&
      file.read_up_to(file_end - sizeof trailer, bytes_of(trailer)) == sizeof trailer &&
      trailer.signature == kLogSignature;
  return is_there ? std::optional(trailer) : std::nullopt;
}

}  // namespace

class CommitLog::View final : public ByteSource {
 public:
  View(CommitLog log, std::shared_ptr<const ByteSource> file)
      : log_(std::move(log)), file_(std::move(file)) {}

  [[nodiscard]] FileId id() const override { return file_->id(); }
  [[nodiscard]] std::uint64_t size() const override { return log_.file_nbytes_; }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    out = out.first(std::min(out.size(), size() - std::min(size(), offset)));
    out = out.first(file_->read_up_to(offset, out));
    log_.overlay_changes(*file_, offset, out);
    return out.size();
  }

 private:
  CommitLog log_;
  std::shared_ptr<const ByteSource> file_;
};

std::uint64_t CommitLog::nbytes_at_end_of(const ByteSource& file) {
  const std::uint64_t nbytes = file.size();
  const std::optional<Trailer> trailer = read_trailer(file, nbytes);
  return trailer ? nbytes - std::min(nbytes, trailer->log_start) : 0;
}

bool CommitLog::is_mark(const Head& head) {
  return head == kMark;
}

bool CommitLog::is_marked(const ByteSource& file) {
  Head head{};
  return file.read_up_to(0, head) == head.size() && is_mark(head);
}

std::optional<CommitLog> CommitLog::find(const ByteSource& file) {
  const std::uint64_t nbytes = file.size();
  const std::optional<Trailer> at_end = read_trailer(file, nbytes);
  if (!at_end) return std::nullopt;
  const Trailer& trailer = *at_end;
  const std::uint64_t records_end = nbytes - sizeof trailer;
  if (trailer.version > kLogVersion) {
    fail(Cause::unsupported,
         "the file has an unfinished commit, in a log of version {}; it needs a later h5slab",
         trailer.version);
  }
  if (trailer.log_start > records_end || trailer.file_nbytes > trailer.log_start ||
      trailer.anchor_offset >= trailer.file_nbytes ||
      trailer.file_nbytes - trailer.anchor_offset < kMark.size()) {
    return std::nullopt;
  }

  CommitLog log(trailer.file_nbytes, trailer.anchor_offset, trailer.log_start);
  log.end_ = nbytes;
  if (!log.read_records(file, records_end)) return std::nullopt;
  const Anchor applied = log.complete(file, trailer.anchor);
  Anchor found = trailer.anchor;
  const std::size_t known = std::min(found.size(), trailer.file_nbytes - trailer.anchor_offset);
  file.read(trailer.anchor_offset, std::span(found).first(known));
  for (std::size_t i = 0; i < found.size(); ++i) {
    // Applying may have stopped anywhere, so each byte may be the old or the new one.
    if (found[i] == trailer.anchor[i] || found[i] == applied[i]) continue;
    if (i >= kMark.size() || found[i] != kMark[i]) return std::nullopt;
  }
  // Version 1 counts as soon as it is whole, and version 2 only while the file is marked.
  if (trailer.version > 1 && !std::equal(kMark.begin(), kMark.end(), found.begin())) {
    return std::nullopt;
  }

  std::uint32_t crc = 0;
  Buffer buffer;
  in_parts(records_end + offsetof(Trailer, crc) - trailer.log_start, buffer,
           [&](std::uint64_t done, MutableBytes part) {
             file.read(trailer.log_start + done, part);
             crc = extend_crc(crc, part);
           });
  return crc == trailer.crc ? std::optional(std::move(log)) : std::nullopt;
}

bool CommitLog::read_records(const ByteSource& file, std::uint64_t end) {
  for (std::uint64_t position = start_, covered = 0; position < end;) {
    RecordHead head{};
    if (end - position < sizeof head) return false;
    file.read(position, bytes_of(head));
    position += sizeof head;
    if (head.offset < covered || head.offset > file_nbytes_ || head.nbytes == 0 ||
        head.nbytes > std::min(end - position, file_nbytes_ - head.offset)) {
      return false;
    }
    records_.push_back({head.offset, head.nbytes, position});
    position += head.nbytes;
    covered = head.offset + head.nbytes;
  }
  return true;
}

CommitLog::Anchor CommitLog::complete(const ByteSource& file, Anchor anchor) {
  overlay_records(file, anchor_offset_, anchor);
  std::copy_n(anchor.begin(), head_.size(), head_.begin());
  return anchor;
}

void CommitLog::overlay_records(const ByteSource& file, std::uint64_t offset,
                                MutableBytes bytes) const {
  const auto end_of = [](const Record& record) { return record.offset + record.nbytes; };
  const ByteRange wanted{offset, offset + bytes.size()};
  for (auto record = std::ranges::upper_bound(records_, offset, {}, end_of);
       record != records_.end() && record->offset < wanted.end; ++record) {
    const ByteRange shared = wanted.within({record->offset, end_of(*record)});
    read_own_bytes(file, record->position + (shared.begin - record->offset),
                   bytes.subspan(shared.begin - offset, shared.size()));
  }
}

void CommitLog::overlay_changes(const ByteSource& file, std::uint64_t offset,
                                MutableBytes bytes) const {
  overlay_records(file, offset, bytes);
  overlay(anchor_offset_, head_, offset, bytes);
}

void CommitLog::load(const ByteSource& file) {
  loaded_.resize(end_ - start_);
  file.read(start_, loaded_);
}

void CommitLog::read_own_bytes(const ByteSource& file, std::uint64_t position,
                               MutableBytes out) const {
  loaded_.empty() ? file.read(position, out) : overlay(start_, loaded_, position, out);
}

// The log starts past the old end of the file, which may lie past the new.
std::vector<ByteRange> CommitLog::ranges_lost() const {
  std::vector<ByteRange> ranges;
  ranges.reserve(records_.size() + 1);
  for (const Record& record : records_) {
    ranges.push_back({record.offset, record.offset + record.nbytes});
  }
  ranges.push_back({file_nbytes_, start_});
  return ranges;
}

// A disk may reorder the writes between two syncs, so each step has its own.
bool CommitLog::apply(WritableFile& file, Bytes past_end, Durability durability) const {
  const auto sync = [&] {
    if (durability == Durability::disk) file.sync();
  };
  if (file.size() != end_) fail(Cause::locked, "another writer has taken the commit's log away");
  file.write(anchor_offset_, kMark);
  sync();
  file.before_overwrite(ranges_lost(), file_nbytes_);
  Buffer buffer;
  for (const Record& record : records_) {
    in_parts(record.nbytes, buffer, [&](std::uint64_t done, MutableBytes part) {
      read_own_bytes(file, record.position + done, part);
      overlay(anchor_offset_, kMark, record.offset + done, part);
      file.write(record.offset + done, part);
    });
  }
  if (!past_end.empty()) file.write(file_nbytes_, past_end);
  sync();
  file.write(anchor_offset_, head_);
  sync();
  file.after_overwrite();
  const bool has_readers = file.has_readers();
  // If a power cut undoes this, the log no longer counts. Another size means a writer that has come
  // since, and has cut the log off itself.
  if (file.size() == end_) file.resize(file_nbytes_ + (has_readers ? past_end.size() : 0));
  return has_readers;
}

std::shared_ptr<const ByteSource> CommitLog::view(std::shared_ptr<const ByteSource> file) && {
  return std::make_shared<View>(std::move(*this), std::move(file));
}

CommitLog::Builder::Builder(WritableFile& file, std::uint64_t file_nbytes)
    : file_(file), written_end_(file.size()), log_(file_nbytes, 0, written_end_) {}

void CommitLog::Builder::add(std::uint64_t offset, Bytes bytes) {
  if (offset + bytes.size() > reserved_end_) reserved_end_ = file_.reserve(offset, bytes.size());
  RecordHead head{offset, bytes.size()};
  append(bytes_of(head));
  log_.records_.push_back({offset, bytes.size(), written_end_ + pending_.size()});
  if (pending_.size() + bytes.size() < kLogBufferNbytes) return append(bytes);
  write_pending();
  crc_ = extend_crc(crc_, bytes);
  file_.write(written_end_, bytes);
  written_end_ += bytes.size();
}

CommitLog CommitLog::Builder::finish() && {
  Trailer trailer{{}, 0, log_.start_, log_.file_nbytes_, 0, kLogVersion, kLogSignature};
  std::ignore = file_.read_up_to(0, trailer.anchor);
  trailer.crc = extend_crc(crc_, bytes_of(trailer).first(offsetof(Trailer, crc)));
  append(bytes_of(trailer));
  if (written_end_ == log_.start_) log_.loaded_ = pending_;  // A small log need not be read back.
  write_pending();
  log_.end_ = written_end_;
  log_.complete(file_, trailer.anchor);
  return std::move(log_);
}

void CommitLog::Builder::append(Bytes bytes) {
  crc_ = extend_crc(crc_, bytes);
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
}

void CommitLog::Builder::write_pending() {
  file_.write(written_end_, pending_);
  written_end_ += pending_.size();
  pending_.clear();
}

}  // namespace slab
