// A reader sees one whole commit, wherever a writer's steps fall among its own.

#include <sys/wait.h>
#include <unistd.h>

#include "file/committed_bytes.hpp"
#include "support/live_files.hpp"
#include "support/watched_disk.hpp"

namespace test {
namespace {

class InterruptedSource final : public slab::ByteSource {
 public:
  InterruptedSource(std::shared_ptr<const ByteSource> bytes, std::function<void()> before_fetch)
      : bytes_(std::move(bytes)), before_fetch_(std::move(before_fetch)) {}

  [[nodiscard]] slab::FileId id() const override { return bytes_->id(); }
  [[nodiscard]] std::uint64_t size() const override { return bytes_->size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset,
                                       slab::MutableBytes out) const override {
    const std::scoped_lock lock(mutex_);
    before_fetch_();
    return bytes_->read_up_to(offset, out);
  }

 private:
  std::shared_ptr<const ByteSource> bytes_;
  std::function<void()> before_fetch_;
  mutable std::mutex mutex_;
};

void overwrite_with_libhdf5(const std::string& path, int value) {
  const Id file = peer::open_file(path, H5F_ACC_RDWR);
  const Id x(H5Dopen2(file, "x", H5P_DEFAULT));
  peer::write_all(x, std::vector<int>(peer::product(peer::shape_of(x)), value).data());
}

// The child ends as if it were killed, just before its call to the disk with this number. Returns
// whether it came that far.
bool dies_overwriting(const std::string& path, std::size_t fatal_call, int value) {
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    WatchedDisk disk;
    disk.before_call = [&] {
      if (disk.calls.size() == fatal_call) _exit(0);
    };
    const h5slab::File file = disk.open(path, {.limits = {}, .mode = slab::OpenMode::update});
    const h5slab::Dataset x = file.dataset("x");
    x.write(std::vector<int>(x.space().selected_count(), value));
    file.commit();
    _exit(1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  REQUIRE(WIFEXITED(status));
  return WEXITSTATUS(status) == 0;
}

}  // namespace

TEST_CASE("a reader keeps its commit, with another between each pair of its fetches") {
  for_each_seed(6, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    const h5slab::File writer = open_hasty_writer(path);
    FileModel model(random.bits());
    change_and_commit(model, writer, 80);
    const Contents held = model.committed();
    int fetch_count = 0;
    const auto commit = [&] {
      ++fetch_count;
      change_and_commit(model, writer, random.between(1, 3));
    };
    const auto bytes =
        std::make_shared<InterruptedSource>(slab::open_committed_bytes(path, {}), commit);
    const h5slab::File reader(
        new h5slab_file(std::make_shared<slab::File>(path, bytes, slab::FileOptions())));
    require_contents(contents_by_us(reader), held);
    REQUIRE(fetch_count > 5);
    require_contents(contents_by_us(open_as_stranger(path)), model.committed());
  });
}

TEST_CASE("a reader that comes at any step of a commit keeps the old one or the new") {
  const bool has_user_block = GENERATE(false, true);
  for_each_seed(3, [&](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    const ByteVector user_block = random.bytes(has_user_block ? 512 : 0);
    WatchedDisk disk;
    const h5slab::File writer =
        disk.open(path, {.limits = {}, .mode = slab::OpenMode::create, .user_block = user_block});
    FileModel model(random.bits());
    std::vector<std::pair<h5slab::File, Contents>> readers;
    for (int commit = 0; commit < 4; ++commit) {
      for (int i = 0; i < 10; ++i) model.change(writer);
      bool counts = false;
      disk.before_call = [&] {
        // An earlier reader's store is one that the writer knows of, and a new one is not.
        const std::uint64_t kept_nbytes =
            random.one_in(8) ? random.between(64, 66) << 20 : 64 << 20;
        h5slab::File reader = open_as_stranger(path, {.kept_nbytes = kept_nbytes, .limits = {}});
        counts = counts || slab::CommitLog::is_marked(*slab::open_local_file(path));
        readers.emplace_back(std::move(reader), counts ? model.now() : model.committed());
      };
      writer.commit();
      disk.before_call = nullptr;
      model.commit();
    }
    for (int commit = 0; commit < 5; ++commit) change_and_commit(model, writer, 10);
    for (const auto& [reader, expected] : readers) {
      require_contents(contents_by_us(reader), expected);
      const std::vector<char> found = reader.user_block();
      require_same({found.begin(), found.end()}, user_block);
    }
  });
}

TEST_CASE("a reader keeps its commit through one writer after another, and through mode w") {
  for_each_seed(4, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    std::vector<std::pair<h5slab::File, Contents>> readers;
    std::optional<FileModel> model;
    for (int turn = 0; turn < 6; ++turn) {
      const bool replaces = turn % 3 == 0;
      if (replaces) model.emplace(random.bits());
      h5slab::File writer =
          open_hasty_writer(path, replaces ? H5SLAB_MODE_REPLACE : H5SLAB_MODE_UPDATE);
      change_and_commit(*model, writer, random.between(1, 30));
      readers.emplace_back(open_as_stranger(path), model->committed());
      change_and_commit(*model, writer, random.between(1, 5));
      writer.close();
      require_contents(contents_by_libhdf5(path), model->committed());
      readers.emplace_back(open_with_swmr(path), model->committed());
    }
    for (const auto& [reader, expected] : readers) {
      require_contents(contents_by_us(reader), expected);
      reader.refresh();
      require_contents(contents_by_us(reader), model->committed());
    }
  });
}

