// The caller's libhdf5 may be of any version from 1.10 to 2.x. We are not compiled against it, so
// this file restates the part of its binary interface that those versions share.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/error.hpp"
#include "base/function_ref.hpp"
#include "select/shape.hpp"

namespace slab::hdf5 {

using Hid = std::int64_t;
using Size = std::uint64_t;
using PerAxis = std::array<Size, kMaxRank>;

inline constexpr Hid kDefault = 0;     // H5P_DEFAULT and H5E_DEFAULT.
inline constexpr Hid kWholeSpace = 0;  // H5S_ALL
inline constexpr Hid kDenseSpace = 1;  // H5S_BLOCK

// NOLINTBEGIN(performance-enum-size): they are C's enums.
enum class IdType : int { datatype = 3, dataspace = 4, dataset = 5 };
enum class SelectionType : int { none, points, hyperslabs, all };
enum class SelectOperation : int { set, add };
enum class LayoutType : int { compact, contiguous, chunked, virtual_dataset };
enum class TransferMode : int { independent, collective };
// NOLINTEND(performance-enum-size)

struct Token {
  std::array<std::uint8_t, 16> bytes;
};

// This is the start of H5O_info1_t or H5O_info2_t, with room for the rest.
template <class Place>
struct ObjectInfo {
  std::uint64_t file_number;
  Place place;
  std::array<std::uint8_t, 256> rest;
};

using AnyFunction = void (*)();
using FindFunction = FunctionRef<AnyFunction(const char* name)>;

// This is H5Z_class2_t.
struct FilterClass {
  int version;
  int id;
  unsigned can_encode;
  unsigned can_decode;
  const char* name;
  AnyFunction can_apply;
  AnyFunction set_local;
  AnyFunction filter;
};

template <class Signature>
class Function;

// A Function is one of libhdf5's, found by name. A plain call needs it to exist. checked() fails if
// it does not, or if its result is negative.
template <class Result, class... Args>
class Function<Result(Args...)> {
 public:
  Function(FindFunction find, const char* name, bool is_needed = true)
      : function_(reinterpret_cast<Result (*)(Args...)>(find(name))), name_(name) {
    if (is_needed) require();
  }

  [[nodiscard]] bool exists() const { return function_ != nullptr; }

  // Our types are libhdf5's in all but name.
  __attribute__((no_sanitize("undefined"))) Result operator()(Args... arguments) const {
    return function_(arguments...);
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): many results are only a status.
  Result checked(Args... arguments) const {
    require();
    const Result result = (*this)(arguments...);
    if (static_cast<std::int64_t>(result) < 0) fail(Cause::bad_argument, "{} failed", name_);
    return result;
  }

 private:
  void require() const {
    if (!exists()) fail(Cause::unsupported, "libhdf5 lacks {}", name_);
  }

  Result (*function_)(Args...);
  const char* name_;
};

// Fills a string from one of the functions that first tell its length.
template <class Get>
std::string text_from(const Get& get, Hid id) {
  std::string text(get.checked(id, nullptr, 0), '\0');
  get.checked(id, text.data(), text.size() + 1);
  return text;
}

using Version = std::array<unsigned, 3>;

// From here on, libhdf5's private functions may have arguments that we do not know.
inline constexpr Version kFirstUnseenVersion{2, 3};

// Returns libhdf5's version. Fails unless it is one whose public interface we know.
Version version_of(FindFunction find);

// An Api holds the functions of one copy of libhdf5. Build it as `Api{find}`. h5slab_hdf5.h must
// list every function that is named here.
struct Api {
  FindFunction find;  // It is valid only until the other members are built.
  Version version = version_of(find);
  bool has_connectors = version >= Version{1, 12};

  Function<Hid(Hid)> dataset_access{find, "H5Dget_access_plist"};
  Function<Hid(Hid)> dataset_creation{find, "H5Dget_create_plist"};
  Function<std::int64_t(Hid)> dataset_offset{find, "H5Dget_offset"};
  Function<Hid(Hid)> dataset_space{find, "H5Dget_space"};
  Function<Hid(Hid)> dataset_type{find, "H5Dget_type"};
  Function<int(Hid, Hid, Hid, Hid, Hid, void*)> read{find, "H5Dread"};

