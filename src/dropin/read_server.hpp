// A program offers us each of its calls to H5Dread. We serve one if we would give the same bytes
// sooner, and otherwise pass it, which leaves it to libhdf5. The verdict says which, and why.
#pragma once

#include "dropin/known_datasets.hpp"

namespace slab::hdf5 {

enum class SmallReads : std::uint8_t { pass, serve };

// A ReadServer takes the offers for one copy of libhdf5. It is safe for as many threads as that
// copy is.
class ReadServer {
 public:
  ReadServer(FindFunction find, SmallReads small_reads)
      : api_{find}, converters_(find), small_reads_(small_reads) {}

  // Does the read, or returns the reason why the caller must. After a failure, the selected
  // elements are unspecified.
  [[nodiscard]] Verdict offer_read(const ReadCall& call) const;

  // Reads into a buffer in device memory. What cannot be served goes through libhdf5 and host
  // memory.
  void read_to_device(const ReadCall& call, void* stream) const;

  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] const KnownDatasets& known() const { return known_; }

 private:
  [[nodiscard]] Verdict serve(const ReadCall& call, SmallReads small_reads, Deliver deliver) const;
  [[nodiscard]] bool is_well_formed(const ReadCall& call) const;
  [[nodiscard]] bool is_worthwhile(const ReadCall& call, KnownDataset& dataset) const;
  [[nodiscard]] std::size_t reach_nbytes(const ReadCall& call) const;

  Api api_;
  StockConverters converters_;
  SmallReads small_reads_;
  KnownDatasets known_{api_};
};

}  // namespace slab::hdf5
