// Visiting, copying and cutting into blocks.

#include <algorithm>

#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

nb::object visit_links(const Object& group, const nb::callable& function) {
  const auto handle = group.hold();
  nb::object result = nb::none();
  {
    ReleasedGil released;
    handle->visit([&](const h5slab::Visit& visit) {
      if (visit.parent == nullptr) return H5SLAB_VISIT_CONTINUE;
      std::optional<h5slab::Object> object;
      if (visit.is_new()) object = visit.object->open(".");
      return released.with_gil([&] {
        group.owner().require_open();
        const nb::object target = object ? nb::cast(group.sibling(*std::move(object))) : nb::none();
        result = call_back(function, nb::make_tuple(to_bytes(visit.path), target));
        return result.is_none() ? H5SLAB_VISIT_CONTINUE : H5SLAB_VISIT_STOP;
      });
    });
  }
  return result;
}

// Damage is left to whoever opens the member.
void prefetch_members(const Object& group, bool descends) {
  const auto step = [&](const h5slab::Visit& visit) {
    return descends || visit.parent == nullptr ? H5SLAB_VISIT_CONTINUE : H5SLAB_VISIT_SKIP;
  };
  const auto unless_damage = [](const std::string& /*path*/, const h5slab::Error& error) {
    const h5slab_status status = error.status();
    if (status == H5SLAB_ERROR_CORRUPT || status == H5SLAB_ERROR_TRUNCATED ||
        status == H5SLAB_ERROR_UNSUPPORTED || status == H5SLAB_ERROR_LIMIT) {
      return;
    }
    throw error;
  };
  group.call([&](const h5slab::Object& it) { it.visit(step, {.on_failure = unless_damage}); });
}

void copy_object(const Object& source, const Object& group, const nb::bytes& path, bool shallow,
                 bool expand_soft, bool expand_external, bool expand_refs, bool without_attrs,
                 int threads) {
  const char* const name = c_string(path);
  const auto from = source.hold();
  const auto to = group.hold();
  interruptibly<h5slab_write_options>(threads, [&](const h5slab_write_options* watched) {
    const auto progress = [&](std::uint64_t done, std::uint64_t total) {
      if (done == total || watched->progress(done, total, watched->progress_context) == 0) return;
      throw h5slab::Error(H5SLAB_ERROR_CANCELLED, "the copy was interrupted");
    };
    from->copy_to(
        *to, name,
        {.threads = threads,
         .is_shallow = shallow,
         .without_attributes = without_attrs,
         .expands_soft_links = expand_soft,
         .expands_external_links = expand_external,
         .references = expand_refs ? H5SLAB_REFERENCES_EXPAND : H5SLAB_REFERENCES_AS_LIBHDF5,
         .progress = progress});
  });
}

nb::tuple block_shape(h5slab::Extents shape, const std::optional<h5slab::Extents>& chunks,
                      std::uint64_t max_size) {
  for (std::uint64_t& length : shape) length = std::max<std::uint64_t>(length, 1);
  const h5slab::Space space(shape);
  auto options = h5slab::defaults<h5slab_block_options>();
  if (chunks && chunks->size() != shape.size()) throw nb::value_error("the ranks differ");
  options.chunk_shape = chunks ? chunks->data() : nullptr;
  options.nbytes = options.max_nbytes = std::max<std::uint64_t>(max_size, 1);
  const auto take_first = [](const h5slab_block_info* block, void* context) {
    auto& found = *static_cast<h5slab::Extents*>(context);
    std::copy_n(block->usual_shape, found.size(), found.begin());
    return 1;
  };
  h5slab::check(h5slab_space_visit_blocks(space.get(), &options, take_first, &shape));
  return to_tuple(shape.data(), shape.size());
}

}  // namespace

void bind_whole_objects(nb::module_& module) {
  using namespace nb::literals;
  module.def("visit_links", visit_links);
  module.def("prefetch_members", prefetch_members, "group"_a, "descends"_a);
  module.def("copy_object", copy_object, "source"_a, "group"_a, "path"_a, "shallow"_a,
             "expand_soft"_a, "expand_external"_a, "expand_refs"_a, "without_attrs"_a, "threads"_a);
  module.def("block_shape", block_shape, "shape"_a, "chunks"_a.none(), "max_size"_a);
}

}  // namespace bindings
