#include "cuda/query/query_work.hpp"

#include "cuda/upload_batch.hpp"
#include "device/memory.hpp"
#include "device/options.hpp"
#include "device/query.hpp"

namespace slab {

// It asks for slots of the usual size, since a read has probably left such a stream in the pool.
QueryWork::QueryWork(const DeviceTarget& target)
    : stream_(target.device, UploadBatch::slot_nbytes_for(0, target.options.staging_nbytes)) {}

std::shared_ptr<Byte> QueryWork::allocate_result(std::size_t nbytes) {
  return results_.emplace_back(allocate_pooled(stream_->device(), nbytes));
}

Byte* QueryWork::allocate(std::size_t nbytes) {
  return temporaries_
      .emplace_back(stream_->device(), stream(), nbytes, "allocate memory for a query")
      .bytes()
      .data();
}

void QueryWork::copy(void* to, const void* from, std::size_t nbytes) const {
  check_cuda(cudaMemcpyAsync(to, from, nbytes, cudaMemcpyDefault, stream()), "copy for a query");
}

void copy_for_query(const DeviceTarget& target, void* to, const void* from, std::size_t nbytes) {
  if (nbytes == 0) return;
  const QueryWork work(target);
  work.copy(to, from, nbytes);
  work.finish();
}

}  // namespace slab
