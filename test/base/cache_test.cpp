#include "base/cache.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <map>
#include <thread>

#include "base/spare.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

using NumberCache = slab::Cache<std::uint64_t>;

// Entries of this size dwarf what a cache adds for each.
constexpr std::size_t kUnitNbytes = 100000;

slab::SharedBudget budget_for(std::size_t units, const slab::CacheBudget* outer = nullptr) {
  return std::make_shared<slab::CacheBudget>(units * kUnitNbytes + kUnitNbytes / 2, outer);
}

void put_number(const NumberCache& cache, std::uint64_t number, std::size_t units = 1) {
  cache.insert({number}, std::make_shared<std::uint64_t>(number), units * kUnitNbytes);
}

}  // namespace

TEST_CASE("caches that share a budget push out one another's unused entries") {
  const slab::SharedBudget budget = budget_for(3);
  const NumberCache a(budget);
  const NumberCache b(budget);
  put_number(a, 1);
  put_number(a, 2);
  put_number(b, 3);
  CHECK(b.find({1}) == nullptr);
  CHECK(*a.find({1}) == 1);
  put_number(b, 4);
  put_number(b, 5, 4);  // It is too large, and so pushes nothing out.
  CHECK((a.find({1}) && !a.find({2}) && b.find({3}) && b.find({4}) && !b.find({5})));
}

TEST_CASE("nested budgets hold, and count just the values that are alive") {
  for_each_seed(20, [](Random& random) {
    const slab::SharedBudget outer = budget_for(20);
    const slab::SharedBudget inner = budget_for(8, outer.get());
    std::vector<std::unique_ptr<NumberCache>> caches(6);
    std::map<std::pair<std::size_t, std::uint64_t>, std::weak_ptr<const std::uint64_t>> latest;
    for (int step = 0; step < 300; ++step) {
      const std::size_t i = random.below(caches.size());
      if (caches[i] == nullptr || random.one_in(40)) {
        caches[i] = std::make_unique<NumberCache>(i % 2 == 0 ? outer : inner, 10 * kUnitNbytes);
      }
      if (random.one_in(40)) caches[i]->clear();
      const std::uint64_t key = random.below(8);
      if (random.one_in(2)) {
        const auto units = std::make_shared<const std::uint64_t>(random.between(1, 3));
        caches[i]->insert({key}, units, *units * kUnitNbytes);
        latest[{i, key}] = units;
      }
      REQUIRE(caches[i]->find({key}) == latest[{i, key}].lock());

      std::vector<std::uint64_t> held(caches.size());
      for (const auto& [place, value] : latest) {
        if (const auto units = value.lock()) held[place.first] += *units;
      }
      const std::uint64_t inside = held[1] + held[3] + held[5];
      const std::uint64_t all = inside + held[0] + held[2] + held[4];
      REQUIRE((held[i] < 10 && inside <= 8 && all <= 20));
      REQUIRE(inner->used_nbytes() / kUnitNbytes == inside);
      REQUIRE(outer->used_nbytes() / kUnitNbytes == all);
    }
    caches.clear();
    REQUIRE(outer->used_nbytes() == 0);
  });
}

TEST_CASE("threads fill, search and close caches of one budget", "[threads]") {
  const slab::SharedBudget budget = budget_for(30);
  std::atomic<int> faults = 0;
  const auto find_or_put = [&](const NumberCache& cache, std::uint64_t key) {
    const auto found = cache.find({key});
    if (found == nullptr) put_number(cache, key);
    if (found != nullptr && *found != key) ++faults;
  };
  {
    const NumberCache shared(budget);
    const slab::Spare<int> spare(budget);
    std::deque<std::jthread> threads;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      threads.emplace_back([&, seed] {
        Random random(seed);
        for (int round = 0; round < 50; ++round) {
          const NumberCache own(budget);
          for (int step = 0; step < 50; ++step) {
            find_or_put(random.one_in(2) ? own : shared, random.below(40));
          }
          if (spare.take() == nullptr) spare.put(std::make_unique<int>(), kUnitNbytes);
          if (budget->used_nbytes() > budget->limit_nbytes()) ++faults;
        }
      });
    }
  }
  CHECK(faults == 0);
  CHECK(budget->used_nbytes() == 0);
}

TEST_CASE("a forked child starts with empty caches, and can fill and close them") {
  const slab::SharedBudget budget = budget_for(2);
  auto used = std::make_unique<NumberCache>(budget);
  auto unused = std::make_unique<NumberCache>(budget);
  put_number(*used, 1);
  put_number(*unused, 2);
  const pid_t child = ::fork();
  if (child == 0) {
    bool is_right = used->find({1}) == nullptr && budget->used_nbytes() == 0;
    for (std::uint64_t key = 3; key < 9; ++key) put_number(*used, key);
    unused.reset();
    is_right = is_right && used->find({7}) && used->find({8}) && !used->find({6});
    used.reset();
    ::_exit(is_right && budget->used_nbytes() == 0 ? 0 : 1);
  }
  int status = -1;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK(status == 0);
  CHECK(*used->find({1}) == 1);
}

TEST_CASE("a spare claims what it grows by, and goes when the room is needed") {
  const slab::SharedBudget budget = budget_for(3);
  const slab::Spare<int> spare(budget);
  spare.put(std::make_unique<int>(7), kUnitNbytes);
  for (int i = 0; i < 5; ++i) spare.put(spare.take(), 2 * kUnitNbytes);
  CHECK(budget->used_nbytes() / kUnitNbytes == 2);
  const NumberCache other(budget);
  put_number(other, 1);
  std::unique_ptr<int> item = spare.take();
  REQUIRE(item != nullptr);
  spare.put(std::move(item), 2 * kUnitNbytes);
  put_number(other, 2);
  CHECK(spare.take() == nullptr);
  spare.put(std::make_unique<int>(8), 9 * kUnitNbytes);
  CHECK(spare.take() == nullptr);
}

}  // namespace test
