#include "ops/attributes.hpp"

#include "ops/listing.hpp"
#include "ops/turns.hpp"
#include "values/values.hpp"
#include "write/attribute_edits.hpp"

namespace slab {
namespace {

WholeAttribute read_whole(const Dataset& attribute) {
  const DatasetHeader& header = attribute.header();
  return {{header.type, header.committed_type},
          header.extent,
          read_values(attribute, header.type, Space(header.extent), {})};
}

}  // namespace

std::vector<std::string> names_of_attributes(const Object& object) {
  std::vector<std::string> names;
  for (AttributeName& entry : inspecting(
           object, [&] { return list_attributes(object.header(), ListOrder::by_creation); })) {
    names.push_back(std::move(entry.name));
  }
  return names;
}

bool has_attribute(const Object& object, std::string_view name) {
  return inquiring(object, [&] { return object.has_attribute(name); });
}

WholeAttribute load_attribute(const Object& object, const std::string& name) {
  const FileAccess access(object, Purpose::inquire);
  return read_whole(Dataset::attribute(object, name));
}

std::optional<NamedAttributes> load_plain_attributes(const Object& object,
                                                     std::uint64_t most_nbytes) {
  NamedAttributes all;
  std::uint64_t nbytes = 0;
  for (std::string& name : names_of_attributes(object)) {
    const FileAccess access(object, Purpose::inquire);
    const Dataset attribute = Dataset::attribute(object, name);
    const DatasetHeader& header = attribute.header();
    nbytes += sizeof(WholeAttribute) + header.chunk_nbytes;
    if (nbytes > most_nbytes || header.type->has_references() ||
        header.committed_type != kNoAddress) {
      return std::nullopt;
    }
    all.emplace_back(std::move(name), read_whole(attribute));
  }
  return all;
}

void store_attribute(const Object& object, const std::string& name,
                     const WholeAttribute& attribute) {
  changing(object, [&] {
    in_context([&] { return "attribute " + quote(name); },
               [&] {
                 write_attribute(object, name, attribute.stored, attribute.extent,
                                 Rows(attribute.values, attribute.stored.type));
               });
  });
}

void remove_attribute(const Object& object, const std::string& name) {
  changing(object, [&] { delete_attribute(object, name); });
}

}  // namespace slab
