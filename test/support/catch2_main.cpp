// Runs the tests, and gives the outcome as an exit code, since output can hold any text.

#if CATCH2_MAJOR >= 3
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <utility>

#include "support/outcome.hpp"

namespace {

#if CATCH2_MAJOR >= 3
using Listener = Catch::EventListenerBase;
#else
using Listener = Catch::TestEventListenerBase;
#endif

struct Counts {
  int cases = 0;
  int skipped_cases = 0;
  int empty_cases = 0;
  int failed_assertions = 0;
  bool is_skipping = false;  // The case that runs.
  pid_t runner = 0;          // The process that runs the cases, until it has run them all.
};
constinit Counts counts;

class Counter final : public Listener {
 public:
  using Listener::Listener;

  void testCaseStarting(const Catch::TestCaseInfo& info) override {
    name_ = info.name;
    counts.runner = ::getpid();
  }

#if CATCH2_MAJOR >= 3
  void assertionEnded(const Catch::AssertionStats& stats) override { count(stats); }
#else
  bool assertionEnded(const Catch::AssertionStats& stats) override {
    count(stats);
    return true;
  }
#endif

  void testCaseEnded(const Catch::TestCaseStats& stats) override {
    ++counts.cases;
    if (std::exchange(counts.is_skipping, false)) {
      ++counts.skipped_cases;
    } else if (stats.totals.assertions.total() == 0) {
      ++counts.empty_cases;
      std::cerr << "FAILED: \"" << name_ << "\" asserted nothing, and gave no reason to skip\n";
    }
  }

 private:
  static void count(const Catch::AssertionStats& stats) {
    if (!stats.assertionResult.isOk()) ++counts.failed_assertions;
  }

  std::string name_;
};

CATCH_REGISTER_LISTENER(Counter)

void fail_an_early_exit() {
  if (counts.runner != ::getpid()) return;
  std::cerr << "FAILED: the process exited within a test\n";
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

void test::skip(const std::string& reason) {
  counts.is_skipping = true;
  std::cout << "SKIPPED: " << reason << '\n';
}

bool test::succeeds_in_child(const std::function<bool()>& child, unsigned seconds) {
  std::cout.flush();  // Or the child would print it again.
  const pid_t pid = ::fork();
  if (pid == 0) {
    ::alarm(seconds);
    counts.failed_assertions = 0;
    bool has_succeeded = false;
    try {
      has_succeeded = child() && counts.failed_assertions == 0;
    } catch (const std::exception& error) {
      std::cerr << "in the child: " << error.what() << '\n';
    } catch (...) {  // A REQUIRE throws, and must not reach this process's copy of the runner.
      std::cerr << "in the child: the test was cut short\n";
    }
    std::cout.flush();
    std::_Exit(has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  int status = -1;
  return pid > 0 && ::waitpid(pid, &status, 0) == pid && status == 0;
}

int main(int argc, char** argv) {
  std::atexit(fail_an_early_exit);
  Catch::Session session;
  if (session.applyCommandLine(argc, argv) != 0) return EXIT_FAILURE;
  const int result = session.run();
  counts.runner = 0;

  // The result of a listing tells the discovery of tests how many there are.
  const Catch::ConfigData& asked = session.configData();
  bool is_query = asked.showHelp || asked.listTests || asked.listTags || asked.listReporters;
#if CATCH2_MAJOR < 3
  is_query = is_query || asked.listTestNamesOnly;
#endif
  if (is_query) return result;

  if (counts.cases == 0) std::cerr << "FAILED: no test has run\n";
  if (result != 0 || counts.cases == 0 || counts.empty_cases > 0) return EXIT_FAILURE;
  if (counts.skipped_cases == 0) return EXIT_SUCCESS;
  std::cout << counts.skipped_cases << " of " << counts.cases << " test cases were skipped\n";
  return counts.skipped_cases == counts.cases ? SKIP_EXIT_CODE : EXIT_SUCCESS;
}
