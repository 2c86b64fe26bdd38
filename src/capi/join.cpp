#include "ops/join.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/file_options.hpp"
#include "capi/common/handles.hpp"
#include "capi/common/read_settings.hpp"

using namespace slab;

namespace {

h5slab_status joining(JoinKind kind, const h5slab_input* inputs, std::size_t count, int axis,
                      const h5slab_join_options* options, h5slab_dataset** joined) {
  return open_handle(joined, [&] {
    const h5slab_join_options given = import_struct(options, "the join options");
    const FileOptions file_options = to_file_options(given.file_options);
    require_zero(given.reserved);
    std::vector<JoinInput> named;
    for (const h5slab_input& input : items(inputs, count, "the array of inputs")) {
      named.push_back(
          {required(input.file, "an input's file"), required(input.dataset, "an input's dataset")});
    }
    Dataset whole =
        join_datasets(std::move(named), kind, axis, file_options,
                      work_options(given.threads, 0, given.progress, given.progress_context));
    return h5slab_file(whole.object().file).derive([&](const auto& /*file*/) { return whole; });
  });
}

}  // namespace

h5slab_status h5slab_dataset_concatenate(const h5slab_input* inputs, size_t count, int axis,
                                         const h5slab_join_options* options,
                                         h5slab_dataset** joined) {
  return joining(JoinKind::concatenation, inputs, count, axis, options, joined);
}

h5slab_status h5slab_dataset_stack(const h5slab_input* inputs, size_t count, int axis,
                                   const h5slab_join_options* options, h5slab_dataset** joined) {
  return joining(JoinKind::stack, inputs, count, axis, options, joined);
}