  Function<int(Hid, unsigned*)> handler_is_modern{find, "H5Eauto_is_v2"};
  Function<int(Hid)> clear_errors{find, "H5Eclear2"};
  Function<int(Hid, AnyFunction*, void**)> get_handler{find, "H5Eget_auto2"};
  Function<int(Hid, AnyFunction, void*)> set_handler{find, "H5Eset_auto2"};
  Function<int(AnyFunction*, void**)> get_old_handler{find, "H5Eget_auto1", false};
  Function<int(AnyFunction, void*)> set_old_handler{find, "H5Eset_auto1", false};

  Function<Hid(Hid)> file_access{find, "H5Fget_access_plist"};
  Function<int(Hid, std::uint64_t*)> file_number{find, "H5Fget_fileno", false};
  Function<int(Hid, unsigned*)> file_intent{find, "H5Fget_intent"};
  Function<std::int64_t(Hid, char*, std::size_t)> file_name{find, "H5Fget_name"};
  Function<int(Hid, Hid, void**)> driver_handle{find, "H5Fget_vfd_handle"};

  Function<int(Hid)> release{find, "H5Idec_ref"};
  Function<Hid(Hid)> file_of{find, "H5Iget_file_id"};
  Function<IdType(Hid)> type_of_id{find, "H5Iget_type"};

  Function<std::size_t(Hid, void**, void**)> conversion_buffer{find, "H5Pget_buffer", false};
  Function<int(Hid, int, Size*)> chunk_shape{find, "H5Pget_chunk"};
  Function<int(Hid, std::size_t*, std::size_t*, double*)> chunk_cache{find, "H5Pget_chunk_cache"};
  Function<std::int64_t(Hid, char*, std::size_t)> transform{find, "H5Pget_data_transform"};
  Function<Hid(Hid)> driver{find, "H5Pget_driver"};
  Function<LayoutType(Hid)> layout{find, "H5Pget_layout"};
  Function<int(Hid)> filter_count{find, "H5Pget_nfilters"};
  Function<int(Hid, AnyFunction*, void**)> conversion_callback{find, "H5Pget_type_conv_cb"};
  Function<std::int64_t(Hid, char*, std::size_t)> virtual_prefix{find, "H5Pget_virtual_prefix",
                                                                 false};
  Function<int(Hid)> use_sec2{find, "H5Pset_fapl_sec2"};

  Function<Hid(int, const Size*, const Size*)> create_space{find, "H5Screate_simple"};
  Function<int(Hid, Size*, Size*, Size*, Size*)> hyperslab{find, "H5Sget_regular_hyperslab"};
  Function<int(Hid, Size*, Size*)> bounds{find, "H5Sget_select_bounds"};
  Function<int(Hid, Size, Size, Size*)> points{find, "H5Sget_select_elem_pointlist"};
  Function<int(Hid, Size, Size, Size*)> blocks{find, "H5Sget_select_hyper_blocklist"};
  Function<Index(Hid)> block_count{find, "H5Sget_select_hyper_nblocks"};
  Function<Index(Hid)> selected_count{find, "H5Sget_select_npoints"};
  Function<SelectionType(Hid)> selection_type{find, "H5Sget_select_type"};
  Function<int(Hid, Size*, Size*)> shape{find, "H5Sget_simple_extent_dims"};
  Function<int(Hid)> is_regular{find, "H5Sis_regular_hyperslab"};
  Function<int(Hid)> is_within_shape{find, "H5Sselect_valid"};

  Function<int(Hid, void*, std::size_t*)> encode_type{find, "H5Tencode"};
  Function<std::size_t(Hid)> type_size{find, "H5Tget_size"};
  Function<AnyFunction(Hid, Hid, void**)> converter{find, "H5Tfind", false};
  Function<int(Hid, const char*)> field_index{find, "H5Tget_member_index", converter.exists()};
  Function<Hid(Hid, unsigned)> field_type{find, "H5Tget_member_type", converter.exists()};

  Function<int(int)> has_filter{find, "H5Zfilter_avail"};
  Function<int(bool, int, const FilterClass**)> filter_class{find, "H5Z_find", false};
  Function<const FilterClass*(int)> old_filter_class{find, "H5Z_find", false};

