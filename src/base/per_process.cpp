#include "base/per_process.hpp"

#include <pthread.h>

namespace slab {
namespace {

constinit std::atomic<std::uint64_t> generation = 0;

[[gnu::constructor]] void count_forks() {
  pthread_atfork(nullptr, nullptr, [] { generation.fetch_add(1, std::memory_order_relaxed); });
}

}  // namespace

std::uint64_t fork_generation() {
  return generation.load(std::memory_order_relaxed);
}

}  // namespace slab
