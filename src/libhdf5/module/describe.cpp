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
    accepted(H5Tset_fields(type, format.sign_bit, format.exponent_offset, format.exponent_bits,
                           format.mantissa_offset, format.mantissa_bits));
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
    accepted(H5Pset_szip(creation, filter.parameter_or(0, H5_SZIP_NN_OPTION_MASK),
                         filter.parameter_or(1, 16)));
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
      return made(H5Tarray_create2(to_libhdf5(*type.base),
                                   static_cast<unsigned>(type.array_shape.size()),
                                   to_sizes(type.array_shape).data()));
    case TypeClass::opaque:
      result = made(H5Tcreate(H5T_OPAQUE, type.size));
      if (!type.tag.empty()) accepted(H5Tset_tag(result, type.tag.c_str()));
      return result;
    case TypeClass::enumeration:
      result = made(H5Tenum_create(to_libhdf5(*type.base)));
      for (const auto& [name, value] : type.enumerators) {
        accepted(H5Tenum_insert(result, name.c_str(), value.data()));
      }
      return result;
    case TypeClass::compound:
      result = made(H5Tcreate(H5T_COMPOUND, type.size));
      for (const auto& field : type.fields) {
        accepted(H5Tinsert(result, field.name.c_str(), field.offset, to_libhdf5(*field.type)));
      }
      return result;
    case TypeClass::reference:
      if (type.reference == ReferenceKind::general) {
        fail(Cause::unsupported, "general references cannot be written");
      }
      return made(
          H5Tcopy(type.reference == ReferenceKind::object ? H5T_STD_REF_OBJ : H5T_STD_REF_DSETREG));
    case TypeClass::time: fail(Cause::unsupported, "libhdf5 cannot write the class of times");
    default: return number_type(type.number);
  }
}

Id to_libhdf5(const Extent& extent) {
  if (extent.shape.empty()) return Id(H5Screate(extent.is_null ? H5S_NULL : H5S_SCALAR));
  const std::vector<hsize_t> max_shape(extent.max_shape.begin(), extent.max_shape.end());
  return Id(H5Screate_simple(static_cast<int>(max_shape.size()), to_sizes(extent.shape).data(),
                             max_shape.data()),
            Cause::bad_argument);
}

Id to_libhdf5(const Extent& extent, const Selection& selection) {
  Id result = to_libhdf5(extent);
  if (extent.shape.empty()) return result;
  std::vector<hsize_t> numbers;
  if (const auto* points = std::get_if<Points>(&selection)) {
    for (const Index offset : points->offsets) {
      std::ranges::copy(coordinates_at(offset, extent.shape), std::back_inserter(numbers));
    }
    checked(H5Sselect_elements(result, H5S_SELECT_SET, points->offsets.size(), numbers.data()));
    return result;
  }
  for (const auto member : {&Slice::start, &Slice::stride, &Slice::count, &Slice::block}) {
    for (const AxisSelection& axis : std::get<Product>(selection).axes) {
      numbers.push_back(std::get<Slice>(axis).*member);
    }
  }
  const std::size_t rank = extent.shape.size();
  checked(H5Sselect_hyperslab(result, H5S_SELECT_SET, numbers.data(), &numbers[rank],
                              &numbers[2 * rank], &numbers[3 * rank]));
  return result;
}

Id to_libhdf5(const DatasetSpec& spec, hid_t type) {
  Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(creation, false));  // So that the same calls give the same file.
  if (spec.tracks_order) checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
  if (spec.layout == LayoutClass::compact) checked(H5Pset_layout(creation, H5D_COMPACT));
  if (spec.layout == LayoutClass::chunked) {
    accepted(H5Pset_chunk(creation, static_cast<int>(spec.chunk_shape.size()),
                          to_sizes(spec.chunk_shape).data()));
  }
  if (!spec.fill.empty()) accepted(H5Pset_fill_value(creation, type, spec.fill.data()));
  for (const Filter& filter : spec.filters) add_filter(creation, filter);
  return creation;
}

Id with_encoding_of(const std::string& name, hid_t kind) {
  Id creation(H5Pcreate(kind));
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  if (!is_ascii) checked(H5Pset_char_encoding(creation, H5T_CSET_UTF8));
  return creation;
}

std::size_t stored_nbytes_of_type(hid_t type) {
  std::size_t nbytes = 0;
  accepted(H5Tencode(type, nullptr, &nbytes));
  require_fitting_message(nbytes, "the type");
  return nbytes;
}

void track_creation_order(hid_t creation) {
  checked(H5Pset_link_creation_order(creation, kTrackedOrder));
  checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
}

}  // namespace slab
