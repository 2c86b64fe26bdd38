// After any failure, a file holds the last commit or the one in progress.

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "io/commit/commit_file.hpp"
#include "io/disk/disk_file.hpp"
#include "support/file_model.hpp"
#include "support/watched_disk.hpp"

namespace test {
namespace {

using Call = WatchedDisk::Call;

// Returns none if libhdf5 refuses to open the file.
std::optional<Contents> contents_unless_refused(const std::string& path) {
  try {
    peer::open_file(path);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  return contents_by_libhdf5(path);
}

// A seeded series of transactions on an empty file, which is the same at each run.
class Script {
 public:
  static constexpr std::size_t kCommits = 4;

  Script(Random& random, slab::Format format)
      : seed_(random.bits()),
        options_{.limits = {},
                 .mode = slab::OpenMode::update,
                 .format = format,
                 .write_cache_nbytes = random.one_of<std::size_t>({1, 1 << 20})} {
    slab::FileOptions creating = options_;
    creating.mode = slab::OpenMode::create;
    const ByteVector user_block = random.bytes(format == slab::Format::latest ? 512 : 0);
    creating.user_block = user_block;
    WatchedDisk().open(path_, creating).close();
    empty_ = load_file(path_);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const ByteVector& empty_file() const { return empty_; }
  [[nodiscard]] const slab::FileOptions& options() const { return options_; }
  void set_durability(slab::Durability durability) { options_.durability = durability; }

  // `tell` gets twice the number of commits that are done, plus 1 while one is in progress.
  void run(h5slab::File file, const std::function<void(std::size_t)>& tell) {
    try {
      run_transactions(file, tell);
    } catch (...) {
      h5slab_file_abandon(file.release());
      throw;
    }
  }

  void run_transactions(const h5slab::File& file, const std::function<void(std::size_t)>& tell) {
    FileModel model(seed_);
    for (std::size_t commit = 0; commit < kCommits; ++commit) {
      for (int i = 0; i < 5; ++i) model.change(file);
      if (commit == 1) {
        file.rollback();
        model.roll_back();
        model.change(file);
      }
      if (states_.size() == commit + 1) states_.push_back(model.now());
      tell(2 * commit + 1);
      file.commit();
      model.commit();
      tell(2 * commit + 2);
    }
  }

  // `stage` is the last that was told.
  void check(const std::string& path, std::size_t stage) const {
    CAPTURE(stage);
    const ByteVector before = load_file(path);
    const Contents found = contents_by_us(h5slab::File(path));
    if (found != states_.at((stage + 1) / 2)) require_contents(found, states_.at(stage / 2));
    const std::optional<Contents> theirs = contents_unless_refused(path);
    REQUIRE((theirs || stage % 2 == 1));
    if (theirs) require_contents(*theirs, found);
    REQUIRE((load_file(path) == before));

    if (before.size() % 2 == 0) {
      h5slab::File::recover(path);
    } else {
      h5slab::File file(path, H5SLAB_MODE_UPDATE);
      file.object().write_attribute("passing", 0);
      file.object().delete_attribute("passing");
      file.close();
    }
    const std::size_t user_block_nbytes = h5slab::File(path).info().user_block_nbytes;
    REQUIRE(
        std::equal(empty_.begin(), empty_.begin() + user_block_nbytes, load_file(path).begin()));
    require_contents(contents_by_libhdf5(path), found);
    REQUIRE(!h5slab::File::recover(path));
  }

 private:
  peer::TemporaryFolder folder_;
  std::string path_ = folder_ / "file.h5";
  std::uint64_t seed_;
  slab::FileOptions options_;
  ByteVector empty_;
  std::vector<Contents> states_{{{"/", {}}}};
};

// Returns the stage at each call that the script makes.
std::vector<std::size_t> record(Script& script, WatchedDisk& disk) {
  std::vector<std::size_t> stages;
  std::size_t stage = 0;
  script.run(disk.open(script.path(), script.options()), [&](std::size_t next) {
    stages.resize(disk.calls.size(), std::exchange(stage, next));
  });
  return stages;
}

// An unsynced write may reach the disk whole, not at all, or in some of its sectors.
void replay(const Call& call, ByteVector& image, Random* luck) {
  constexpr std::uint64_t kSector = WatchedDisk::kSectorNbytes;
  if (luck != nullptr && luck->one_in(3)) return;
  if (call.kind == Call::Kind::resize) image.resize(call.offset);
  if (call.kind != Call::Kind::write) return;
  const bool is_torn = luck != nullptr && luck->one_in(2);
  const std::uint64_t end = call.offset + call.bytes.size();
  image.resize(std::max(image.size(), end));
  for (std::uint64_t at = call.offset, next = 0; at < end; at = next) {
    next = std::min(end, (at / kSector + 1) * kSector);
    if (!is_torn || luck->one_in(2)) {
      std::memcpy(&image[at], &call.bytes[at - call.offset], next - at);
    }
  }
}

// Passes `check` what a power cut may leave of the file before each call, and that call's number.
void for_each_power_cut(const std::vector<Call>& calls, ByteVector durable, Random& random,
                        const std::function<void(const ByteVector&, std::size_t)>& check) {
  for (std::size_t cut = 0, synced = 0; cut < calls.size(); ++cut) {
    for (int variant = 0; variant < 4; ++variant) {  // Keep all, drop all, and two at random.
      CAPTURE(cut, variant);
      ByteVector image = durable;
      for (std::size_t i = synced; i < cut && variant != 1; ++i) {
        replay(calls[i], image, variant > 1 ? &random : nullptr);
      }
      check(image, cut);
    }
    for (; calls[cut].kind == Call::Kind::sync && synced < cut; ++synced) {
      replay(calls[synced], durable, nullptr);
    }
  }
}

slab::Format default_or_latest() {
  return GENERATE(slab::Format::automatic, slab::Format::latest);
}

}  // namespace

TEST_CASE("no commit is lost when a write, a sync or a truncation fails") {
  const slab::Format format = default_or_latest();
  for_each_seed(1, [&](Random& random) {
    Script script(random, format);
    WatchedDisk clean;
    const std::size_t call_count = record(script, clean).size();
    for (std::size_t n = 0; n < 2 * call_count; ++n) {
      CAPTURE(n);
      save_file(script.path(), script.empty_file());
      WatchedDisk disk;
      disk.first_failing = n / 2;
      if (n % 2 == 0) disk.last_failing = n / 2;
      std::size_t stage = 0;
      try {
        script.run(disk.open(script.path(), script.options()),
                   [&](std::size_t now) { stage = now; });
        REQUIRE(n % 2 == 0);  // A write that failed only once may have been made again.
      } catch (const h5slab::Error&) {
        require_error(H5SLAB_ERROR_IO, {"the planted fault"}, [] { throw; });
      }
      script.check(script.path(), stage);
    }
  });
}

TEST_CASE("no commit is lost when the power fails") {
  const slab::Format format = default_or_latest();
  for_each_seed(1, [&](Random& random) {
    Script script(random, format);
    WatchedDisk disk;
    const std::vector<std::size_t> stages = record(script, disk);
    disk.calls.resize(stages.size());
    for_each_power_cut(disk.calls, script.empty_file(), random,
                       [&](const ByteVector& image, std::size_t cut) {
                         save_file(script.path(), image);
                         script.check(script.path(), stages[cut]);
                       });
  });
}

TEST_CASE("a file that is replaced in place is the old one or the new one when the power fails") {
  const std::size_t old_block = GENERATE(0, 1024);
  const std::size_t new_block = GENERATE(0, 512, 1 << 16);
  const std::uint64_t new_count = GENERATE(10, 9000);
  CAPTURE(old_block, new_block, new_count);
  const Sample sample({.shape = {3000}}, peer::Format::earliest,
                      [&](hid_t creation) { ok(H5Pset_userblock(creation, old_block)); });
  const std::string copy = sample.path() + ".copy";
  std::filesystem::create_hard_link(sample.path(), sample.path() + ".link");
  const ByteVector old_bytes = load_file(sample.path());
  const Contents old = contents_by_libhdf5(sample.path());
  const Contents next{{"/", {}}, {"/y", {false, {new_count}, counting(new_count, 5)}}};

  Random random(1);
  const ByteVector user_block = random.bytes(new_block);
  WatchedDisk disk;
  h5slab::File file = disk.open(
      sample.path(), {.limits = {}, .mode = slab::OpenMode::replace, .user_block = user_block});
  file.object()
      .create_dataset("y", h5slab::Type::of<int>(), {new_count})
      .write(next.at("/y").values);
  file.close();
  require_contents(contents_by_libhdf5(sample.path() + ".link"), next);

  std::erase_if(disk.calls,
                [&](const Call& call) { return call.file != slab::id_of_path(sample.path()); });
  for_each_power_cut(disk.calls, old_bytes, random, [&](const ByteVector& image, std::size_t) {
    save_file(copy, image);
    const Contents found = contents_by_us(h5slab::File(copy));
    if (found != old) require_contents(found, next);
    require_contents(contents_unless_refused(copy).value_or(found), found);
    h5slab::File::recover(copy);
    require_same(load_file(copy), found == old ? old_bytes : load_file(sample.path()));
  });
}

TEST_CASE("no commit is lost when the writer is killed") {
  using Clock = std::chrono::steady_clock;
  const slab::Format format = default_or_latest();
  const auto durability = GENERATE(slab::Durability::disk, slab::Durability::process);
  void* const shared =
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto& stage = *new (shared) std::atomic<std::size_t>;
  for_each_seed(1, [&](Random& random) {
    Script script(random, format);
    script.set_durability(durability);
    const auto run = [&] {
      script.run(h5slab::File(new h5slab_file{slab::open_file(script.path(), script.options())}),
                 [&](std::size_t now) { stage = now; });
    };
    const Clock::time_point start = Clock::now();
    run();
    const Clock::duration per_stage = (Clock::now() - start) / (2 * Script::kCommits);
    for (int kills = 0; kills < 10; ++kills) {
      save_file(script.path(), script.empty_file());
      stage = 0;
      const pid_t child = fork();
      REQUIRE(child >= 0);
      if (child == 0) {
        try {
          run();
          pause();
        } catch (...) {
          stage = SIZE_MAX;
        }
        _exit(1);
      }
      for (const std::size_t awaited = random.below(2 * Script::kCommits); stage < awaited;) {
        std::this_thread::sleep_for(std::chrono::microseconds(20));
      }
      std::this_thread::sleep_for(per_stage * random.below(100) / 100);
      kill(child, SIGKILL);
      int status = 0;
      waitpid(child, &status, 0);
      REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
      script.check(script.path(), stage);
    }
  });
  munmap(shared, 4096);
}

TEST_CASE("a call that meets a full disk is undone, and all before it is kept") {
  const slab::Format format = default_or_latest();
  int failures = 0;
  for_each_seed(8, [&](Random& random) {
    const Script script(random, format);
    WatchedDisk disk;
    h5slab::File file = disk.open(script.path(), script.options());
    // It takes the later changes past the bytes that are held in memory.
    file.object().create_dataset("filler", h5slab::Type::of<int>(), {20000}).write(counting(20000));
    FileModel model(random.bits());
    const auto require_model = [&](Contents found) {
      REQUIRE(found.extract("/filler").mapped().values == counting(20000));
      require_contents(found, model.now());
    };
    for (int step = 0; step < 80; ++step) {
      CAPTURE(step);
      disk.room_nbytes = random.one_in(2) ? random.skewed(5000) - 1 : SIZE_MAX;
      try {
        step % 40 == 39 ? file.commit() : model.change(file);
      } catch (const h5slab::Error&) {
        require_error(H5SLAB_ERROR_IO, {"no room"}, [] { throw; });
        require_model(contents_by_us(file));
        ++failures;
      }
    }
    disk.room_nbytes = SIZE_MAX;
    file.close();
    require_model(contents_by_libhdf5(script.path()));
  });
  CHECK(failures > 0);
}

TEST_CASE("a writer goes on after a limit on the file's size, and exits cleanly") {
  const Sample sample({.shape = {100}}, GENERATE(peer::Format::earliest, peer::Format::latest));
  const bool closes = GENERATE(false, true);
  CHECK(succeeds_in_child([&]() -> bool {
    const rlimit limit{50000, 50000};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &limit);
    h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    const std::vector<int> values = counting(100000);
    const auto overflow = [&] {
      const h5slab::Dataset big = file.object().create_dataset(
          "big", h5slab::Type::of<int>(), {values.size()}, {.chunk_shape = {1000}});
      const h5slab_status status =
          h5slab_dataset_write(big.get(), nullptr, nullptr, nullptr, values.data(),
                               values.size() * sizeof(int), nullptr);
      const bool is_undone = big.read<int>() == std::vector(values.size(), 0);
      file.object().delete_link("big");
      return status == H5SLAB_ERROR_IO && is_undone;
    };
    file.dataset("x").write(counting(100, 5));
    if (!overflow()) return false;
    file.commit();
    if (!overflow()) return false;
    if (closes) file.close();
    H5close();  // As an exit does.
    std::ignore = file.release();
    return true;
  }));
  require_contents(contents_by_libhdf5(sample.path()),
                   {{"/", {}}, {"/x", {false, {100}, counting(100, 5)}}});
}

TEST_CASE("a commit that failed after it had begun to count is finished by the next") {
  const Sample sample({.shape = {100}});
  WatchedDisk disk;
  h5slab::File file = disk.open(sample.path(), {.limits = {}, .mode = slab::OpenMode::update});
  file.dataset("x").write(counting(100, 5));
  file.commit();
  const auto mark = std::ranges::find(disk.calls, Call::Kind::sync, &Call::kind) + 1;
  disk.first_failing = disk.last_failing = disk.calls.size() + (mark - disk.calls.begin()) + 2;
  file.dataset("x").write(counting(100, 7));
  require_error(H5SLAB_ERROR_IO, {"planted"}, [&] { file.commit(); });
  require_error(H5SLAB_ERROR_IO, {"commit again"}, [&] { file.object().create_group("g"); });
  file.commit();
  file.object().create_group("g");
  file.close();
  require_contents(contents_by_libhdf5(sample.path()),
                   {{"/", {}}, {"/g", {}}, {"/x", {false, {100}, counting(100, 7)}}});
}

TEST_CASE("a writer goes on after a failed first commit") {
  const Sample sample({.shape = {100}});
  WatchedDisk disk;
  h5slab::File file = disk.open(sample.path(), {.limits = {}, .mode = slab::OpenMode::replace});
  file.object().write_attribute("first", 1);
  const bool is_named = GENERATE(false, true);
  disk.failing_kind = is_named ? Call::Kind::sync_name : Call::Kind::publish;
  require_error(H5SLAB_ERROR_IO, {}, [&] { file.commit(); });
  disk.failing_kind.reset();
  file.rollback();
  file.object().write_attribute("second", 2);
  file.close();
  Node root{.attributes = {{"second", 2}}};
  if (is_named) root.attributes["first"] = 1;
  require_contents(contents_by_libhdf5(sample.path()), {{"/", root}});
}

TEST_CASE("a writer that is refused leaves a growing file alone") {
  const Sample sample({.shape = {100}}, peer::Format::latest);
  auto disk = slab::open_writable_file(sample.path(), slab::Locking::off);
  const slab::Sighting seen(*disk);
  slab::CommitFile file(std::move(disk), {seen, {seen.nbytes, 0}});
  ByteVector grown = load_file(sample.path());
  grown.resize(grown.size() + 100);
  save_file(sample.path(), grown);
  file.roll_back();
  require_same(load_file(sample.path()), grown);
}

TEST_CASE("a replaced file is the old one or the new one, whatever fails") {
  const Sample sample({.shape = {100}});
  const ByteVector old = load_file(sample.path());
  for (std::size_t n = 0;; ++n) {
    WatchedDisk disk;
    disk.first_failing = n;
    try {
      h5slab::File file = disk.open(sample.path(), {.limits = {}, .mode = slab::OpenMode::replace});
      file.object().create_dataset("y", h5slab::Type::of<int>(), {3}).write(counting(3));
      file.close();
      break;
    } catch (const h5slab::Error& error) {
      REQUIRE(error.status() == H5SLAB_ERROR_IO);
    }
    if (disk.calls[n].kind == Call::Kind::sync_name) break;
    require_same(load_file(sample.path()), old);
    const std::filesystem::directory_iterator files(
        std::filesystem::path(sample.path()).parent_path());
    REQUIRE(std::distance(files, {}) == 1);
  }
  require_contents(contents_by_libhdf5(sample.path()),
                   {{"/", {}}, {"/y", {false, {3}, counting(3)}}});
}

}  // namespace test
