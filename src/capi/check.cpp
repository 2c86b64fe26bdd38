#include "ops/check.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "capi/common/read_settings.hpp"

using namespace slab;

h5slab_status h5slab_file_check(const h5slab_file* file, const h5slab_check_options* options,
                                h5slab_check_report* report) {
  return guarded([&] {
    const auto opened = file_of(file);
    struct_size_of(report, "the report");
    const h5slab_check_options given = import_struct(options, "the check options");
    CheckOptions how{.work = work_options(given.threads, 0, given.progress, given.context),
                     .skips_data = given.skips_data != 0};
    if (given.on_finding != nullptr) {
      how.on_finding = [&](const Finding& found) {
        const std::vector<std::uint64_t> start(found.chunk_start.begin(), found.chunk_start.end());
        const h5slab_finding finding{sizeof finding,
                                     static_cast<h5slab_finding_kind>(found.kind),
                                     static_cast<int>(start.size()),
                                     start.data(),
                                     found.path.c_str(),
                                     found.message.c_str()};
        return given.on_finding(&finding, given.context) == 0;
      };
    }
    const CheckTotals totals = check_file(opened, how);
    const auto [damaged, unchecked, notes] = totals.findings;
    export_struct<h5slab_check_report>(
        {0, damaged, unchecked, notes, totals.objects, totals.attributes, totals.structures,
         totals.chunks, totals.data_nbytes},
        report, "the report");
  });
}
