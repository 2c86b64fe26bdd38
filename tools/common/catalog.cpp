#include "tools/common/catalog.hpp"

#include <set>

namespace h5slab::tools {

Catalog::Names& Catalog::names_in(const Object& inside) {
  const h5slab_object_info info = inside.info();
  const auto [found, is_new] = files_.try_emplace({info.file_id[0], info.file_id[1]});
  Names& names = found->second;
  if (!is_new) return names;
  std::set<std::uint64_t> used;
  const auto note = [&](const Visit& visit) {
    if (visit.is_new()) names.paths.emplace(visit.link.address, visit.path);
    if (!visit.is_new(H5SLAB_OBJECT_DATASET)) return;
    Type type = Dataset(*visit.object).type();
    const std::uint64_t address = type.info().committed_address;
    if (address != 0 && used.insert(address).second) names.unnamed_types.push_back(std::move(type));
  };
  inside.open("/").visit(note, {.path = "/", .on_failure = ignore_failure});
  std::erase_if(names.unnamed_types, [&](const Type& type) {
    return names.paths.contains(type.info().committed_address);
  });
  return names;
}

const std::string& Catalog::path_of(const Object& inside, std::uint64_t address) {
  return names_in(inside).paths[address];
}

const std::vector<Type>& Catalog::unnamed_types(const Object& inside) {
  return names_in(inside).unnamed_types;
}

std::optional<Referent> try_to_follow(const Object& origin, const Type& type,
                                      std::string_view element, bool* is_dangling) {
  if (element.find_first_not_of('\0') == std::string_view::npos) return std::nullopt;
  try {
    return origin.follow(type, element.data());
  } catch (const Error& error) {
    // libhdf5 leaves references as they are when it deletes their target.
    const h5slab_status status = error.status();
    if (status != H5SLAB_ERROR_NOT_FOUND && status != H5SLAB_ERROR_CORRUPT &&
        status != H5SLAB_ERROR_NO_FILE) {
      throw;
    }
    if (is_dangling != nullptr) *is_dangling = true;
    return std::nullopt;
  }
}

}  // namespace h5slab::tools
