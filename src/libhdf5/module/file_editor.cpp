#include "libhdf5/module/file_editor.hpp"

#include <algorithm>
#include <array>
#include <list>

#include "libhdf5/module/attributes.hpp"
#include "libhdf5/module/driver.hpp"
#include "libhdf5/module/filter_provider.hpp"
#include "libhdf5/module/references.hpp"
#include "libhdf5/module/to_libhdf5.hpp"

namespace slab {
namespace {

// Unless asked otherwise, allows nothing that libhdf5 1.10 cannot read.
void set_format(hid_t access, Format format) {
  constexpr std::array kOldest{H5F_LIBVER_V18, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110,
                               H5F_LIBVER_LATEST};
  const H5F_libver_t oldest = kOldest.at(static_cast<int>(format));
  checked(H5Pset_libver_bounds(access, oldest, std::max(oldest, H5F_LIBVER_V110)));
}

// Each flush goes through the whole cache, and we flush before every read that follows a change.
void limit_metadata_cache(hid_t access) {
  H5AC_cache_config_t config{};
  config.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  checked(H5Pget_mdc_config(access, &config));
  config.set_initial_size = true;
  config.initial_size = config.min_size = 128 * kKiB;
  checked(H5Pset_mdc_config(access, &config));
}

Id for_link(const std::string& name) {
  return with_encoding_of(name, H5P_LINK_CREATE);
}

Id group_creation(hid_t kind, bool tracks_order) {
  Id creation(H5Pcreate(kind));
  checked(H5Pset_obj_track_times(creation, false));
  if (tracks_order) track_creation_order(creation);
  return creation;
}

bool lies_within(hid_t selection, hid_t space) {
  std::array<hsize_t, H5S_MAX_RANK> shape{};
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  const int rank = checked(H5Sget_simple_extent_dims(space, shape.data(), nullptr));
  if (rank > 0) checked(H5Sget_select_bounds(selection, first.data(), last.data()));
  return std::equal(last.begin(), last.begin() + rank, shape.begin(), std::less());
}

// Passes room for the elements to `read`, and frees their strings and lists.
bool try_reading(hid_t type, hid_t space, FunctionRef<herr_t(void*)> read) {
  std::vector<Byte> elements(checked(H5Sget_simple_extent_npoints(space)) * H5Tget_size(type));
  const bool is_read = !elements.empty() && read(elements.data()) >= 0;
  check_call(false, Cause::io);  // A failure of the disk is no answer.
  if (!is_read) return false;
#if H5_VERSION_GE(1, 12, 0)
  checked(H5Treclaim(type, space, H5P_DEFAULT, elements.data()));
#else
  checked(H5Dvlen_reclaim(type, space, H5P_DEFAULT, elements.data()));
#endif
  return true;
}

class FileEditor final : public Editor {
 public:
  FileEditor(std::shared_ptr<FileSink> sink, const EditorOptions& options)
      : written_(std::make_shared<DeferredErrorFile>(std::move(sink))) {
    const QuietErrors quiet;
    access_ = access_for_writing(*written_);
    const hid_t access = access_;
    set_format(access, options.format);
    checked(H5Pset_cache(access, 0, 0, 0, 1));
    limit_metadata_cache(access);
#ifdef H5F_RFIC_ALL  // Or it takes numbers with many unused bits for damage.
    checked(H5Pset_relax_file_integrity_checks(access, H5F_RFIC_ALL));
#endif
    if (options.creates) {
      const Id wanted = group_creation(H5P_FILE_CREATE, options.tracks_order);
      checked(H5Pset_userblock(wanted, options.user_block.size()), Cause::bad_argument);
      file_ = Id(H5Fcreate(DeferredErrorFile::kName, H5F_ACC_TRUNC, wanted, access),
                 Cause::unsupported);
      if (!options.user_block.empty()) written_->write(0, options.user_block);
    } else {
      file_ = Id(H5Fopen(DeferredErrorFile::kName, H5F_ACC_RDWR, access), Cause::unsupported);
    }
    const Id creation(H5Fget_create_plist(file_));
    checked(H5Pget_file_space_strategy(creation, nullptr, &keeps_free_space_, nullptr));
    std::size_t address_nbytes = 0;
    std::size_t length_nbytes = 0;
    checked(H5Pget_sizes(creation, &address_nbytes, &length_nbytes));
    if (keeps_free_space_ && std::min(address_nbytes, length_nbytes) < 8) {
      fail(Cause::unsupported,
           "the file keeps a record of its free space with short addresses, which libhdf5 garbles");
    }
  }

