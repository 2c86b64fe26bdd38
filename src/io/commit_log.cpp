#include "io/commit_log.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab {
namespace {

constexpr std::uint32_t kLogVersion = 1;
constexpr std::array<char, 8> kLogSignature{'h', '5', 's', 'l', 'a', 'b', 'R', 'L'};
constexpr std::size_t kLogBufferNbytes = 1 * kMiB;

// While a log is applied the superblock has this version, so that libhdf5 refuses the mixture.
constexpr std::size_t kVersionInAnchor = 8;
constexpr Byte kVersionWhileApplying = 0xFF;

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
    log_.overlay(*file_, offset, out);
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
  if (trailer.log_start > records_end || trailer.file_nbytes > trailer.log_start) {
    return std::nullopt;
  }

  std::uint32_t crc = 0;
  Buffer buffer;
  stream(file, trailer.log_start, records_end + offsetof(Trailer, crc) - trailer.log_start, buffer,
         [&](std::uint64_t /*done*/, Bytes part) { crc = extend_crc(crc, part); });
  CommitLog log;
  log.file_nbytes_ = trailer.file_nbytes;
  log.note_version(trailer.anchor_offset, trailer.anchor);
  const bool is_valid = crc == trailer.crc &&
                        log.read_records(file, trailer.log_start, records_end) &&
                        log.is_anchored(file, trailer.anchor_offset, trailer.anchor);
  return is_valid ? std::optional(std::move(log)) : std::nullopt;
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

// Applying may have stopped anywhere, so each byte may be the old or the new one.
bool CommitLog::is_anchored(const ByteSource& file, std::uint64_t offset, const Anchor& old) const {
  if (offset >= file_nbytes_ || file_nbytes_ - offset <= kVersionInAnchor) return false;
  const std::size_t nbytes = std::min(old.size(), file_nbytes_ - offset);
  Anchor found{};
  Anchor applied = old;
  file.read(offset, std::span(found).first(nbytes));
  overlay(file, offset, std::span(applied).first(nbytes));
  if (found[kVersionInAnchor] == kVersionWhileApplying) found[kVersionInAnchor] = version_;
  for (std::size_t i = 0; i < nbytes; ++i) {
    if (found[i] != old[i] && found[i] != applied[i]) return false;
  }
  return true;
}

void CommitLog::overlay(const ByteSource& file, std::uint64_t offset, MutableBytes bytes) const {
  const auto end_of = [](const Record& record) { return record.offset + record.nbytes; };
  for (auto record = std::ranges::upper_bound(records_, offset, {}, end_of);
       record != records_.end() && record->offset < offset + bytes.size(); ++record) {
    const std::uint64_t begin = std::max(offset, record->offset);
    const std::uint64_t end = std::min(offset + bytes.size(), end_of(*record));
    file.read(record->position + (begin - record->offset),
              bytes.subspan(begin - offset, end - begin));
  }
  put_version(offset, bytes, version_);
}

void CommitLog::note_version(std::uint64_t anchor_offset, const Anchor& anchor) {
  version_offset_ = anchor_offset + kVersionInAnchor;
  version_ = anchor[kVersionInAnchor];
}

void CommitLog::put_version(std::uint64_t offset, MutableBytes bytes, Byte version) const {
  if (version_offset_ >= offset && version_offset_ - offset < bytes.size()) {
    bytes[version_offset_ - offset] = version;
  }
}

void CommitLog::apply(WritableFile& file) const {
  file.write(version_offset_, {&kVersionWhileApplying, 1});
  Buffer buffer;
  for (const Record& record : records_) {
    stream(file, record.position, record.nbytes, buffer,
           [&](std::uint64_t done, MutableBytes part) {
             put_version(record.offset + done, part, kVersionWhileApplying);
             file.write(record.offset + done, part);
           });
  }
  file.write(version_offset_, {&version_, 1});
  file.sync();
  file.resize(file_nbytes_);  // If a power cut undoes this, applying again does no harm.
}

std::shared_ptr<const ByteSource> CommitLog::view(std::shared_ptr<const ByteSource> file) && {
  return std::make_shared<View>(std::move(*this), std::move(file));
}

CommitLog::Builder::Builder(WritableFile& file, std::uint64_t file_nbytes)
    : file_(file), start_(file.size()), written_end_(start_) {
  log_.file_nbytes_ = file_nbytes;
}

void CommitLog::Builder::add(std::uint64_t offset, Bytes bytes) {
  RecordHead head{offset, bytes.size()};
  append(bytes_of(head));
  log_.records_.push_back({offset, bytes.size(), written_end_ + pending_.size()});
  append(bytes);
  if (pending_.size() >= kLogBufferNbytes) write_pending();
}

CommitLog CommitLog::Builder::finish(std::uint64_t anchor_offset) && {
  Trailer trailer{{}, anchor_offset, start_, log_.file_nbytes_, 0, kLogVersion, kLogSignature};
  std::ignore = file_.read_up_to(anchor_offset, trailer.anchor);
  log_.note_version(anchor_offset, trailer.anchor);
  trailer.crc = extend_crc(crc_, bytes_of(trailer).first(offsetof(Trailer, crc)));
  append(bytes_of(trailer));
  write_pending();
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
