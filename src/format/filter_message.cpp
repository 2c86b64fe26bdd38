#include "format/filter_message.hpp"

#include "codec/known_filters.hpp"
#include "codec/pipeline/pipeline.hpp"

namespace slab {

std::vector<Filter> parse_filters(const Block& message) {
  Cursor cursor(message);
  const int version = cursor.expect_version(1, 2);
  const std::size_t count = cursor.u8();
  if (count > Pipeline::kMaxFilters) {
    message.reject("expected at most {} filters, found {}", Pipeline::kMaxFilters, count);
  }
  if (version == 1) cursor.skip(6);

  std::vector<Filter> filters(count);
  for (Filter& filter : filters) {
    filter.id = cursor.u16();
    const std::size_t name_nbytes = version == 1 || filter.id >= kFirstPluginId ? cursor.u16() : 0;
    filter.is_optional = (cursor.u16() & 1U) != 0;
    const std::size_t parameter_count = cursor.u16();
    filter.name = cursor.padded_text(name_nbytes);
    while (filter.parameters.size() < parameter_count) filter.parameters.push_back(cursor.u32());
    if (version == 1 && parameter_count % 2 != 0) cursor.skip(4);
  }
  return filters;
}

}  // namespace slab
