// A program offers us each of its calls to H5Dread and H5Dwrite. We serve one if we would give the
// same values sooner, and otherwise pass it, which leaves it to libhdf5. The verdict says which,
// and why.
#pragma once

#include "dropin/first_reads.hpp"
#include "dropin/known_datasets.hpp"

namespace slab::hdf5 {

// A Server takes the offers for one copy of libhdf5. It is safe for as many threads as that
// copy is.
class Server {
 public:
  Server(FindFunction find, SmallCalls small_calls)
      : api_{find}, converters_(find), small_calls_(small_calls) {}

  // Does the read, or returns the reason why the caller must. After a failure, the selected
  // elements are unspecified.
  [[nodiscard]] Verdict offer_read(const ReadCall& call) const;

  // Does all the reads, some perhaps through libhdf5, or returns the reason why the caller must.
  [[nodiscard]] Verdict offer_reads(std::span<const ReadCall> calls) const;

  // Does the write, or returns the reason why the caller must. That also mends a failure.
  [[nodiscard]] Verdict offer_write(const WriteCall& call) const;

  // Reads into a buffer in device memory. What cannot be served goes through libhdf5 and host
  // memory.
  void read_to_device(const ReadCall& call, void* stream) const;

  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] const KnownDatasets& known() const { return known_; }

 private:
  [[nodiscard]] Verdict serve(const ReadCall& call, SmallCalls small_calls, Deliver deliver) const;
  [[nodiscard]] bool is_well_formed(const Call& call, const void* buffer) const;
  [[nodiscard]] bool is_worthwhile(const ReadCall& call, KnownDataset& dataset) const;
  [[nodiscard]] bool writes_little(const WriteCall& call, const DatasetProfile& profile) const;
  [[nodiscard]] std::size_t reach_nbytes(const ReadCall& call) const;

  Api api_;
  StockConverters converters_;
  SmallCalls small_calls_;
  FirstReads first_reads_;
  KnownDatasets known_{api_};
};

}  // namespace slab::hdf5
