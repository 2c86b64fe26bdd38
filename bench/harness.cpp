#include "bench/harness.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <map>
#include <optional>
#include <set>

#include "bench/data.hpp"

namespace bench {
namespace {

struct Measurement {
  std::vector<double> seconds;
  std::optional<double> extra_mib;
  std::uint64_t stored_nbytes = 0;

  [[nodiscard]] double median() const {
    std::vector<double> sorted = seconds;
    std::ranges::sort(sorted);
    return sorted[sorted.size() / 2];
  }
};

double status_mib(const std::string& field) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) / 1024;
  }
  return 0;
}

// How far `action` raises the resident memory at its peak.
std::optional<double> extra_mib_of(const std::function<void()>& action) {
  malloc_trim(0);
  const bool peak_was_reset = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
  const double before = status_mib("VmRSS:");
  action();
  return peak_was_reset ? std::optional(std::max(0.0, status_mib("VmHWM:") - before))
                        : std::nullopt;
}

double seconds_of(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::string time_text(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  if (seconds < 1e-2) return fmt::format("{:.2f} ms", seconds * 1e3);
  return seconds < 10 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.1f} s", seconds);
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.{}f}", ratio, ratio < 2 ? 2 : 1);
}

class Harness {
 public:
  void measure(benchmark::State& state, const Case& which, const Contender& contender) try {
    if (current_ != &which) {
      fixture_.reset();
      fixture_ = which.make_fixture();
      current_ = &which;
    }
    const auto run = [&] { contender.run(*fixture_); };
    std::optional<double> reusable =
        measurements_.contains(&contender) ? std::nullopt : first_run(which, contender);
    for (auto iteration : state) {
      benchmark::DoNotOptimize(iteration);
      if (!reusable) fixture_->prepare();
      const double seconds = reusable ? *std::exchange(reusable, std::nullopt) : seconds_of(run);
      state.SetIterationTime(seconds);
      measurements_[&contender].seconds.push_back(seconds);
    }
  } catch (const std::exception& error) {
    failed_ = true;
    measurements_.erase(&contender);
    state.SkipWithError(error.what());
  }

  bool print_table(const std::vector<Case>& cases) {
    constexpr const char* kRow =
        "| {:<39} | {:>9} | {:>9} | {:>7} | {:>9} | {:>10} | {:>10} | {:<9} | {}\n";
    fmt::print(
        "\nMedians on {} cores, beside libhdf5 {}. Memory is the peak beyond the result.\n\n",
        core_count(), peer::version());
    fmt::print(kRow, "Case", "h5slab", "libhdf5", "Ratio", "Bare loop", "h5slab MiB", "libhdf5 MiB",
               "Values", "Forced |");
    fmt::print("|---|--:|--:|--:|--:|--:|--:|---|---|\n");
    for (const Case& which : cases) {
      const Measurement* ours = fastest(which, Role::ours);
      const Measurement* theirs = fastest(which, Role::peer);
      if (ours == nullptr) continue;
      const Measurement* floor = fastest(which, Role::floor);
      const auto time = [](const Measurement* m) {
        return m != nullptr ? time_text(m->median()) : "";
      };
      const auto memory = [](const Measurement* m) {
        return m != nullptr && m->extra_mib ? fmt::format("{:.1f}", *m->extra_mib) : "";
      };
      const bool differ = digests_[&which].size() > 1;
      failed_ = failed_ || differ;
      const bool is_checked = theirs != nullptr || fastest(which, Role::forced) != nullptr;
      std::string agreement = is_checked ? "same" : "unchecked";
      if (theirs != nullptr && theirs->stored_nbytes > 0) {
        agreement +=
            fmt::format("; file {:+.1f}%", 100 * (static_cast<double>(ours->stored_nbytes) /
                                                      static_cast<double>(theirs->stored_nbytes) -
                                                  1));
      }
      fmt::print(kRow, which.name, time(ours), time(theirs),
                 theirs != nullptr ? ratio_text(theirs->median() / ours->median()) : "",
                 time(floor != nullptr ? floor : fastest(which, Role::ceiling)), memory(ours),
                 memory(theirs), differ ? "DIFFERENT" : agreement, forced_text(which) + " |");
    }
    return !failed_;
  }

 private:
  // Warms up, and takes the memory and the result. A run this slow needs no repeating to be timed.
  std::optional<double> first_run(const Case& which, const Contender& contender) {
    constexpr double kSlowSeconds = 3;
    fixture_->prepare();
    fixture_->poison_result();
    double seconds = 0;
    measurements_[&contender].extra_mib =
        extra_mib_of([&] { seconds = seconds_of([&] { contender.run(*fixture_); }); });
    if (!fixture_->runs_in_this_process()) measurements_[&contender].extra_mib.reset();
    measurements_[&contender].stored_nbytes = fixture_->stored_nbytes();
    if (contender.role != Role::ceiling) digests_[&which].insert(fixture_->digest_result());
    return seconds > kSlowSeconds && contender.role == Role::peer ? std::optional(seconds)
                                                                  : std::nullopt;
  }

  [[nodiscard]] std::string forced_text(const Case& which) const {
    std::string text;
    for (const Contender& contender : which.contenders) {
      const auto found = measurements_.find(&contender);
      if (contender.role != Role::forced || found == measurements_.end()) continue;
      text += (text.empty() ? "" : ", ") + contender.name + " " + time_text(found->second.median());
    }
    return text;
  }

  [[nodiscard]] const Measurement* fastest(const Case& which, Role role) const {
    const Measurement* best = nullptr;
    for (const Contender& contender : which.contenders) {
      const auto found = measurements_.find(&contender);
      if (contender.role != role || found == measurements_.end()) continue;
      if (best == nullptr || found->second.median() < best->median()) best = &found->second;
    }
    return best;
  }

  const Case* current_ = nullptr;
  std::unique_ptr<Fixture> fixture_;
  std::map<const Contender*, Measurement> measurements_;
  std::map<const Case*, std::set<std::size_t>> digests_;
  bool failed_ = false;
};

}  // namespace

std::size_t digest_of(std::span<const float> values) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

bool run_cases(const std::vector<Case>& cases) {
  Harness harness;
  for (const Case& which : cases) {
    for (const Contender& contender : which.contenders) {
      benchmark::RegisterBenchmark(
          (which.name + "/" + contender.name).c_str(),
          [&](benchmark::State& state) { harness.measure(state, which, contender); })
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::RunSpecifiedBenchmarks();
  return harness.print_table(cases);
}

}  // namespace bench