TEST_CASE("a reader outlives a writer that dies at any step, and is stale after libhdf5") {
  enum class Successor : std::uint8_t { none, ours, recovery, libhdf5 };
  const auto successor =
      GENERATE(Successor::none, Successor::ours, Successor::recovery, Successor::libhdf5);
  constexpr std::size_t kCount = 30'000;
  bool has_died = true;
  int kept_count = 0;
  for (std::size_t fatal_call = 0; has_died; ++fatal_call) {
    CAPTURE(static_cast<int>(successor), fatal_call);
    const Sample sample({.shape = {kCount}});
    const Contents old = contents_by_libhdf5(sample.path());
    const h5slab::File reader = open_with_swmr(sample.path());
    has_died = dies_overwriting(sample.path(), fatal_call, 7);
    const bool is_marked = load_file(sample.path()).at(8) == 0xFF;
    std::vector<int> latest = sample.open().read<int>();
    REQUIRE((latest == counting(kCount) || latest == std::vector(kCount, 7)));

    if (successor == Successor::ours) {
      open_hasty_writer(sample.path()).dataset("x").write(latest = counting(kCount, 5));
    } else if (successor == Successor::recovery) {
      h5slab::File::recover(sample.path());
    } else if (successor == Successor::libhdf5 && !is_marked) {
      overwrite_with_libhdf5(sample.path(), 9);
      latest.assign(kCount, 9);
      REQUIRE(!uncached_contents(reader));
    }
    const std::optional<Contents> found = uncached_contents(reader);
    require_contents(found.value_or(old), old);
    kept_count += found ? 1 : 0;
    reader.refresh();
    REQUIRE((reader.dataset("x").read<int>() == latest));
  }
  // A machine that stalls the writer just before a write can make a reader stale.
  CHECK(kept_count >= (successor == Successor::libhdf5 ? 1 : 6));
}

TEST_CASE("a reader is stale while libhdf5 has overwritten a dead writer's file, and holds it") {
  const Sample sample({.shape = {100'000}});
  const h5slab::File reader = open_with_swmr(sample.path());
  REQUIRE(!dies_overwriting(sample.path(), SIZE_MAX, 7));
  const Id file = peer::open_file(sample.path(), H5F_ACC_RDWR);
  const Id x(H5Dopen2(file, "x", H5P_DEFAULT));
  peer::write_all(x, counting(100'000, 3).data());
  require_error(H5SLAB_ERROR_STALE, {"refresh"},
                [&] { std::ignore = reader.dataset("x").read<int>(); });
  require_error(H5SLAB_ERROR_LOCKED, {}, [&] { reader.refresh(); });
  CHECK(!reader.wait_for_commit(0.01));
}

}  // namespace test
