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

// Passes the range to `consume` in parts, each with its distance from the start.
template <class Consume>
void stream(const ByteSource& file, std::uint64_t start, std::uint64_t nbytes, Buffer& buffer,
            const Consume& consume) {
  for (std::uint64_t done = 0; done < nbytes; done += buffer.size()) {
    file.read(start + done, buffer.reset(std::min(nbytes - done, kLogBufferNbytes)));
    consume(done, buffer.bytes());
  }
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
    log_.overlay_records(*file_, offset, out);
    log_.overlay_head(log_.head_, offset, out);
    return out.size();
  }

 private:
  CommitLog log_;
  std::shared_ptr<const ByteSource> file_;
};

std::optional<CommitLog> CommitLog::find(const ByteSource& file) {
  const std::uint64_t nbytes = file.size();
  Trailer trailer{};
  const std::uint64_t records_end = nbytes - sizeof trailer;
  if (nbytes < sizeof trailer || file.read_up_to(records_end, bytes_of(trailer)) < sizeof trailer ||
      trailer.signature != kLogSignature) {
    return std::nullopt;
  }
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

  CommitLog log(trailer.file_nbytes, trailer.anchor_offset);
  if (!log.read_records(file, trailer.log_start, records_end)) return std::nullopt;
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
  stream(file, trailer.log_start, records_end + offsetof(Trailer, crc) - trailer.log_start, buffer,
         [&](std::uint64_t /*done*/, Bytes part) { crc = extend_crc(crc, part); });
  return crc == trailer.crc ? std::optional(std::move(log)) : std::nullopt;
}

bool CommitLog::read_records(const ByteSource& file, std::uint64_t start, std::uint64_t end) {
  for (std::uint64_t position = start, covered = 0; position < end;) {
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
  end_ = file.size();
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
    file.read(record->position + (shared.begin - record->offset),
              bytes.subspan(shared.begin - offset, shared.size()));
  }
}

void CommitLog::overlay_head(const Head& head, std::uint64_t offset, MutableBytes bytes) const {
  const ByteRange shared = ByteRange{offset, offset + bytes.size()}.within(
      {anchor_offset_, anchor_offset_ + head.size()});
  if (shared.empty()) return;
  std::copy_n(&head[shared.begin - anchor_offset_], shared.size(), &bytes[shared.begin - offset]);
}

// A disk may reorder the writes between two syncs, so each step has its own.
void CommitLog::apply(WritableFile& file, Bytes past_end, Durability durability) const {
  const auto sync = [&] {
    if (durability == Durability::disk) file.sync();
  };
  if (file.size() != end_) fail(Cause::locked, "another writer has taken the commit's log away");
  file.write(anchor_offset_, kMark);
  sync();
  Buffer buffer;
  for (const Record& record : records_) {
    stream(file, record.position, record.nbytes, buffer,
           [&](std::uint64_t done, MutableBytes part) {
             overlay_head(kMark, record.offset + done, part);
             file.write(record.offset + done, part);
           });
  }
  if (!past_end.empty()) file.write(file_nbytes_, past_end);
  sync();
  file.write(anchor_offset_, head_);
  sync();
  // If a power cut undoes this, the log no longer counts. Another size means a writer that has come
  // since, and has cut the log off itself.
  if (file.size() == end_) file.resize(file_nbytes_);
}

std::shared_ptr<const ByteSource> CommitLog::view(std::shared_ptr<const ByteSource> file) && {
  return std::make_shared<View>(std::move(*this), std::move(file));
}

CommitLog::Builder::Builder(WritableFile& file, std::uint64_t file_nbytes)
    : file_(file), start_(file.size()), written_end_(start_), log_(file_nbytes, 0) {}

void CommitLog::Builder::add(std::uint64_t offset, Bytes bytes) {
  if (offset + bytes.size() > reserved_end_) reserved_end_ = file_.reserve(offset, bytes.size());
  RecordHead head{offset, bytes.size()};
  append(bytes_of(head));
  log_.records_.push_back({offset, bytes.size(), written_end_ + pending_.size()});
  append(bytes);
  if (pending_.size() >= kLogBufferNbytes) write_pending();
}

CommitLog CommitLog::Builder::finish() && {
  Trailer trailer{{}, 0, start_, log_.file_nbytes_, 0, kLogVersion, kLogSignature};
  std::ignore = file_.read_up_to(0, trailer.anchor);
  trailer.crc = extend_crc(crc_, bytes_of(trailer).first(offsetof(Trailer, crc)));
  append(bytes_of(trailer));
  write_pending();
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
