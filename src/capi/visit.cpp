#include "ops/visit.hpp"

#include "capi/common/boundary.hpp"
#include "capi/common/changing.hpp"
#include "capi/common/handles.hpp"
#include "ops/blocks.hpp"

using namespace slab;

namespace {

VisitNext pass_to_caller(const Visit& visit, const Lineage& lineage, h5slab_visit_fn callback,
                         void* context) {
  const auto lend = [&](const Object* object) -> std::optional<h5slab_object> {
    if (object == nullptr) return std::nullopt;
    return std::optional<h5slab_object>(std::in_place, Staying(), Derived{*object, lineage});
  };
  const std::optional<h5slab_object> parent = lend(visit.parent);
  const std::optional<h5slab_object> object = lend(visit.object);
  const h5slab_entry link = to_entry(visit.link);
  const h5slab_visit_info info{sizeof info,
                               visit.path.c_str(),
                               &link,
                               parent ? &*parent : nullptr,
                               object ? &*object : nullptr,
                               visit.first_path != nullptr ? visit.first_path->c_str() : nullptr,
                               static_cast<h5slab_object_kind>(visit.kind)};
  return checked_enum(callback(&info, context), VisitNext::enter, "next step of a visit");
}

BlockOptions to_block_options(const h5slab_block_options& given, std::size_t rank) {
  require_zero(given.reserved);
  const auto per_axis = [rank](const std::uint64_t* lengths) {
    return lengths != nullptr ? checked_shape({lengths, rank}) : Shape();
  };
  BlockOptions options{.chunk_shape = per_axis(given.chunk_shape),
                       .other_chunk_shape = per_axis(given.other_chunk_shape),
                       .in_row_order = given.in_row_order != 0};
  if (given.type != nullptr) options.element_nbytes = assumed_nbytes(*given.type->type);
  if (given.nbytes != 0) options.nbytes = given.nbytes;
  if (given.max_nbytes != 0) options.max_nbytes = given.max_nbytes;
  return options;
}

}  // namespace

h5slab_status h5slab_object_visit(const h5slab_object* start, const h5slab_visit_options* options,
                                  h5slab_visit_fn visit, void* context) {
  return guarded([&] {
    const auto top = required(start, "the start")->now();
    required(visit, "the callback");
    const h5slab_visit_options given = import_struct(options, "the visit options");
    VisitOptions how{.path = given.path != nullptr ? given.path : "",
                     .order = checked_enum(given.order, ListOrder::by_creation, "order"),
                     .is_descending = given.is_descending != 0};
    if (given.on_failure != nullptr) {
      how.on_failure = [&](const std::string& path, const Error& error) {
        return given.on_failure(path.c_str(), static_cast<h5slab_status>(error.cause()),
                                error.what(), context) == 0;
      };
    }
    visit_objects(top->value, how, [&](const Visit& it) {
      return pass_to_caller(it, top->lineage, visit, context);
    });
  });
}

h5slab_status h5slab_space_visit_blocks(const h5slab_space* space,
                                        const h5slab_block_options* options, h5slab_block_fn visit,
                                        void* context) {
  struct Stop {};
  return guarded([&] {
    const Extent& extent = required(space, "the space")->space.extent();
    required(visit, "the callback");
    const h5slab_block_options given = import_struct(options, "the block options");
    std::vector<std::shared_ptr<const Dataset>> held;
    std::vector<const Dataset*> written_in;
    for (const h5slab_dataset* each :
         items(given.written_in, given.written_in_count, "the datasets")) {
      written_in.push_back(held.emplace_back(dataset_of(each, "a dataset")).get());
    }
    const BlockGrid grid(extent, to_block_options(given, extent.shape.size()));
    h5slab_block_info info{sizeof info, nullptr, {}};
    std::ranges::copy(grid.block_shape(), info.usual_shape);
    try {
      grid.for_each(written_in, [&](const Space& block) {
        const h5slab_space lent{block};
        info.space = &lent;
        if (visit(&info, context) != 0) throw Stop();
      });
    } catch (const Stop&) {
      return;
    }
  });
}
