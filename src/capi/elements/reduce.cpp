#include "query/reduce/reduce.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "capi/common/read_settings.hpp"

using namespace slab;

namespace {

Statistic to_statistic(const h5slab_statistic& given) {
  constexpr std::size_t kMostBins = std::size_t{1} << 30;
  require_zero(given.reserved);
  if (given.buffer_nbytes > 0) required(given.buffer, "the buffer");
  Statistic statistic{.kind = checked_enum(given.kind, Statistic::Kind::histogram, "statistic"),
                      .type = given.type != nullptr ? given.type->type : nullptr,
                      .buffer = {static_cast<Byte*>(given.buffer), given.buffer_nbytes},
                      .ddof = given.ddof};
  if (statistic.kind != Statistic::Kind::histogram) return statistic;
  if (given.bin_count == 0 || given.bin_count > kMostBins) {
    fail(given.bin_count == 0 ? Cause::bad_argument : Cause::limit,
         "expected from 1 to {} bins, found {}", kMostBins, given.bin_count);
  }
  if ((given.edges == nullptr) == (given.chosen_edges == nullptr)) {
    fail(Cause::bad_argument, "a histogram needs either edges or chosen_edges");
  }
  if (given.edges != nullptr) {
    statistic.edges = {given.edges, given.bin_count + 1};
  } else {
    statistic.chosen_edges = {given.chosen_edges, given.bin_count + 1};
  }
  return statistic;
}

void reduce_on(std::optional<int> device, const h5slab_dataset* dataset,
               const h5slab_type* memory_type, const h5slab_space* file_space,
               const uint64_t* result_shape, const h5slab_statistic* given, size_t count,
               const h5slab_reduce_options* given_options) {
  const h5slab_reduce_options options = import_struct(given_options, "the reduce options");
  const ReadSettings settings(options.read, nullptr);
  std::vector<Statistic> statistics;
  for_each_struct(given, count, "statistic",
                  [&](const h5slab_statistic& it) { statistics.push_back(to_statistic(it)); });
  reduce({.dataset = *dataset_of(dataset),
          .memory_type = memory_type != nullptr ? memory_type->type : nullptr,
          .file_space = file_space != nullptr ? &file_space->space : nullptr,
          .result_shape = result_shape,
          .statistics = statistics,
          .skipping = {.nans = options.skips_nans != 0,
                       .infinities = options.skips_infinities != 0,
                       .invalid = options.skips_invalid != 0},
          .takes_magnitudes = options.takes_magnitudes != 0,
          .target = device ? std::optional(DeviceTarget{*device, settings.device}) : std::nullopt},
         settings.read);
}

}  // namespace

h5slab_status h5slab_dataset_reduce(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                                    const h5slab_space* file_space, const uint64_t* result_shape,
                                    const h5slab_statistic* statistics, size_t count,
                                    const h5slab_reduce_options* options) {
  return guarded([&] {
    reduce_on(std::nullopt, dataset, memory_type, file_space, result_shape, statistics, count,
              options);
  });
}

h5slab_status h5slab_dataset_reduce_device(const h5slab_dataset* dataset,
                                           const h5slab_type* memory_type,
                                           const h5slab_space* file_space,
                                           const uint64_t* result_shape,
                                           const h5slab_statistic* statistics, size_t count,
                                           int device, const h5slab_reduce_options* options) {
  return guarded([&] {
    reduce_on(device, dataset, memory_type, file_space, result_shape, statistics, count, options);
  });
}
