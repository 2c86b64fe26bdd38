#include "ops/attributes.hpp"

#include "ops/listing.hpp"
#include "ops/turns.hpp"
#include "values/values.hpp"
#include "write/structure.hpp"

namespace slab {

std::vector<std::string> names_of_attributes(const Object& object) {
  std::vector<std::string> names;
  for (AttributeName& entry : examining(
           object, [&] { return list_attributes(object.header(), ListOrder::by_creation); })) {
    names.push_back(std::move(entry.name));
  }
  return names;
}

bool has_attribute(const Object& object, std::string_view name) {
  return examining(object, [&] { return find_attribute(object.header(), name).has_value(); });
}

WholeAttribute load_attribute(const Object& object, const std::string& name) {
  const FileAccess access(object);
  const Dataset attribute = Dataset::attribute(object, name);
  const DatasetHeader& header = attribute.header();
  return {{header.type, header.committed_type},
          header.extent,
          read_values(attribute, header.type, Space(header.extent), {})};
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
