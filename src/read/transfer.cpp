#include "read/transfer.hpp"

#include "read/missing_values.hpp"

namespace slab {
namespace {

// Returns whether the elements lie one after another.
bool is_dense_in_memory(const Space* memory_space, Index count) {
  if (memory_space != nullptr && memory_space->selected_count() != count) {
    fail(Cause::bad_argument, "the file space selects {} elements, and the memory space {}", count,
         memory_space->selected_count());
  }
  return memory_space == nullptr || count == 0;
}

}  // namespace

Placement place_in_memory(const Space* memory_space, Index count) {
  if (is_dense_in_memory(memory_space, count)) return Placement(count);
  return {memory_space->selection(), memory_space->shape()};
}

std::uint64_t check_buffer(std::size_t nbytes, const Placement& placement, const Datatype& type) {
  const auto needed = try_multiply(placement.end(), type.size);
  if (!needed || std::cmp_greater(*needed, nbytes)) {
    fail(Cause::short_buffer,
         "the buffer is too short: it has {} bytes, and {} elements of {} need {}", nbytes,
         placement.end(), to_text(type), needed ? std::to_string(*needed) : "2^63 or more");
  }
  return *needed;
}

std::size_t dense_nbytes(const Datatype& memory_type, const Space& file_space) {
  return checked_multiply(file_space.selected_count(), memory_type.size, Cause::no_memory,
                          "the size of the result");
}

ResultBuffer::ResultBuffer(const ReadRequest& request, Index element_count)
    : data_(request.buffer),
      element_count_(element_count),
      memory_type_(request.memory_type),
      conversion_(*request.dataset.header().type, request.memory_type),
      placement_(is_dense_in_memory(request.memory_space, element_count)
                     ? own_placement_.emplace(element_count)
                     : own_placement_.emplace(request.memory_space->selection(),
                                              request.memory_space->shape())) {
  if (element_count == 0) return;
  check_buffer(request.buffer_nbytes, placement_, request.memory_type);
  if (request.validity) {
    validity_.emplace(missing_values_of(request.dataset), *request.dataset.header().type,
                      request.memory_type, element_count, *request.validity);
  }
}

ResultBuffer::ResultBuffer(const ResultBuffer& whole, const Datatype& stored,
                           const MissingValues& missing)
    : data_(whole.data_),
      element_count_(whole.element_count_),
      memory_type_(whole.memory_type_),
      conversion_(stored, memory_type_),
      placement_(whole.placement_) {
  if (whole.validity_) {
    validity_.emplace(missing, stored, memory_type_, element_count_, whole.validity_->words());
  }
}

Transfer::Transfer(const ReadRequest& request)
    : result_(own_result_.emplace(
          request, count_selected(request.file_space, request.dataset.header().extent))),
      plan_(request.dataset, request.file_space, result_.element_count(), request.caching, nullptr,
            request.threads) {}

Transfer::Transfer(const ReadRequest& request, std::unique_ptr<Plan> pieces)
    : result_(own_result_.emplace(
          request, static_cast<Index>(request.buffer_nbytes) / request.memory_type.size)),
      plan_(request.dataset, request.file_space, result_.element_count(), request.caching,
            std::move(pieces)) {}

Transfer::Transfer(const ReadRequest& request, const Excerpt& excerpt)
    : result_(own_result_.emplace(
          request, static_cast<Index>(request.buffer_nbytes) / request.memory_type.size)),
      plan_(request.dataset, request.file_space, excerpt, request.caching, request.threads) {}

Transfer::Transfer(const Transfer& whole, const Dataset& source, const Excerpt& share,
                   const ResultBuffer& result, bool starts_mask)
    : result_(result),
      plan_(source, whole.plan().space(), share, whole.plan().caching(), whole.plan().threads()),
      starts_mask_(starts_mask) {}

}  // namespace slab
