// What readers beside a writer cost the writer, and themselves. The readers are other processes.

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <h5slab.hpp>
#include <random>
#include <thread>

#include "bench/data.hpp"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kRounds = 7;
constexpr int kReaders = 8;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <class T>
T& shared_with_children() {
  return *new (mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
      T();
}

// Each child runs `work`, which calls its argument when it is ready, until it is killed.
class Children {
 public:
  Children(int count, const std::function<void(const std::function<void()>&)>& work) {
    static auto& ready_count = shared_with_children<std::atomic<int>>();
    ready_count = 0;
    while (std::ssize(processes_) < count) {
      if (processes_.emplace_back(fork()) != 0) continue;
      work([] { ++ready_count; });
      _exit(0);
    }
    while (ready_count < count) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;
  ~Children() {
    for (const pid_t process : processes_) kill(process, SIGKILL);
    for (const pid_t process : processes_) waitpid(process, nullptr, 0);
  }

 private:
  std::vector<pid_t> processes_;
};

h5slab::File open_reader(const std::string& path) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.swmr = 1;
  return h5slab::File(path, &options);
}

h5slab::File open_writer(const std::string& path, h5slab_durability durability) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.durability = durability;
  return {path, H5SLAB_MODE_UPDATE_OR_CREATE, options};
}

// Returns the path of a new file, whose dataset "x" has so many numbers and can grow.
std::string fresh_file(std::size_t count) {
  std::string path = data_folder() / "live.h5";
  std::filesystem::remove(path);
  open_writer(path, H5SLAB_DURABILITY_PROCESS)
      .object()
      .create_dataset("x", h5slab::Type::of<float>(), h5slab::Space({count}, {H5SLAB_UNLIMITED}),
                      {.chunk_shape = {std::clamp<std::size_t>(count, 1024, 1 << 18)}})
      .write(std::vector<float>(count));
  return path;
}

struct CommitJob {
  const char* name;
  std::size_t count;  // Each commit writes so many numbers.
  bool appends;
  int commits;
  h5slab_durability durability;
};

enum class Readers : std::uint8_t { none, idle, following };

// Returns the writer's processor time for a change and its commit.
double time_commits(const CommitJob& job, Readers kind) {
  const std::string path = fresh_file(job.count);
  const Children readers(kind == Readers::none ? 0 : kReaders, [&](const auto& say_ready) {
    const h5slab::File file = open_reader(path);
    const h5slab::Dataset x = file.dataset("x");
    say_ready();
    while (kind == Readers::following && file.wait_for_commit()) {
      h5slab::Space last = x.space();
      std::ignore = x.read<float>(last.select_hyperslab({last.shape()[0] - 1}, {1}, {1}));
    }
    pause();
  });
  const h5slab::File file = open_writer(path, job.durability);
  const h5slab::Dataset x = file.dataset("x");
  const std::vector<float> values(job.count, 1);
  const std::clock_t start = std::clock();
  for (int i = 0; i < job.commits; ++i) {
    job.appends ? x.append(0, job.count, values.data(), job.count * sizeof(float))
                : x.write(values);
    file.commit();
  }
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / job.commits;
}

void report_commits() {
  fmt::print(
      "| A change and its commit | Alone | With {0} idle readers | With {0} that follow "
      "|\n|---|--:|--:|--:|\n",
      kReaders);
  for (const CommitJob& job : std::initializer_list<CommitJob>{
           {"Append 64 bytes", 16, true, 200, H5SLAB_DURABILITY_DISK},
           {"The same, without syncs", 16, true, 4000, H5SLAB_DURABILITY_PROCESS},
           {"Append 1 MiB", 1 << 18, true, 100, H5SLAB_DURABILITY_DISK},
           {"Overwrite 1 MiB", 1 << 18, false, 100, H5SLAB_DURABILITY_DISK},
           {"The same, without syncs", 1 << 18, false, 300, H5SLAB_DURABILITY_PROCESS},
           {"Overwrite 24 MiB", 6 << 20, false, 10, H5SLAB_DURABILITY_DISK}}) {
    std::vector<double> alone;
    std::vector<double> idle;
    std::vector<double> following;
    for (int round = 0; round < kRounds; ++round) {
      alone.push_back(time_commits(job, Readers::none));
      idle.push_back(time_commits(job, Readers::idle) / alone.back());
      following.push_back(time_commits(job, Readers::following) / alone.back());
    }
    fmt::print("| {} | {:.0f} µs | {:.2f} | {:.2f} |\n", job.name, median(alone) * 1e6,
               median(idle), median(following));
  }
}

