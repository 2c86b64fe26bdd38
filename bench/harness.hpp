// Runs each case's contenders under Google Benchmark, checks that they agree, and tabulates.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bench {

enum class Role : std::uint8_t {
  ours,
  forced,   // Ours, with an option that overrules the engine's choice.
  peer,     // libhdf5. Of several, the fastest counts.
  floor,    // A bare loop that does only the unavoidable part.
  ceiling,  // Likewise, but it gives no result.
};

// What a case's contenders work on. It lives from the first of them to the last.
class Fixture {
 public:
  virtual ~Fixture() = default;

  // Before each run, and not timed.
  virtual void prepare() {}

  virtual void poison_result() = 0;
  virtual std::size_t digest_result() = 0;

  // Of a file that the run has written.
  [[nodiscard]] virtual std::uint64_t stored_nbytes() const { return 0; }

  // Another process's memory is not measured: Linux counts in that of its parent.
  [[nodiscard]] virtual bool runs_in_this_process() const { return true; }
};

struct Contender {
  std::string name;
  Role role;
  std::function<void(Fixture&)> run;
};

struct Case {
  std::string name;
  std::function<std::unique_ptr<Fixture>()> make_fixture;
  std::vector<Contender> contenders;
};

template <class Derived, class Run>
Contender contender(std::string name, Role role, const Run& run) {
  return {std::move(name), role,
          [run](Fixture& fixture) { std::invoke(run, static_cast<Derived&>(fixture)); }};
}

std::size_t digest_of(std::span<const float> values);

std::vector<Case> host_cases();
std::vector<Case> sweep_cases();
std::vector<Case> scale_cases();
std::vector<Case> thread_cases();
std::vector<Case> write_cases();
std::vector<Case> write_sweep_cases();
std::vector<Case> command_cases();
std::vector<Case> device_cases();
std::vector<Case> device_write_cases();
std::vector<Case> device_query_cases();
std::vector<Case> inflate_cases();

// Returns false if a contender failed or the results differ.
bool run_cases(const std::vector<Case>& cases);

}  // namespace bench