  ~FileEditor() override {
    written_->stop_writing();
    if (was_shut_down()) {
      file_.release();  // These numbers may have passed to others.
      access_.release();
      for (Open& object : open_) object.id.release();
    }
    open_.clear();
    file_ = Id();
    written_->release_sink();
  }

  // A file that keeps its free space is never flushed. libhdf5 would take the room for a list of
  // free space from that very list while it stores it, and so record live bytes as free or overrun
  // its buffer. Only closing the file settles the lists first.
  bool flush() override {
    const QuietErrors quiet;
    if (keeps_free_space_) {
      close_objects();
      checked(H5Fclose(file_.release()));
      return false;
    }
    checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    return true;
  }

  [[nodiscard]] std::exception_ptr io_failure() const override { return written_->failure(); }
  [[nodiscard]] bool was_shut_down() const override { return written_->driver_opens == 0; }

  Address create_group(Address parent, const std::string& name, bool tracks_order) override {
    const QuietErrors quiet;
    return keep(checked(H5Gcreate2(object(parent), name.c_str(), for_link(name),
                                   group_creation(H5P_GROUP_CREATE, tracks_order), H5P_DEFAULT)));
  }

  Address create_dataset(Address parent, const std::string& name,
                         const DatasetSpec& spec) override {
    const QuietErrors quiet;
    const Id type = type_for(spec.stored);
    stored_nbytes_of_type(type);
    // In two steps, since only the first can be refused without a trace.
    Id dataset(H5Dcreate_anon(file_, type, to_libhdf5(spec.extent), to_libhdf5(spec), H5P_DEFAULT),
               Cause::bad_argument);
    checked(H5Olink(dataset, object(parent), name.c_str(), for_link(name), H5P_DEFAULT));
    return keep(dataset.release());
  }

