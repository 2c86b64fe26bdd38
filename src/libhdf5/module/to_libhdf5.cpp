#include "libhdf5/module/to_libhdf5.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "codec/known_filters.hpp"
#include "libhdf5/module/copied_filters.hpp"
#include "libhdf5/module/references.hpp"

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

Id time_type(const Datatype& type) {
  if (type.size != 4 && type.size != 8) {
    fail(Cause::unsupported, "a time cannot have {} bytes", type.size);
  }
  if (type.number.order == ByteOrder::big) {
    return Id(H5Tcopy(type.size == 4 ? H5T_UNIX_D32BE : H5T_UNIX_D64BE));
  }
  return Id(H5Tcopy(type.size == 4 ? H5T_UNIX_D32LE : H5T_UNIX_D64LE));
}

Id any_type(const Datatype& type, bool is_in_memory);

// Until 1.14.4, libhdf5 takes what it wrote for one such array as the old value of the next, and
// frees its strings and lists.
void require_safe_array([[maybe_unused]] const Datatype& array) {
#if !H5_VERSION_GE(1, 14, 4)
  if (array.base->type_class == TypeClass::compound && array.has_variable_part()) {
    fail(Cause::unsupported,
         "writing an array of compounds that hold strings or lists of variable length "
         "needs libhdf5 1.14.4 or later: earlier ones lose its values");
  }
#endif
}

// libhdf5 may give a field another size than the file does. It then moves the later fields as it
// stores the type, so they are moved the other way here.
Id compound_type(const Datatype& type, bool is_in_memory) {
  std::vector<Id> types;
  std::map<Index, Index> shifts;  // The key is an offset.
  for (const Datatype::Field& field : type.fields) {
    shifts[field.offset] =
        static_cast<Index>(H5Tget_size(types.emplace_back(any_type(*field.type, is_in_memory)))) -
        field.type->size;
  }
  Index total = 0;
  for (auto& [offset, shift] : shifts) {
    const Index growth = std::exchange(shift, total);
    total += growth;
  }
  Id result(H5Tcreate(H5T_COMPOUND, type.size + total), Cause::bad_argument);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Datatype::Field& field = type.fields[i];
    accepted(H5Tinsert(result, field.name.c_str(), field.offset + shifts[field.offset], types[i]));
  }
  return result;
}

Id any_type(const Datatype& type, bool is_in_memory) {
  const auto made = [](hid_t id) { return Id(id, Cause::bad_argument); };
  Id result;
  switch (type.type_class) {
    case TypeClass::string:
    case TypeClass::variable_string: return string_type(type);
    case TypeClass::complex: return complex_type(type);
    case TypeClass::variable_list: return made(H5Tvlen_create(any_type(*type.base, is_in_memory)));
    case TypeClass::array:
      if (is_in_memory) require_safe_array(type);
      return made(H5Tarray_create2(any_type(*type.base, is_in_memory),
                                   static_cast<unsigned>(type.array_shape.size()),
                                   to_sizes(type.array_shape).data()));
    case TypeClass::opaque:
      result = made(H5Tcreate(H5T_OPAQUE, type.size));
      if (!type.tag.empty()) accepted(H5Tset_tag(result, type.tag.c_str()));
      return result;
    case TypeClass::enumeration:
      result = made(H5Tenum_create(any_type(*type.base, is_in_memory)));
      for (const auto& [name, value] : type.enumerators) {
        accepted(H5Tenum_insert(result, name.c_str(), value.data()));
      }
      return result;
    case TypeClass::compound: return compound_type(type, is_in_memory);
    case TypeClass::reference:
      if (type.reference == ReferenceKind::general) {
        return general_reference_type(type.size, is_in_memory);
      }
      return made(
          H5Tcopy(type.reference == ReferenceKind::object ? H5T_STD_REF_OBJ : H5T_STD_REF_DSETREG));
    case TypeClass::time: return time_type(type);
    default: return number_type(type.number);
  }
}

// The file keeps no extent for a mapping's source. libhdf5 only wants it to have as many elements
// as the virtual side has, or where that is unlimited, as one of its blocks.
Id source_space(const VirtualMapping& mapping, hid_t in_virtual) {
  Extent extent;
  for (std::size_t axis = 0; axis < std::max<std::size_t>(1, mapping.in_source.rank()); ++axis) {
    extent.shape.push_back(1);
    extent.max_shape.push_back(Extent::kUnlimited);
  }
  const std::vector<std::uint64_t>& numbers = mapping.in_virtual.numbers();
  if (mapping.in_source.rank() == 0 &&
      mapping.in_virtual.kind() == StoredSelection::Kind::regular) {
    std::uint64_t count = 1;
    for (std::size_t at = 0; at < numbers.size(); at += 4) {
      count *= (numbers[at + 2] == Extent::kUnlimited ? 1 : numbers[at + 2]) * numbers[at + 3];
    }
    extent.shape[0] = static_cast<Index>(count);
  } else if (mapping.in_source.rank() == 0) {
    extent.shape[0] = accepted(H5Sget_select_npoints(in_virtual));
  }
  return to_libhdf5(extent, mapping.in_source);
}

