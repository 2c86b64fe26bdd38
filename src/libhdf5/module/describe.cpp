#include "libhdf5/module/describe.hpp"

#include <algorithm>

namespace slab {
namespace {

constexpr unsigned kTrackedOrder = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;

// A type that libhdf5 refuses is the caller's mistake.
template <class Result>
Result accepted(Result result) {
  return checked(result, Cause::bad_argument);
}

// libhdf5 checks each step against the ones before, so the type first gets room for them all.
Id number_type(const NumberFormat& format) {
  using Kind = NumberFormat::Kind;
  hid_t like = format.kind == Kind::signed_integer ? H5T_STD_I8LE : H5T_STD_U8LE;
  if (format.kind == Kind::bitfield) like = H5T_STD_B8LE;
  if (format.is_float()) like = format.order == ByteOrder::vax ? H5T_VAX_F32 : H5T_IEEE_F32LE;
  Id type(H5Tcopy(like));
  const std::size_t room = std::max<std::size_t>(format.size, H5Tget_size(type));
  accepted(H5Tset_size(type, room));
  accepted(H5Tset_precision(type, 8 * room));
  if (format.is_float()) {
    accepted(H5Tset_fields(type, format.sign_bit, format.exponent_offset, format.exponent_bits, format.mantissa_offset, format.mantissa_bits));
    accepted(H5Tset_ebias(type, format.exponent_bias));
    accepted(H5Tset_norm(type, format.implied_one ? H5T_NORM_IMPLIED : H5T_NORM_NONE));
  }
  accepted(H5Tset_precision(type, format.precision + (format.is_float() ? format.bit_offset : 0)));
  if (!format.is_float() || format.bit_offset > 0) {
    accepted(H5Tset_offset(type, format.bit_offset));
    accepted(H5Tset_precision(type, format.precision));
  }
  accepted(H5Tset_size(type, format.size));
  if (format.order == ByteOrder::big) accepted(H5Tset_order(type, H5T_ORDER_BE));
  return type;
}

Id string_type(const Datatype& type) {
  Id text(H5Tcopy(H5T_C_S1));
  accepted(H5Tset_size(text, type.type_class == TypeClass::string ? type.size : H5T_VARIABLE));
  accepted(H5Tset_strpad(text, static_cast<H5T_str_t>(type.padding)));
  accepted(H5Tset_cset(text, type.is_utf8 ? H5T_CSET_UTF8 : H5T_CSET_ASCII));
  return text;
}

Id complex_type([[maybe_unused]] const Datatype& type) {
#if H5_VERSION_GE(2, 0, 0)
  return Id(H5Tcomplex_create(to_libhdf5(*type.base)), Cause::bad_argument);
#else
  fail(Cause::unsupported, "the class of complex numbers needs libhdf5 2");
#endif
}

void add_filter(hid_t creation, const Filter& filter) {
  const std::uint32_t* parameters = filter.parameters.data();
  if (filter.id == kShuffleId) {
    accepted(H5Pset_shuffle(creation));
  } else if (filter.id == H5Z_FILTER_SZIP) {
    accepted(H5Pset_szip(creation, filter.parameter_or(0, H5_SZIP_NN_OPTION_MASK), filter.parameter_or(1, 16)));
  } else {
    // As libhdf5's own functions do, which is what lets variable-length data be compressed.
    const unsigned flags = filter.id == kFletcher32Id ? H5Z_FLAG_MANDATORY : H5Z_FLAG_OPTIONAL;
    accepted(H5Pset_filter(creation, filter.id, flags, filter.parameters.size(), parameters));
  }
}

}  // namespace

ModuleHost module_host{};

Id to_libhdf5(const Datatype& type) {
  const auto made = [](hid_t id) { return Id(id, Cause::bad_argument); };
  Id result;
  switch (type.type_class) {
    case TypeClass::string:
    case TypeClass::variable_string: return string_type(type);
    case TypeClass::complex: return complex_type(type);
    case TypeClass::variable_list: return made(H5Tvlen_create(to_libhdf5(*type.base)));
    case TypeClass::array:
      return made(H5Tarray_create2(to_libhdf5(*type.base), static_cast<unsigned>(type.array_shape.size()), to_sizes(type.array_shape).data()));
    case TypeClass::opaque:
      result = made(H5Tcreate(H5T_OPAQUE, type.size));
      if (!type.tag.empty()) accepted(H5Tset_tag(result, type.tag.c_str()));
      return result;
    case TypeClass::enumeration:
      result = made(H5Tenum_create(to_libhdf5(*type.base)));
      for (const auto& [name, value] : type.enumerators) accepted(H5Tenum_insert(result, name.c_str(), value.data()));
      return result;
    case TypeClass::compound:
      result = made(H5Tcreate(H5T_COMPOUND, type.size));
      for (const auto& field : type.fields) accepted(H5Tinsert(result, field.name.c_str(), field.offset, to_libhdf5(*field.type)));
      return result;
    case TypeClass::reference:
      if (type.reference == ReferenceKind::general) fail(Cause::unsupported, "general references cannot be written");
      return made(H5Tcopy(type.reference == ReferenceKind::object ? H5T_STD_REF_OBJ : H5T_STD_REF_DSETREG));
    case TypeClass::time: fail(Cause::unsupported, "libhdf5 cannot write the class of times");
    default: return number_type(type.number);
  }
}

Id to_libhdf5(const Extent& extent) {
  if (extent.shape.empty()) return Id(H5Screate(extent.is_null ? H5S_NULL : H5S_SCALAR));
  const std::vector<hsize_t> max_shape(extent.max_shape.begin(), extent.max_shape.end());
  return Id(H5Screate_simple(static_cast<int>(max_shape.size()), to_sizes(extent.shape).data(), max_shape.data()), Cause::bad_argument);
}

Id to_libhdf5(const Extent& extent, const Selection& selection, Index count) {
  Id result = to_libhdf5(extent);
  if (extent.shape.empty()) return result;
  const auto* product = std::get_if<Product>(&selection);
  const auto is_forward = [](const AxisSelection& axis) {
    return std::holds_alternative<Slice>(axis) && !std::get<Slice>(axis).reversed;
  };
  if (product != nullptr && std::ranges::all_of(product->axes, is_forward)) {
    const auto each = [&](Index Slice::* member) {
      std::vector<hsize_t> values;
      values.reserve(product->axes.size());
      for (const AxisSelection& axis : product->axes) values.push_back(std::get<Slice>(axis).*member);
      return values;
    };
    checked(H5Sselect_hyperslab(result, H5S_SELECT_SET, each(&Slice::start).data(), each(&Slice::stride).data(),
                                each(&Slice::count).data(), each(&Slice::block).data()));
    return result;
  }
  std::vector<hsize_t> points;
  for (Index ordinal = 0; ordinal < count; ++ordinal) {
    for (const Index coordinate : module_host.selected_element(selection, extent.shape, ordinal)) points.push_back(coordinate);
  }
  checked(H5Sselect_elements(result, H5S_SELECT_SET, count, points.data()));
  return result;
}

Id to_libhdf5(const DatasetSpec& spec, hid_t type) {
  Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(creation, false));  // So that the same calls give the same file.
  if (spec.tracks_order) checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
  if (spec.layout == LayoutClass::compact) checked(H5Pset_layout(creation, H5D_COMPACT));
  if (spec.layout == LayoutClass::chunked) {
    accepted(H5Pset_chunk(creation, static_cast<int>(spec.chunk_shape.size()), to_sizes(spec.chunk_shape).data()));
  }
  if (!spec.fill.empty()) accepted(H5Pset_fill_value(creation, type, spec.fill.data()));
  for (const Filter& filter : spec.filters) add_filter(creation, filter);
  return creation;
}

void track_creation_order(hid_t creation) {
  checked(H5Pset_link_creation_order(creation, kTrackedOrder));
  checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
}

}  // namespace slab
