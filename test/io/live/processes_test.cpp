// Writers and readers in processes of their own, which are stopped and killed at random.

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <thread>

#include "support/live_files.hpp"

namespace test {
namespace {

// The processes share it. Each commit has its number as an attribute of the root.
struct Board {
  std::atomic<int> commit_count;
  std::array<std::atomic<std::uint64_t>, 1 << 22> digests;  // Those are of the model.
  std::atomic<int> latest_commit;                           // It has ended.
  std::atomic<int> checks;
  std::atomic<int> checks_of_old_commits;
  std::atomic<int> stale_reads;
};

constexpr const char* kCommitAttribute = "the commit";

std::uint64_t digest_of(const Contents& contents) {
  std::uint64_t digest = 0;
  const auto add = [&](std::uint64_t word) { digest = (digest ^ word) * 0x100000001B3 + 1; };
  for (const auto& [path, node] : contents) {
    add(std::hash<std::string>()(path) + (node.is_group ? 1 : 0));
    std::ranges::for_each(node.shape, add);
    std::ranges::for_each(node.values, add);
    for (const auto& [name, value] : node.attributes) {
      if (name != kCommitAttribute) add(std::hash<std::string>()(name) + value);
    }
  }
  return digest;
}

void write_for_a_while(Board& board, const std::string& path, Random& random) {
  const bool replaces = random.one_in(3);
  const h5slab::File file =
      open_hasty_writer(path, replaces ? H5SLAB_MODE_REPLACE : H5SLAB_MODE_UPDATE);
  const h5slab::Object root = file.object();
  for (const h5slab::Entry& link : root.links()) root.delete_link(link.name);
  for (const h5slab::Entry& attribute : root.attributes()) root.delete_attribute(attribute.name);
  FileModel model(random.bits());
  for (std::uint64_t commits = random.between(1, 40); commits > 0; --commits) {
    for (std::uint64_t changes = random.below(4); changes > 0; --changes) model.change(file);
    const int number = ++board.commit_count;
    board.digests.at(number) = digest_of(model.now());
    root.write_attribute(kCommitAttribute, number);
    change_and_commit(model, file, 0);
    board.latest_commit = number;
    if (!random.one_in(10)) continue;
    model.change(file);
    file.rollback();
    model.roll_back();
  }
}

void require_that(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

// Returns the number of the commit that it found.
int check_reader(Board& board, const h5slab::File& file, Random& random) {
  // The image passes by all caches.
  const std::vector<std::byte> image = random.one_in(2) ? file.image() : std::vector<std::byte>();
  const Contents found =
      image.empty() ? contents_by_us(file) : contents_by_us(h5slab::File::open_memory(image));
  const int number = found.at("/").attributes.at(kCommitAttribute);
  require_that(digest_of(found) == board.digests.at(number), "the contents are not the commit's");
  ++board.checks;
  if (number < board.latest_commit) ++board.checks_of_old_commits;
  return number;
}

void read_for_a_while(Board& board, const std::string& path, Random& random) {
  int least = board.latest_commit;
  const h5slab::File file = open_with_swmr(path);
  for (std::uint64_t rounds = random.between(1, 10); rounds > 0; --rounds) {
    try {
      const int number = check_reader(board, file, random);
      require_that(number >= least, "the commit is not the latest");
      for (std::uint64_t checks = random.below(4); checks > 0; --checks) {
        require_that(check_reader(board, file, random) == number, "the commit has changed");
      }
    } catch (const h5slab::Error& error) {
      if (error.status() != H5SLAB_ERROR_STALE) throw;
      ++board.stale_reads;
    }
    least = board.latest_commit;
    file.refresh();
  }
}

// It repeats its work until it is killed, and exits only on a failure.
class Worker {
 public:
  Worker(std::function<void(Random&)> work, std::uint64_t seed) : work_(std::move(work)) {
    start(seed);
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { std::ignore = end(); }

  void send(int signal) const { kill(process_, signal); }

  // Returns whether it had not failed.
  [[nodiscard]] bool restart(std::uint64_t seed) {
    const bool was_running = end();
    start(seed);
    return was_running;
  }

 private:
  void start(std::uint64_t seed) {
    process_ = fork();
    REQUIRE(process_ >= 0);
    if (process_ != 0) return;
    try {
      for (Random random(seed);;) work_(random);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
    }
    _exit(1);
  }

  [[nodiscard]] bool end() const {
    send(SIGKILL);
    int status = 0;
    waitpid(process_, &status, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  }

  std::function<void(Random&)> work_;
  pid_t process_ = 0;
};

}  // namespace

TEST_CASE("readers see the model of their commit, while both sides are stopped and killed") {
  const peer::TemporaryFolder folder;
  const std::string path = folder / "file.h5";
  void* const shared =
      mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  Board& board = *static_cast<Board*>(shared);
  Random random(1);
  open_hasty_writer(path).close();
  write_for_a_while(board, path, random);

  const auto write = [&](Random& own) { write_for_a_while(board, path, own); };
  const auto read = [&](Random& own) { read_for_a_while(board, path, own); };
  std::array<Worker, 4> workers{Worker(write, 2), Worker(read, 3), Worker(read, 4),
                                Worker(read, 5)};
  const auto let_time_pass = [&] {
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(20'000)));
  };
  int kills = 0;
  int stops = 0;
  while (board.checks < (is_full_run() ? 100'000 : 3000) || kills < 20) {
    let_time_pass();
    Worker& victim = workers.at(random.one_in(2) ? 0 : random.below(workers.size()));
    if (random.one_in(2)) {
      REQUIRE(victim.restart(random.bits()));
      ++kills;
    } else {
      victim.send(SIGSTOP);
      let_time_pass();
      victim.send(SIGCONT);
      ++stops;
    }
  }
  for (Worker& worker : workers) REQUIRE(worker.restart(0));
  std::cout << board.checks << " checks, " << board.checks_of_old_commits
            << " of them behind the writer; " << board.commit_count << " commits, " << kills
            << " kills, " << stops << " stops, " << board.stale_reads << " stale reads\n";
  CHECK(board.checks_of_old_commits > 0);
  CHECK(board.stale_reads < board.checks / 10);
  munmap(shared, sizeof(Board));
}

TEST_CASE("a reader that is stopped in its open keeps no writer out") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  return skip("under a sanitizer, a reader tests the flock in its own process");
#endif
  const Sample sample({.shape = {10}});
  const Worker reader([&](Random&) { open_with_swmr(sample.path()); }, 0);
  Random random(1);
  for (int i = 0; i < 400; ++i) {
    std::this_thread::sleep_for(std::chrono::microseconds(random.below(300)));
    reader.send(SIGSTOP);
    REQUIRE_NOTHROW(open_hasty_writer(sample.path()));
    reader.send(SIGCONT);
  }
}

}  // namespace test
