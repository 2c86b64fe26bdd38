#include <deque>

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

void reduce_dataset(const Dataset& dataset, const h5slab::Type& type, const h5slab::Space& space,
                    const h5slab::Extents& result_shape, const nb::list& wanted, bool skips_nans,
                    bool skips_invalid, std::optional<int> device, int threads) {
  std::deque<Memory> arrays;
  std::vector<h5slab_statistic> statistics;
  for (const nb::handle given : wanted) {
    auto& statistic = statistics.emplace_back(h5slab::defaults<h5slab_statistic>());
    statistic.kind = nb::cast<h5slab_statistic_kind>(given[0]);
    statistic.type = nb::cast<const h5slab::Type&>(given[1]).get();
    const Memory& out = arrays.emplace_back(given[2], Memory::Access::write);
    statistic.buffer = out.data();
    statistic.buffer_nbytes = out.nbytes();
    statistic.ddof = nb::cast<double>(given[3]);
    if (given[4].is_none()) continue;
    const auto edges = arrays.emplace_back(given[4]).as<const double>();
    statistic.bin_count = edges.size() - 1;
    statistic.edges = edges.data();
  }
  const auto handle = dataset.hold();
  interruptibly<h5slab_read_options>(threads, [&](const h5slab_read_options* read) {
    auto options = h5slab::defaults<h5slab_reduce_options>();
    options.read = read;
    options.skips_nans = skips_nans ? 1 : 0;
    options.skips_invalid = skips_invalid ? 1 : 0;
    handle->reduce(statistics, {&type, &space, result_shape, &options, device});
  });
}

}  // namespace

void bind_reductions(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<h5slab_statistic_kind>(module, "StatisticKind")
      .value("SUM", H5SLAB_STATISTIC_SUM)
      .value("MEAN", H5SLAB_STATISTIC_MEAN)
      .value("VAR", H5SLAB_STATISTIC_VARIANCE)
      .value("STD", H5SLAB_STATISTIC_DEVIATION)
      .value("MIN", H5SLAB_STATISTIC_MIN)
      .value("MAX", H5SLAB_STATISTIC_MAX)
      .value("ARGMIN", H5SLAB_STATISTIC_ARGMIN)
      .value("ARGMAX", H5SLAB_STATISTIC_ARGMAX)
      .value("COUNT", H5SLAB_STATISTIC_COUNT)
      .value("NAN_COUNT", H5SLAB_STATISTIC_NAN_COUNT)
      .value("HISTOGRAM", H5SLAB_STATISTIC_HISTOGRAM);
  module.def("reduce", reduce_dataset, "dataset"_a, "type"_a, "space"_a, "result_shape"_a,
             "statistics"_a, "skips_nans"_a, "skips_invalid"_a, "device"_a.none(), "threads"_a);
}

}  // namespace bindings