void set_fill(hid_t creation, const DatasetSpec& spec) {
  constexpr std::array kFillTimes{H5D_FILL_TIME_IFSET, H5D_FILL_TIME_ALLOC, H5D_FILL_TIME_NEVER};
  const FillValue& fill = spec.fill;
  if (!fill.bytes.empty()) {
    accepted(H5Pset_fill_value(creation, to_memory_type(*spec.fill_type), fill.bytes.data()));
  } else if (fill.is_undefined) {
    accepted(H5Pset_fill_value(creation, H5T_NATIVE_INT, nullptr));
  }
  accepted(H5Pset_fill_time(creation, kFillTimes.at(static_cast<int>(fill.time))));
  if (fill.allocation != AllocationTime::by_layout) {
    accepted(H5Pset_alloc_time(creation, static_cast<H5D_alloc_time_t>(fill.allocation)));
  }
}

void add_filter(hid_t creation, const Filter& filter) {
  if (filter.id == kShuffleId) {
    accepted(H5Pset_shuffle(creation));
  } else if (filter.id == H5Z_FILTER_SZIP) {
    accepted(H5Pset_szip(creation, filter.parameter_or(0, H5_SZIP_NN_OPTION_MASK),
                         filter.parameter_or(1, 16)));
  } else {
    // libhdf5's own functions do the same, which lets variable-length data be compressed.
    const unsigned flags = filter.id == kFletcher32Id ? H5Z_FLAG_MANDATORY : H5Z_FLAG_OPTIONAL;
    accepted(H5Pset_filter(creation, filter.id, flags, filter.parameters.size(),
                           filter.parameters.data()));
  }
}

}  // namespace

Id to_libhdf5(const Datatype& type) {
  return any_type(type, false);
}

Id to_memory_type(const Datatype& type) {
  return any_type(type, true);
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

Id to_libhdf5(const Extent& extent, const StoredSelection& selection) {
  using Kind = StoredSelection::Kind;
  Id space = to_libhdf5(extent);
  const std::size_t rank = selection.rank();
  const std::vector<hsize_t> numbers(selection.numbers().begin(), selection.numbers().end());
  if (selection.kind() == Kind::all) return space;
  if (rank != 0 && rank != extent.shape.size()) {
    fail(Cause::bad_argument, "a selection has rank {}, and its space {}", rank,
         extent.shape.size());
  }
  checked(H5Sselect_none(space));
  std::array<std::array<hsize_t, kMaxRank>, 4> parts{};
  auto& [start, stride, count, block] = parts;
  if (selection.kind() == Kind::points && !numbers.empty()) {
    accepted(H5Sselect_elements(space, H5S_SELECT_SET, numbers.size() / rank, numbers.data()));
  } else if (selection.kind() == Kind::regular) {
    for (std::size_t i = 0; i < numbers.size(); ++i) parts[i % 4][i / 4] = numbers[i];
    accepted(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), stride.data(), count.data(),
                                 block.data()));
  } else if (selection.kind() == Kind::blocks) {
    count.fill(1);
    for (std::size_t at = 0; at < numbers.size(); at += 2 * rank) {
      for (std::size_t axis = 0; axis < rank; ++axis) {
        block[axis] = numbers[at + rank + axis] - numbers[at + axis] + 1;
      }
      accepted(H5Sselect_hyperslab(space, H5S_SELECT_OR, &numbers[at], nullptr, count.data(),
                                   block.data()));
    }
  }
  return space;
}

Id to_libhdf5(const DatasetSpec& spec) {
  Id creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(creation, spec.tracking.times));
  if (spec.tracking.order) checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
  if (spec.layout == LayoutClass::compact) checked(H5Pset_layout(creation, H5D_COMPACT));
  if (spec.layout == LayoutClass::chunked) {
    accepted(H5Pset_chunk(creation, static_cast<int>(spec.chunk_shape.size()),
                          to_sizes(spec.chunk_shape).data()));
  }
  if (spec.layout == LayoutClass::virtual_dataset) checked(H5Pset_layout(creation, H5D_VIRTUAL));
  for (const VirtualMapping& mapping : spec.mappings) {
    const Id in_virtual = to_libhdf5(spec.extent, mapping.in_virtual);
    accepted(H5Pset_virtual(creation, in_virtual, mapping.source.file.c_str(),
                            mapping.source.dataset.c_str(), source_space(mapping, in_virtual)));
  }
  for (const ExternalSegment& segment : spec.external_segments) {
    accepted(H5Pset_external(creation, segment.name.c_str(), static_cast<off_t>(segment.offset),
                             segment.nbytes));
  }
  set_fill(creation, spec);
  if (spec.are_filters_copied) {
    set_copied_filters(creation, spec);
  } else {
    for (const Filter& filter : spec.filters) add_filter(creation, filter);
  }
  return creation;
}

std::size_t stored_nbytes_of_type(hid_t type) {
  std::size_t nbytes = 0;
  accepted(H5Tencode(type, nullptr, &nbytes));
  require_fitting_message(nbytes, "the type");
  return nbytes;
}

Id group_creation(hid_t kind, Tracking tracking) {
  Id creation(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(creation, tracking.times));
  if (tracking.order) {
    checked(H5Pset_link_creation_order(creation, kTrackedOrder));
    checked(H5Pset_attr_creation_order(creation, kTrackedOrder));
  }
  return creation;
}

Id file_creation(const EditorOptions& options) {
  const SpaceOptions& space = options.space;
  Id creation = group_creation(H5P_FILE_CREATE, options.tracking);
  accepted(H5Pset_userblock(creation, options.user_block.size()));
  accepted(H5Pset_file_space_strategy(creation, static_cast<H5F_fspace_strategy_t>(space.strategy),
                                      space.keeps_free_space, space.least_free_nbytes));
  accepted(H5Pset_file_space_page_size(creation, space.page_nbytes));
  return creation;
}

}  // namespace slab
