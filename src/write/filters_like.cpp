#include "write/filters_like.hpp"

#include <algorithm>

#include "codec/pipeline/lossy_filters.hpp"

namespace slab {
namespace {

bool keeps_values_of(const Datatype& type, const Filter& filter) {
  const bool is_number = scalar_of(type.number) != Scalar::other;
  switch (filter.id) {
    case kDeflateId:
    case kShuffleId:
    case kFletcher32Id:
    case kBzip2Id:
    case kLzfId:
    case kLz4Id:
    case kZstdId: return true;
    case kBitshuffleId:
    case kBloscId:
    case kBlosc2Id: return !type.has_variable_part();
    case kSzipId:
    case kNbitId: return is_number;
    case kScaleOffsetId: return is_number && !type.number.is_float() && !is_lossy(filter);
    case kZfpId: return is_number && type.size >= 4 && !is_lossy(filter);
    default: return false;
  }
}

bool can_be_applied(std::span<const Filter> filters, Writer& writer) try {
  writer.session().ask([&](Editor& editor) { editor.require_filters(filters); });
  return true;
} catch (const Error& error) {
  if (error.cause() != Cause::unsupported) throw;
  return false;
}

}  // namespace

std::vector<Filter> filters_like(const Pipeline& model, const Datatype& type, Writer& writer) {
  std::vector<Filter> filters(model.filters().begin(), model.filters().end());
  if (type.has_variable_part()) {
    std::erase_if(filters, [](const Filter& filter) { return filter.id == kFletcher32Id; });
  }
  const auto suits = [&](const Filter& filter) { return keeps_values_of(type, filter); };
  if (std::ranges::all_of(filters, suits) && can_be_applied(filters, writer)) return filters;
  return {{kShuffleId, false, {}, {}}, {kDeflateId, false, {}, {}}};
}

}  // namespace slab
