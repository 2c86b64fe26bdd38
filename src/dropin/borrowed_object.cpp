#include "dropin/borrowed_object.hpp"

#include <algorithm>

#include "dropin/driver.hpp"
#include "dropin/open_descriptors.hpp"

namespace slab::hdf5 {
namespace {

Address header_address(const Api& api, Hid dataset) {
  constexpr unsigned kBasicInfo = 1;
  if (!api.has_connectors) {
    ObjectInfo<Size> info{};
    api.address_of.checked(dataset, &info, kBasicInfo);
    return info.place;
  }
  ObjectInfo<Token> info{};
  api.token_of.checked(dataset, &info, kBasicInfo);
  Address address = kNoAddress;
  api.token_address.checked(dataset, info.place, &address);
  return address;
}

// Unlike header_address(), this looks at no metadata, which the ranks may have to read together.
Address referenced_address(const Api& api, Hid dataset) {
  constexpr int kObjectReference = 0;
  Address address = 0;
  api.make_reference.checked(&address, dataset, ".", kObjectReference, -1);
  return address;
}

BorrowedObject borrow(int descriptor, const std::string& path, Address address,
                      const FileOptions& options) {
  const auto bytes = std::make_shared<BorrowedFile>(descriptor);
  return {bytes, Object{std::make_shared<File>(path, bytes, options), address, {}}};
}

std::optional<BorrowedObject> borrow_from_sec2(const Api& api, Hid file, Hid dataset,
                                               const FileOptions& options) {
  if (!has_sec2_driver(api, file)) return std::nullopt;
  void* descriptor = nullptr;
  api.driver_handle.checked(file, kDefault, &descriptor);
  return borrow(*static_cast<const int*>(descriptor), text_from(api.file_name, file),
                header_address(api, dataset), options);
}

// MPI does not tell its descriptor, so that is found by the file's name. The name may lead to
// another file by now, but the right one is open too, and has the size that libhdf5 knows.
std::optional<BorrowedObject> borrow_from_mpi(const Api& api, Hid file, Hid dataset,
                                              const FileOptions& options) {
  const std::string path = text_from(api.file_name, file);
  const std::optional<FileId> id = id_of_path(path);
  const std::vector<OpenDescriptor> descriptors = open_descriptors();
  const auto named =
      std::ranges::find_if(descriptors, [&](const OpenDescriptor& it) { return it.file.id == id; });
  if (named == descriptors.end()) return std::nullopt;
  BorrowedObject found = borrow(named->number, path, referenced_address(api, dataset), options);

  // The question below takes the subfiling driver's data for MPI-IO's. That driver keeps no header
  // in the named file, so this fails first.
  std::ignore = found.object.header(ObjectKind::dataset);
  unsigned is_atomic = 0;
  if (api.mpi_atomicity(file, &is_atomic) < 0) return std::nullopt;

  Size nbytes = 0;
  api.file_size.checked(file, &nbytes);
  const bool is_only_one = std::ranges::all_of(descriptors, [&](const OpenDescriptor& it) {
    return (it.file.nbytes == nbytes) == (it.file.id == id);
  });
  return is_only_one ? std::optional(std::move(found)) : std::nullopt;
}

}  // namespace

std::variant<BorrowedObject, Verdict> BorrowedObject::find(const Api& api, Hid dataset,
                                                           const FileOptions& options) {
  if (!has_native_connector(api, dataset)) return Verdict::driver;
  const OwnedId file(api, api.file_of.checked(dataset));
  if (intent_of(api, file) != kReadOnly) return Verdict::changing;
  std::optional<BorrowedObject> found;
  if (!may_be_shared(api, dataset)) {
    found = borrow_from_sec2(api, file, dataset, options);
  } else if (api.mpi_atomicity.exists() && api.make_reference.exists()) {
    found = borrow_from_mpi(api, file, dataset, options);
  }
  if (!found) return Verdict::driver;
  if (is_unsettled(*found->object.file, found->bytes->size())) return Verdict::changing;
  return *std::move(found);
}

bool is_unsettled(const File& file, std::uint64_t nbytes_on_disk) {
  return file.container().is_live() || file.pin() != nullptr ||
         nbytes_on_disk > file.container().superblock().file_nbytes;
}

}  // namespace slab::hdf5
