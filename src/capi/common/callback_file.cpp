#include "capi/common/callback_file.hpp"

#include <optional>
#include <vector>

#include "base/per_process.hpp"
#include "capi/common/boundary.hpp"
#include "io/memory_file.hpp"
#include "io/sweep_lock.hpp"

namespace slab {
namespace {

class CallbackFile final : public PathlessFile {
 public:
  CallbackFile(const h5slab_source& source, std::shared_ptr<const void> owner)
      : source_(source), owner_(std::move(owner)) {}

  [[nodiscard]] SourceProfile profile() const override {
    if (source_.is_slow == 0) return {};
    return {.max_gap_nbytes = 512 * kKiB, .max_joined_nbytes = 4 * kMiB, .is_slow = true};
  }

  [[nodiscard]] std::uint64_t size() const override {
    const auto turn = turn_at(0);
    std::uint64_t nbytes = 0;
    call("tell its size", source_.get_size, &nbytes);
    return nbytes;
  }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    const auto turn = turn_at(offset);
    MutableBytes rest = out;
    while (!rest.empty()) {
      std::size_t nbytes = 0;
      call("read", source_.read, offset, rest.data(), rest.size(), &nbytes);
      if (nbytes > rest.size()) {
        fail(Cause::io, "the source says that it read {} bytes, but only {} were asked for", nbytes,
             rest.size());
      }
      if (nbytes == 0) break;
      rest = rest.subspan(nbytes);
      offset += nbytes;
    }
    return out.size() - rest.size();
  }

  void write(std::uint64_t offset, Bytes bytes) override {
    const auto turn = turn_at(offset);
    if (!bytes.empty()) call("write", source_.write, offset, bytes.data(), bytes.size());
  }

  void resize(std::uint64_t nbytes) override {
    const auto turn = turn_at(nbytes);
    call("change its size", source_.resize, nbytes);
  }

  void erase(std::uint64_t offset, std::uint64_t nbytes) override {
    const std::vector<Byte> zeros(std::min<std::uint64_t>(nbytes, kMiB));
    for (std::uint64_t done = 0; done < nbytes; done += zeros.size()) {
      write(offset + done, Bytes(zeros).first(std::min(zeros.size(), nbytes - done)));
    }
  }

  void sync() override {
    const auto turn = turn_at(0);
    if (source_.flush != nullptr) call("flush", source_.flush);
  }

  [[nodiscard]] std::uint64_t next_data(std::uint64_t offset) const override { return offset; }

 private:
  [[nodiscard]] std::optional<SweepLock::Turn> turn_at(std::uint64_t offset) const {
    if (source_.is_thread_safe != 0) return std::nullopt;
    return std::make_optional<SweepLock::Turn>(turns_.get(), offset);
  }

  template <class Callback, class... Args>
  void call(const char* deed, Callback callback, Args... arguments) const {
    if (const char* const failure = callback(arguments..., source_.context)) {
      fail(Cause::io, "the source failed to {}: {}", deed, quote(failure));
    }
  }

  h5slab_source source_;
  std::shared_ptr<const void> owner_;
  PerProcess<SweepLock> turns_;
};

}  // namespace

std::unique_ptr<WritableFile> make_callback_file(const h5slab_source& source, bool writes,
                                                 std::shared_ptr<const void> owner) {
  required(source.get_size, "the source's get_size");
  required(source.read, "the source's read");
  if (writes) {
    required(source.write, "the mode writes, but the source's write");
    required(source.resize, "the mode writes, but the source's resize");
  }
  return std::make_unique<CallbackFile>(source, std::move(owner));
}

}  // namespace slab
