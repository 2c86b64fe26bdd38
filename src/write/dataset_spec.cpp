#include "write/dataset_spec.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "codec/known_filters.hpp"
#include "codec/pipeline/lossy_filters.hpp"
#include "types/spare_bits.hpp"
#include "write/rows.hpp"

namespace slab {
namespace {

// Returns whether a chunk of `nbytes` should be longer along an axis that can grow. A dataset may
// stay small, and then pays for the rest of its last chunk unless a filter compresses that away. An
// axis that starts empty promises more than one that has its first entries.
bool is_too_short(Index length, Index nbytes, bool starts_empty, bool has_filters) {
  if (nbytes < (has_filters ? Index{32 * kKiB} : Index{1 * kKiB})) return true;
  return starts_empty && ((length < 1024 && nbytes <= Index{4 * kKiB}) ||
                          (length < 16 && nbytes <= Index{64 * kKiB}));
}

// About as long on every axis, and of at most 1 MiB: that decodes in the second-level cache, and
// makes the cost of a chunk negligible.
Shape choose_chunk_shape(const Extent& extent, Index element_nbytes, bool has_filters) {
  constexpr Index kMostNbytes = 1 * kMiB;
  // Frames often come one by one, and the write cache must hold all chunks that one touches.
  constexpr Index kMostLayerNbytes = 32 * kMiB;
  Shape chunk = extent.shape;
  for (Index& length : chunk) length = std::max<Index>(length, 1);
  const auto nbytes = [&] { return saturating_multiply(element_count(chunk), element_nbytes); };

  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      const auto longer =
          static_cast<Index>(std::min<std::uint64_t>(2 * chunk[axis], extent.max_shape[axis]));
      if (longer > chunk[axis] &&
          is_too_short(chunk[axis], nbytes(), extent.shape[axis] == 0, has_filters)) {
        chunk[axis] = longer;
        grew = true;
      }
    }
  }
  while (nbytes() > kMostLayerNbytes && chunk[0] > 1) chunk[0] = ceil_div(chunk[0], 2);
  while (nbytes() > kMostNbytes && element_count(chunk) > 1) {
    Index& longest = *std::ranges::max_element(chunk);
    longest = ceil_div(longest, 2);
  }
  return chunk;
}

void complete_filter(Filter& filter) {
  filter.parameters = parameters_as_given(filter);
  if (filter.id == kDeflateId && filter.parameters.empty()) filter.parameters = {4};
  // Some plugins refuse even to decode without a level.
  if (filter.id == kZstdId && filter.parameters.empty()) filter.parameters = {3};
  if (filter.id == kBitshuffleId && filter.parameters.empty()) filter.parameters = {0, 2};
  if (filter.id == kDeflateId && (filter.parameters.size() > 1 || filter.parameters[0] > 9)) {
    fail(Cause::bad_argument, "deflate takes one parameter, a level from 0 to 9");
  }
  const std::uint32_t compression = filter.parameter_or(1, 0);
  if (filter.id == kBitshuffleId &&
      (filter.parameters[0] % 8 != 0 || compression == 1 || compression > 3)) {
    fail(Cause::bad_argument,
         "bitshuffle takes a block size that is a multiple of 8, and a compression of 0, 2 or 3");
  }
}

}  // namespace

void complete_spec(DatasetSpec& spec) {
  const Extent& extent = spec.extent;
  const TypePtr& type = spec.stored.type;
  const bool has_rows_for_fill = !spec.fill.bytes.empty() && type->has_variable_part();
  spec.fill_type = has_rows_for_fill ? type_of_whole_rows(type) : with_pointers(type);
  SpareBits(*spec.fill_type).clear(spec.fill.bytes);
  const bool may_grow =
      !std::ranges::equal(extent.shape, extent.max_shape,
                          [](Index a, std::uint64_t b) { return std::cmp_equal(a, b); });
  if (spec.layout == LayoutClass::virtual_dataset || !spec.external_segments.empty()) return;
  if (may_grow || !spec.filters.empty() || !spec.chunk_shape.empty()) {
    if (spec.layout.value_or(LayoutClass::chunked) != LayoutClass::chunked) {
      fail(Cause::bad_argument,
           "only a chunked dataset has a chunk shape, filters or room to grow");
    }
    spec.layout = LayoutClass::chunked;
  }
  if (spec.layout == LayoutClass::chunked && extent.shape.empty()) {
    fail(Cause::bad_argument, "a scalar or null dataset cannot be chunked");
  }
  if (spec.layout == LayoutClass::chunked && spec.chunk_shape.empty()) {
    spec.chunk_shape = choose_chunk_shape(extent, spec.stored.type->size, !spec.filters.empty());
  }
  if (spec.layout != LayoutClass::chunked) {
    checked_multiply(extent.size(), spec.stored.type->size, Cause::limit, "the size of the data");
  }
  if (spec.layout == LayoutClass::compact) {
    require_fitting_message(extent.size() * spec.stored.type->size, "a compact dataset");
  }
  require_fitting_message(spec.fill.bytes.size(), "the fill value");
  if (spec.are_filters_copied) return;
  for (Filter& filter : spec.filters) {
    complete_filter(filter);
    if (&filter != spec.filters.data() && is_lossy(filter)) {
      fail(Cause::bad_argument, "{} rounds numbers, so it cannot come after {}", to_text(filter),
           to_text(spec.filters[0]));
    }
  }
}

TypePtr type_to_store(const TypePtr& type) {
  if (type->type_class == TypeClass::complex) {
    return make_compound_type(type->size,
                              {{"r", 0, type->base}, {"i", type->base->size, type->base}},
                              Cause::bad_argument);
  }
  auto result = std::make_shared<Datatype>(*type);
  if (type->base != nullptr) result->base = type_to_store(type->base);
  for (Datatype::Field& field : result->fields) field.type = type_to_store(field.type);
  return result;
}

}  // namespace slab
