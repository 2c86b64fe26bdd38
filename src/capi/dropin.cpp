#include <array>
#include <atomic>
#include <cstdlib>
#include <string_view>

#include "capi/common/boundary.hpp"
#include "dropin/read_server.hpp"

using namespace slab;

struct h5slab_libhdf5 {
  h5slab_libhdf5(hdf5::FindFunction find, hdf5::SmallReads small_reads)
      : server(find, small_reads), identity(find("H5Iget_type")) {}

  hdf5::ReadServer server;
  h5slab_function identity;  // Not H5Dread, which may be the preloaded one.
  const h5slab_libhdf5* next = nullptr;
};

namespace {

static_assert(static_cast<int>(hdf5::Verdict::library) == H5SLAB_PASSED_LIBRARY);

// In the order of h5slab_verdict.
constexpr std::array kVerdictTexts{
    "served",
    "libhdf5 is as fast for so little",
    "the file is open for writing, or may change",
    "the file has a driver other than sec2",
    "the dataset is virtual or external",
    "a filter is scale-offset, the program's own, or one that h5slab or libhdf5 lacks",
    "the type or its conversion is libhdf5's alone",
    "an offset, points in memory, or a file space of another shape",
    "the transfer list asks for more than a plain read",
    "libhdf5 fills unwritten chunks in its own way",
    "a wrong argument, or a failure in h5slab",
    "h5slab could not attach to this libhdf5",
};
static_assert(kVerdictTexts.size() == H5SLAB_PASSED_LIBRARY + 1);

// A list that only grows, so it needs no lock.
constinit std::atomic<const h5slab_libhdf5*> attached = nullptr;

hdf5::SmallReads small_reads_from_environment() {
  const char* setting = std::getenv("H5SLAB_SERVE_SMALL");
  return setting != nullptr && std::string_view(setting) == "1" ? hdf5::SmallReads::serve
                                                                : hdf5::SmallReads::pass;
}

const h5slab_libhdf5* attach(hdf5::FindFunction find) {
  auto fresh = std::make_unique<h5slab_libhdf5>(find, small_reads_from_environment());
  do {
    for (const h5slab_libhdf5* known = fresh->next; known != nullptr; known = known->next) {
      if (known->identity == fresh->identity) return known;
    }
  } while (!attached.compare_exchange_strong(fresh->next, fresh.get()));
  return fresh.release();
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
  if (libhdf5 == nullptr) return H5SLAB_PASSED_LIBRARY;
  hdf5::Verdict verdict = hdf5::Verdict::error;
  guarded([&] {
    verdict = libhdf5->server.offer_read(
        {dataset, memory_type, memory_space, file_space, transfer_list, buffer});
  });
  return static_cast<h5slab_verdict>(verdict);
}

h5slab_status h5slab_libhdf5_read_device(const h5slab_libhdf5* libhdf5, int64_t dataset,
                                         int64_t memory_type, int64_t memory_space,
                                         int64_t file_space, int64_t transfer_list, void* buffer,
                                         void* stream) {
  return guarded([&] {
    required(libhdf5, "the libhdf5")
        ->server.read_to_device(
            {dataset, memory_type, memory_space, file_space, transfer_list, buffer}, stream);
  });
}
