#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "capi/common/boundary.hpp"
#include "dropin/server.hpp"

using namespace slab;

struct h5slab_libhdf5 {
  h5slab_libhdf5(hdf5::FindFunction find, hdf5::SmallCalls small_calls)
      : server(find, small_calls), identity(find("H5Iget_type")) {}

  hdf5::Server server;
  h5slab_function identity;  // Not H5Dread, which may be the preloaded one.
  const h5slab_libhdf5* next = nullptr;
};

namespace {

static_assert(static_cast<int>(hdf5::Verdict::partial) == H5SLAB_PASSED_PARTIAL);

// In the order of h5slab_verdict.
constexpr std::array kVerdictTexts{
    "served",
    "libhdf5 is as fast for so little",
    "the file is open for writing, or may change",
    "the file's driver is not one that h5slab serves",
    "the storage is external, or its layout is libhdf5's alone",
    "a filter is the program's own, is disputed, or is one that h5slab or libhdf5 lacks",
    "the type or its conversion is libhdf5's alone",
    "an offset, points in memory, or a file space of another shape",
    "the transfer list asks for more than a plain transfer",
    "libhdf5 fills unwritten chunks in its own way",
    "a wrong argument, or a failure in h5slab",
    "h5slab could not attach to this libhdf5",
    "there is no filter to apply",
    "it is not one box of whole chunks",
};
static_assert(kVerdictTexts.size() == H5SLAB_PASSED_PARTIAL + 1);

// A list that only grows, so it needs no lock.
constinit std::atomic<const h5slab_libhdf5*> attached = nullptr;

hdf5::SmallCalls small_calls_from_environment() {
  const char* setting = std::getenv("H5SLAB_SERVE_SMALL");
  return setting != nullptr && std::string_view(setting) == "1" ? hdf5::SmallCalls::serve
                                                                : hdf5::SmallCalls::pass;
}

const h5slab_libhdf5* attach(hdf5::FindFunction find) {
  auto fresh = std::make_unique<h5slab_libhdf5>(find, small_calls_from_environment());
  do {
    for (const h5slab_libhdf5* known = fresh->next; known != nullptr; known = known->next) {
      if (known->identity == fresh->identity) return known;
    }
  } while (!attached.compare_exchange_strong(fresh->next, fresh.get()));
  return fresh.release();
}

// A failure passes the call, and is left as this thread's last error.
template <class Offer>
h5slab_verdict verdict_of(const h5slab_libhdf5* libhdf5, const Offer& offer) {
  if (libhdf5 == nullptr) return H5SLAB_PASSED_LIBRARY;
  hdf5::Verdict verdict = hdf5::Verdict::error;
  guarded([&] { verdict = offer(libhdf5->server); });
  return static_cast<h5slab_verdict>(verdict);
}

}  // namespace

const char* h5slab_verdict_text(h5slab_verdict verdict) {
  const auto number = static_cast<std::size_t>(number_of(verdict));
  return number < kVerdictTexts.size() ? kVerdictTexts[number] : nullptr;
}

h5slab_status h5slab_libhdf5_attach(h5slab_find_fn find, void* context,
                                    const h5slab_libhdf5** libhdf5) {
  return guarded([&] {
    *required(libhdf5, "the place for the handle") = nullptr;
    required(find, "the function that finds libhdf5's");
    *libhdf5 = attach([&](const char* name) { return find(name, context); });
  });
}

h5slab_verdict h5slab_libhdf5_offer_read(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                         int64_t memory_type, int64_t memory_space,
                                         int64_t file_space, int64_t transfer_list, void* buffer) {
  return verdict_of(libhdf5, [&](const hdf5::Server& server) {
    return server.offer_read(
        {{dataset, memory_type, memory_space, file_space, transfer_list}, buffer});
  });
}

h5slab_verdict h5slab_libhdf5_offer_read_multi(const h5slab_libhdf5* libhdf5, size_t count,
                                               const int64_t* datasets, const int64_t* memory_types,
                                               const int64_t* memory_spaces,
                                               const int64_t* file_spaces, int64_t transfer_list,
                                               void* const* buffers) {
  return verdict_of(libhdf5, [&](const hdf5::Server& server) {
    std::vector<hdf5::ReadCall> calls;
    calls.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      const hdf5::Call call{required(datasets, "the array of datasets")[i],
                            required(memory_types, "the array of memory types")[i],
                            required(memory_spaces, "the array of memory spaces")[i],
                            required(file_spaces, "the array of file spaces")[i], transfer_list};
      calls.push_back({call, required(buffers, "the array of buffers")[i]});
    }
    return server.offer_reads(calls);
  });
}

h5slab_verdict h5slab_libhdf5_offer_write(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                          int64_t memory_type, int64_t memory_space,
                                          int64_t file_space, int64_t transfer_list,
                                          const void* buffer) {
  return verdict_of(libhdf5, [&](const hdf5::Server& server) {
    return server.offer_write(
        {{dataset, memory_type, memory_space, file_space, transfer_list}, buffer});
  });
}

h5slab_status h5slab_libhdf5_read_device(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                         int64_t memory_type, int64_t memory_space,
                                         int64_t file_space, int64_t transfer_list, void* buffer,
                                         void* stream) {
  return guarded([&] {
    required(libhdf5, "the libhdf5")
        ->server.read_to_device(
            {{dataset, memory_type, memory_space, file_space, transfer_list}, buffer}, stream);
  });
}
