#include "libhdf5/module/references.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace slab {
namespace {

#if H5_VERSION_GE(1, 12, 0)

constexpr const char* kStoredTag = "h5slab: a stored reference";

// Some files give a reference more room than it uses, so the two sizes may differ.
herr_t pass_reference(hid_t from, hid_t to, H5T_cdata_t* state, std::size_t count, std::size_t step,
                      std::size_t /*background_step*/, void* elements, void* /*background*/,
                      hid_t /*transfer*/) try {
  if (state->command == H5T_CONV_INIT) {
    state->need_bkg = H5T_BKG_NO;
    char* tag = H5Tget_tag(H5Tget_class(from) == H5T_OPAQUE ? from : to);
    const bool is_ours = tag != nullptr && std::strcmp(tag, kStoredTag) == 0;
    H5free_memory(tag);
    return is_ours ? 0 : -1;
  }
  if (state->command != H5T_CONV_CONV) return 0;
  const std::size_t from_nbytes = H5Tget_size(from);
  const std::size_t to_nbytes = H5Tget_size(to);
  auto* const bytes = static_cast<Byte*>(elements);
  std::vector<Byte> passed(count * to_nbytes);
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(bytes + i * (step > 0 ? step : from_nbytes), std::min(from_nbytes, to_nbytes),
                &passed[i * to_nbytes]);
  }
  for (std::size_t i = 0; i < count; ++i) {
    std::copy_n(&passed[i * to_nbytes], to_nbytes, bytes + i * (step > 0 ? step : to_nbytes));
  }
  return 0;
} catch (...) {
  return -1;
}

// The program may have shut libhdf5 down since the last time, which the marker does not survive.
void register_conversions(hid_t opaque) {
  static hid_t marker = H5I_INVALID_HID;
  if (H5Iis_valid(marker) > 0 && H5Iget_type(marker) == H5I_DATATYPE &&
      H5Tget_class(marker) == H5T_OPAQUE) {
    return;
  }
  checked(H5Tregister(H5T_PERS_SOFT, "h5slab to file", opaque, H5T_STD_REF, pass_reference));
  checked(H5Tregister(H5T_PERS_SOFT, "h5slab from file", H5T_STD_REF, opaque, pass_reference));
  marker = H5Tcopy(opaque);
}

// libhdf5 shows the stored form only once it has stored it: here on an object that is never linked.
void write_general(hid_t target, hid_t region, const std::optional<std::string>& attribute,
                   MutableBytes element) {
  const Id carrier(H5Gcreate_anon(target, H5P_DEFAULT, H5P_DEFAULT));
  const Id slot(H5Acreate2(carrier, "reference", H5T_STD_REF, Id(H5Screate(H5S_SCALAR)),
                           H5P_DEFAULT, H5P_DEFAULT),
                Cause::unsupported);
  H5R_ref_t reference;
  if (region >= 0) {
    checked(H5Rcreate_region(target, ".", region, H5P_DEFAULT, &reference), Cause::bad_argument);
  } else if (attribute) {
    checked(H5Rcreate_attr(target, ".", attribute->c_str(), H5P_DEFAULT, &reference),
            Cause::bad_argument);
  } else {
    checked(H5Rcreate_object(target, ".", H5P_DEFAULT, &reference), Cause::bad_argument);
  }
  const std::unique_ptr<H5R_ref_t, decltype(&H5Rdestroy)> owner(&reference, H5Rdestroy);
  checked(H5Awrite(slot, H5T_STD_REF, &reference));
  checked(H5Aread(slot, general_reference_type(std::ssize(element), true), element.data()),
          Cause::bad_argument);
}

#else

[[noreturn]] void refuse_general() {
  fail(Cause::unsupported, "general references need libhdf5 1.12 or later");
}

void write_general(hid_t /*target*/, hid_t /*region*/,
                   const std::optional<std::string>& /*attribute*/, MutableBytes /*element*/) {
  refuse_general();
}

#endif

}  // namespace

Id general_reference_type([[maybe_unused]] Index stored_nbytes,
                          [[maybe_unused]] bool is_in_memory) {
#if H5_VERSION_GE(1, 12, 0)
  if (!is_in_memory) return Id(H5Tcopy(H5T_STD_REF));
  Id opaque(H5Tcreate(H5T_OPAQUE, stored_nbytes));
  checked(H5Tset_tag(opaque, kStoredTag));
  register_conversions(opaque);
  return opaque;
#else
  refuse_general();
#endif
}

void write_reference(hid_t target, ReferenceKind kind, hid_t region,
                     const std::optional<std::string>& attribute, MutableBytes element) {
  if (kind == ReferenceKind::general) return write_general(target, region, attribute, element);
  const std::size_t nbytes =
      kind == ReferenceKind::object ? sizeof(hobj_ref_t) : sizeof(hdset_reg_ref_t);
  if (element.size() != nbytes) {
    fail(Cause::unsupported, "expected a reference of {} bytes, found {}", nbytes, element.size());
  }
  alignas(hobj_ref_t) std::array<Byte, sizeof(hdset_reg_ref_t)> made{};
  checked(H5Rcreate(made.data(), target, ".",
                    kind == ReferenceKind::object ? H5R_OBJECT : H5R_DATASET_REGION, region),
          Cause::bad_argument);
  std::copy_n(made.begin(), nbytes, element.begin());
}

}  // namespace slab