  // Only writes need these.
  Function<int(Hid, const Size*, Size*)> stored_chunk_size{find, "H5Dget_chunk_storage_size",
                                                           false};
  Function<int(Hid, Hid, std::uint32_t, const Size*, std::size_t, const void*)> write_chunk{
      find, "H5Dwrite_chunk", false};
  Function<int(Hid, int*)> fill_origin{find, "H5Pfill_value_defined", false};
  Function<int(Hid, unsigned*)> chunk_options{find, "H5Pget_chunk_opts", false};
  Function<int(Hid, int*)> fill_time{find, "H5Pget_fill_time", false};
  Function<int(Hid, Hid, void*)> fill_value{find, "H5Pget_fill_value", false};
  Function<int(Hid, unsigned, unsigned*, std::size_t*, unsigned*, std::size_t, char*, unsigned*)>
      filter{find, "H5Pget_filter2", false};
  Function<int(int, unsigned*)> filter_abilities{find, "H5Zget_filter_info", false};

  // Only virtual datasets need this.
  Function<int(Hid, SelectOperation, const Size*, const Size*, const Size*, const Size*)>
      select_hyperslab{find, "H5Sselect_hyperslab", false};

  // Only files under MPI-IO need these.
  Function<int(Hid, Size*)> file_size{find, "H5Fget_filesize", false};
  Function<int(void*, Hid, const char*, int, Hid)> make_reference{find, "H5Rcreate", false};

  // Only a parallel libhdf5 has these.
  Function<int(Hid, unsigned*)> mpi_atomicity{find, "H5Fget_mpi_atomicity", false};
  Function<int(Hid, TransferMode*)> transfer_mode{find, "H5Pget_dxpl_mpio", false};
  Function<int(int*)> mpi_has_started{find, "MPI_Initialized", false};

  Function<int(Hid, ObjectInfo<Size>*, unsigned)> address_of{find, "H5Oget_info2", !has_connectors};
  Function<int(Hid, ObjectInfo<Token>*, unsigned)> token_of{find, "H5Oget_info3", has_connectors};
  Function<std::int64_t(Hid, char*, std::size_t)> connector_name{find, "H5VLget_connector_name",
                                                                 has_connectors};
  Function<int(Hid, Token, Size*)> token_address{find, "H5VLnative_token_to_addr", has_connectors};

  [[nodiscard]] bool means_dense(Hid space) const {
    return space == kDenseSpace && version >= Version{1, 14};
  }

  // If this returns true, libhdf5's identifiers may hold communicators, and many of its calls wait
  // for every rank.
  [[nodiscard]] bool may_use_mpi() const {
    if (!transfer_mode.exists()) return false;
    int has_started = 1;
    if (mpi_has_started.exists()) mpi_has_started(&has_started);
    return has_started != 0;
  }
};

// A Call holds the arguments that H5Dread and H5Dwrite have in common.
struct Call {
  Hid dataset;
  Hid memory_type;
  Hid memory_space;
  Hid file_space;
  Hid transfer_list;
};

struct ReadCall : Call {
  void* buffer;
};

struct WriteCall : Call {
  const void* buffer;
};

// An OwnedId releases its identifier when it dies.
class OwnedId {
 public:
  OwnedId(const Api& api, Hid id) : api_(api), id_(id) {}
  OwnedId(const OwnedId&) = delete;
  OwnedId& operator=(const OwnedId&) = delete;
  ~OwnedId() { api_.release(id_); }

  operator Hid() const { return id_; }

 private:
  const Api& api_;
  Hid id_;
};

// While a QuietErrors lives, a call that fails prints nothing and reaches no handler of the
// program's.
class QuietErrors {
 public:
  explicit QuietErrors(const Api& api);
  QuietErrors(const QuietErrors&) = delete;
  QuietErrors& operator=(const QuietErrors&) = delete;
  ~QuietErrors();

 private:
  const Api& api_;
  unsigned is_modern_ = 0;  // Otherwise the program has called H5Eset_auto1.
  AnyFunction handler_ = nullptr;
  void* context_ = nullptr;
};

}  // namespace slab::hdf5