  Address commit_type(Address parent, const std::string& name, const Datatype& type,
                      bool tracks_order) override {
    const QuietErrors quiet;
    Id committed = to_libhdf5(type);
    stored_nbytes_of_type(committed);
    const Id creation(H5Pcreate(H5P_DATATYPE_CREATE));
    checked(H5Pset_obj_track_times(creation, false));
    if (tracks_order) {
      checked(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    }
    checked(H5Tcommit_anon(file_, committed, creation, H5P_DEFAULT), Cause::bad_argument);
    checked(H5Olink(committed, object(parent), name.c_str(), for_link(name), H5P_DEFAULT));
    return keep(committed.release());
  }

  void create_link(Address parent, const Link& link) override {
    const QuietErrors quiet;
    const hid_t group = object(parent);
    const char* name = link.name.c_str();
    const Id creation = for_link(link.name);
    if (link.kind == LinkKind::hard) {
      checked(H5Olink(object(link.address), group, name, creation, H5P_DEFAULT));
    } else if (link.kind == LinkKind::soft) {
      checked(H5Lcreate_soft(link.path.c_str(), group, name, creation, H5P_DEFAULT));
    } else {
      checked(H5Lcreate_external(link.file.c_str(), link.path.c_str(), group, name, creation,
                                 H5P_DEFAULT));
    }
  }

  void move_link(Address parent, const std::string& name, Address new_parent,
                 const std::string& new_name) override {
    const QuietErrors quiet;
    // H5Lmove crashes on a group that was opened by its address.
    checked(H5Lcopy(object(parent), name.c_str(), object(new_parent), new_name.c_str(),
                    for_link(new_name), H5P_DEFAULT));
    checked(H5Ldelete(object(parent), name.c_str(), H5P_DEFAULT));
  }

  void delete_link(Address parent, const std::string& name) override {
    const QuietErrors quiet;
    close_objects();  // An open object would outlive its last link.
    checked(H5Ldelete(Id(open_by_address(file_, parent)), name.c_str(), H5P_DEFAULT));
  }

  Address create_held_group() override {
    const QuietErrors quiet;
    Id group(H5Gcreate_anon(file_, group_creation(H5P_GROUP_CREATE, false), H5P_DEFAULT));
    checked(H5Oincr_refcount(group));
    return keep(group.release());
  }

  void hold(Address address) override {
    const QuietErrors quiet;
    checked(H5Oincr_refcount(object(address)));
  }

  void drop_hold(Address address) override {
    const QuietErrors quiet;
    close_objects();  // An open object would outlive its last link.
    checked(H5Odecr_refcount(object(address)));
    close_objects();
  }

  bool write_attribute(Address address, const std::string& name, const StoredType& type,
                       const Extent& extent, const Elements& elements, bool may_replace) override {
    const QuietErrors quiet;
    const Id given = to_memory_type(elements.type);
    const Id stored = type_for(type);
    const Id attribute =
        make_attribute(object(address), name, *type.type, stored, extent, may_replace);
    if (attribute < 0) return false;
    if (elements.count > 0) checked(H5Awrite(attribute, given, elements.data));
    return true;
  }

  void read_attribute(Address address, const std::string& name) override {
    const QuietErrors quiet;
    if (checked(H5Aexists(object(address), name.c_str())) == 0) return;
    const Id attribute(H5Aopen(object(address), name.c_str(), H5P_DEFAULT));
    const Id type(H5Aget_type(attribute));
    try_reading(type, Id(H5Aget_space(attribute)),
                [&](void* elements) { return H5Aread(attribute, type, elements); });
  }

  bool delete_attribute(Address address, const std::string& name) override {
    const QuietErrors quiet;
    if (name.empty() || checked(H5Aexists(object(address), name.c_str())) == 0) return false;
    checked(H5Adelete(object(address), name.c_str()));
    return true;
  }

  void set_comment(Address address, const std::string& comment) override {
    const QuietErrors quiet;
    checked(H5Oset_comment(object(address), comment.c_str()));
  }

  void make_reference(ReferenceKind kind, const Reference& reference, const Extent& extent,
                      MutableBytes element) override {
    const QuietErrors quiet;
    const Id region = reference.region ? to_libhdf5(extent, *reference.region) : Id();
    write_reference(object(reference.object), kind, region, reference.attribute, element);
  }

  void require_object(Address address) override {
    const QuietErrors quiet;
    object(address);
  }

  bool can_read_elements(Address dataset, const Extent& extent, const Selection& selection,
                         const Datatype& type) override {
    const QuietErrors quiet;
    const Id file_space = to_libhdf5(extent, selection);
    if (!lies_within(file_space, Id(H5Dget_space(object(dataset))))) return false;
    const hsize_t count = checked(H5Sget_select_npoints(file_space));
    const Id memory_type = to_memory_type(type);
    const Id memory_space(H5Screate_simple(1, &count, nullptr));
    return try_reading(memory_type, memory_space, [&](void* elements) {
      return H5Dread(with_chunk_cache(dataset), memory_type, memory_space, file_space, H5P_DEFAULT,
                     elements);
    });
  }

  void require_filters(std::span<const Filter> filters) override {
    const QuietErrors quiet;
    for (const Filter& filter : filters) {
      if (provide_filter(filter)) continue;
      fail(Cause::unsupported,
           "no plugin was found to apply filter {}. Install hdf5plugin, or another and name its "
           "folder in HDF5_PLUGIN_PATH",
           filter.id);
    }
  }

  void resize(Address address, Coordinates shape) override {
    const QuietErrors quiet;
    checked(H5Dset_extent(object(address), to_sizes(shape).data()));
  }

  void write_chunk(Address dataset, Coordinates first_element, Bytes encoded,
                   std::uint32_t skipped_filters) override {
    const QuietErrors quiet;
    checked(H5Dwrite_chunk(object(dataset), H5P_DEFAULT, skipped_filters,
                           to_sizes(first_element).data(), encoded.size(), encoded.data()));
  }

  std::uint64_t stored_chunk_nbytes(Address dataset, Coordinates first_element) override {
    const QuietErrors quiet;
    hsize_t nbytes = 0;
    return H5Dget_chunk_storage_size(object(dataset), to_sizes(first_element).data(), &nbytes) < 0
               ? 0
               : nbytes;
  }

  void write_elements(Address dataset, const Extent& extent, const Selection& selection,
                      const Elements& elements, bool may_cache) override {
    const QuietErrors quiet;
    const hsize_t count = elements.count;
    checked(H5Dwrite(may_cache ? with_chunk_cache(dataset) : object(dataset),
                     to_memory_type(elements.type), Id(H5Screate_simple(1, &count, nullptr)),
                     to_libhdf5(extent, selection), H5P_DEFAULT, elements.data));
  }

 private:
  static constexpr std::size_t kMaxOpenObjects = 16;

  struct Open {
    Address address;
    Id id;
    bool has_chunk_cache = false;
  };

  [[nodiscard]] Id open(Address address) const {
    return in_context(
        [] {
          return std::string(
              "it cannot be changed, since it is damaged or needs a build with a newer libhdf5");
        },
        [&] { return Id(open_by_address(file_, address), Cause::unsupported); });
  }

  // Returns the open object at this address. The identifier is valid until several more have been
  // asked for.
  hid_t object(Address address) {
    const auto found = std::ranges::find(open_, address, &Open::address);
    if (found == open_.end()) {
      remember(address, open(address));
    } else {
      open_.splice(open_.begin(), open_, found);
    }
    return open_.front().id;
  }

  // Of the ways to open by address, only a reference takes access properties.
  hid_t with_chunk_cache(Address address) {
    const hid_t plain = object(address);
    if (open_.front().has_chunk_cache) return plain;
    close_object(open_.begin());
    const Id access(H5Pcreate(H5P_DATASET_ACCESS));
    checked(H5Pset_chunk_cache(access, 521, 4 * kMiB, 1));
    const hobj_ref_t reference = address;
    remember(address, Id(H5Rdereference2(file_, access, H5R_OBJECT, &reference)));
    open_.front().has_chunk_cache = true;
    return open_.front().id;
  }

  Id type_for(const StoredType& stored) {
    if (stored.committed == kNoAddress) return to_libhdf5(*stored.type);
    const hid_t shared = object(stored.committed);
    checked(H5Iinc_ref(shared));
    return Id(shared);
  }

  Address keep(hid_t created) {
    Id id(created);
    const Address address = address_of(id);
    remember(address, std::move(id));
    return address;
  }

  void remember(Address address, Id id) {
    open_.push_front({address, std::move(id)});
    if (open_.size() > kMaxOpenObjects) close_object(std::prev(open_.end()));
  }

  // It can fail, since it stores the chunks that libhdf5 has cached.
  void close_object(std::list<Open>::iterator place) {
    const hid_t id = place->id.release();
    open_.erase(place);
    checked(H5Oclose(id));
  }

  void close_objects() {
    while (!open_.empty()) close_object(open_.begin());
  }

  std::shared_ptr<DeferredErrorFile> written_;
  Id access_;  // It keeps the driver registered, which libhdf5 frees too early in closing a file.
  Id file_;
  std::list<Open> open_;  // The most recently used comes first.
  hbool_t keeps_free_space_ = false;
};

}  // namespace

std::unique_ptr<Editor> make_file_editor(std::shared_ptr<FileSink> file,
                                         const EditorOptions& options) {
  return std::make_unique<FileEditor>(std::move(file), options);
}

}  // namespace slab
