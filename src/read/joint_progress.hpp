#pragma once

#include <algorithm>

#include "read/read.hpp"
#include "read/transfer.hpp"

namespace slab {

// The stages of a read each count from 0. This shows the caller one count, which never falls.
class JointProgress {
 public:
  JointProgress(Transfers transfers, const ReadOptions& options)
      : given_(options), for_parts_(options) {
    for (const Transfer* transfer : transfers) total_nbytes_ += transfer->nbytes();
    if (!options.progress) return;
    for_parts_.progress = [this](std::uint64_t done, std::uint64_t /*total*/) {
      shown_nbytes_ = std::max(shown_nbytes_, finished_nbytes_ + done);
      return shown_nbytes_ >= total_nbytes_ || given_.progress(shown_nbytes_, total_nbytes_);
    };
  }

  JointProgress(const JointProgress&) = delete;
  JointProgress& operator=(const JointProgress&) = delete;
  ~JointProgress() = default;

  // Returns the options for a stage.
  [[nodiscard]] const ReadOptions& options() const { return for_parts_; }
  void finish_part(const Transfer& transfer) { finished_nbytes_ += transfer.nbytes(); }
  void finish() const {
    if (given_.progress) given_.progress(total_nbytes_, total_nbytes_);
  }

 private:
  const ReadOptions& given_;
  ReadOptions for_parts_;
  std::uint64_t total_nbytes_ = 0;
  std::uint64_t finished_nbytes_ = 0;
  std::uint64_t shown_nbytes_ = 0;
};

}  // namespace slab