// Opens the file, and reads `count` elements with this stride from each of `reads` places.
double time_reads(const std::string& path, std::uint64_t reads, std::uint64_t count,
                  std::uint64_t stride) {
  std::vector<float> values(count);
  std::mt19937_64 random(reads);
  const h5slab::Dataset x = h5slab::File(path).dataset("x");
  const Clock::time_point start = Clock::now();
  h5slab::Space space = x.space();
  const std::uint64_t starts = space.shape()[0] - (count - 1) * stride;
  for (; reads > 0; --reads) {
    x.read(values.data(), count * sizeof(float),
           {.file_space = &space.select_hyperslab({random() % starts}, {stride}, {count})});
  }
  return Seconds(Clock::now() - start).count();
}

void report_reads() {
  struct ReadJob {
    const char* name;
    DataFile data;
    std::uint64_t reads;
    std::uint64_t count;
    std::uint64_t stride;
  };
  fmt::print("\n| Read | Closed file | Beside a writer |\n|---|--:|--:|\n");
  for (const ReadJob& job : std::initializer_list<ReadJob>{
           {"1 GiB, whole", line_raw(), 1, 1 << 28, 1},
           {"Every 10th of it", line_raw(), 1, (1 << 28) / 10, 10},
           {"20,000 single numbers of it", line_raw(), 20'000, 1, 1},
           {"Every 10th of 256 MiB, compressed", line_gzip(), 1, (1 << 26) / 10, 10}}) {
    const std::string path = path_of(job.data);
    std::vector<double> closed;
    std::vector<double> live;
    for (int round = 0; round < kRounds; ++round) {
      // A fork slows what follows, so both sides have one.
      const auto time_beside = [&](const std::string& written) {
        const Children writer(1, [&](const auto& say_ready) {
          const h5slab::File file = open_writer(written, H5SLAB_DURABILITY_PROCESS);
          say_ready();
          pause();
        });
        return time_reads(path, job.reads, job.count, job.stride);
      };
      closed.push_back(time_beside(fresh_file(1)));
      live.push_back(time_beside(path) / closed.back());
    }
    fmt::print("| {} | {:.1f} ms | {:.2f} |\n", job.name, median(closed) * 1e3, median(live));
  }
}

void report_waits() {
  constexpr int kCommits = 200;
  struct Sightings {
    std::atomic<int> reader_count;
    std::array<std::array<Clock::time_point, kCommits + 1>, kReaders> by_reader;
  };
  auto& seen = shared_with_children<Sightings>();
  const std::string path = fresh_file(1);
  const Children readers(kReaders, [&](const auto& say_ready) {
    auto& own = seen.by_reader.at(seen.reader_count++);
    const h5slab::File file = open_reader(path);
    const h5slab::Dataset x = file.dataset("x");
    say_ready();
    for (std::uint64_t known = 1; file.wait_for_commit();) {
      for (const std::uint64_t length = x.space().shape()[0]; known < length; ++known) {
        own.at(known) = Clock::now();
      }
    }
  });
  const h5slab::File file = open_writer(path, H5SLAB_DURABILITY_DISK);
  std::vector<Clock::time_point> ends(1);
  for (const float value = 0; ends.size() <= kCommits;) {
    file.dataset("x").append(0, 1, &value, sizeof value);
    file.commit();
    ends.push_back(Clock::now());
    std::this_thread::sleep_for(std::chrono::microseconds(15'000 + 37 * ends.size()));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  std::vector<double> delays;
  for (const auto& own : seen.by_reader) {
    for (int i = 1; i <= kCommits; ++i)
      delays.push_back(Seconds(own.at(i) - ends[i]).count() * 1e3);
  }
  std::ranges::sort(delays);
  fmt::print(
      "\n{} waiting readers saw a commit {:.1f} ms after its end at the median, {:.1f} ms at the "
      "99th percentile, and {:.1f} ms at most.\n",
      kReaders, median(delays), delays[delays.size() * 99 / 100], delays.back());
}

}  // namespace
}  // namespace bench

int main() try {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  bench::report_commits();
  bench::report_reads();
  bench::report_waits();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
