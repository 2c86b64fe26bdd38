#include "acceleration/stand_ins.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <utility>

namespace bindings {
namespace {

using Hid = std::int64_t;

class Counter {
 public:
  // Calls `offer`, and then `pass` unless that has served. Returns what libhdf5 would.
  template <class Offer, class Pass>
  int count(const Offer& offer, const Pass& pass) {
    const auto start = std::chrono::steady_clock::now();
    const h5slab_verdict verdict = offer();
    const int result = verdict == H5SLAB_SERVED ? 0 : pass();
    const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
    counts_[verdict].calls.fetch_add(1, std::memory_order_relaxed);
    counts_[verdict].nanoseconds.fetch_add(time.count(), std::memory_order_relaxed);
    return result;
  }

  [[nodiscard]] Tallies tallies() const {
    Tallies tallies;
    std::ranges::transform(counts_, tallies.begin(), [](const Count& count) {
      return h5slab_tally{count.calls, count.nanoseconds};
    });
    return tallies;
  }

 private:
  struct Count {
    std::atomic<std::uint64_t> calls;
    std::atomic<std::uint64_t> nanoseconds;
  };

  std::array<Count, std::tuple_size_v<Tallies>> counts_{};
};

// A copy is set up before any call reaches its stand-ins. Those take no lock.
struct Libhdf5Copy {
  void* handle = nullptr;
  int (*read)(Hid, Hid, Hid, Hid, Hid, void*) = nullptr;
  int (*read_multi)(std::size_t, Hid*, Hid*, Hid*, Hid*, Hid, void**) = nullptr;
  int (*write)(Hid, Hid, Hid, Hid, Hid, const void*) = nullptr;
  std::atomic<const h5slab_libhdf5*> attachment = nullptr;
  std::atomic<bool> has_tried_to_attach = false;

  void set_up(void* library) {
    handle = library;
    read = reinterpret_cast<decltype(read)>(find_symbol(library, "H5Dread"));
    read_multi = reinterpret_cast<decltype(read_multi)>(find_symbol(library, "H5Dread_multi"));
    write = reinterpret_cast<decltype(write)>(find_symbol(library, "H5Dwrite"));
  }

  // Returns null if h5slab cannot work with this copy. Every offer then passes.
  const h5slab_libhdf5* attached() {
    if (!has_tried_to_attach) {
      const auto find = [](const char* name, void* library) {
        return reinterpret_cast<h5slab_function>(find_symbol(library, name));
      };
      const h5slab_libhdf5* found = nullptr;
      if (h5slab_libhdf5_attach(find, handle, &found) == H5SLAB_OK) attachment = found;
      has_tried_to_attach = true;
    }
    return attachment;
  }
};

constexpr std::size_t kMostCopies = 8;

constinit std::array<Libhdf5Copy, kMostCopies> copies;
constinit Counter reads;
constinit Counter writes;

// Returns a function with the arguments of libhdf5's `Original`, which `Offer` takes too.
template <std::size_t Number, auto Original, auto Offer, Counter& Calls>
void* make_stand_in() {
  using Function = std::remove_reference_t<decltype(copies[Number].*Original)>;
  const Function stand_in = [](auto... arguments) {
    Libhdf5Copy& copy = copies[Number];
    return Calls.count([&] { return Offer(copy.attached(), arguments...); },
                       [&] { return (copy.*Original)(arguments...); });
  };
  return reinterpret_cast<void*>(stand_in);
}

// Returns a row for each copy, in the order of kServedFunctions.
template <std::size_t... Numbers>
auto make_stand_ins(std::index_sequence<Numbers...> /*numbers*/) {
  return std::array{std::array{
      make_stand_in<Numbers, &Libhdf5Copy::read, h5slab_libhdf5_offer_read, reads>(),
      make_stand_in<Numbers, &Libhdf5Copy::read_multi, h5slab_libhdf5_offer_read_multi, reads>(),
      make_stand_in<Numbers, &Libhdf5Copy::write, h5slab_libhdf5_offer_write, writes>()}...};
}

}  // namespace

void* stand_in_for(void* libhdf5, std::string_view function) {
  auto* const copy = std::ranges::find_if(
      copies, [&](const Libhdf5Copy& it) { return it.handle == libhdf5 || it.handle == nullptr; });
  if (copy == copies.end()) return nullptr;
  if (copy->handle == nullptr) copy->set_up(libhdf5);
  const auto stand_ins = make_stand_ins(std::make_index_sequence<kMostCopies>());
  return stand_ins.at(copy - copies.begin())
      .at(std::ranges::find(kServedFunctions, function) - kServedFunctions.begin());
}

void* find_symbol(void* library, const char* name) {
  void* const address = ::dlsym(library, name);
  if (address == nullptr) ::dlerror();  // Or the program would take the error for its own.
  return address;
}

Tallies read_tallies() {
  return reads.tallies();
}

Tallies write_tallies() {
  return writes.tallies();
}

}  // namespace bindings
