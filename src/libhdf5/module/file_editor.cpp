#include "libhdf5/module/file_editor.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "libhdf5/module/attributes.hpp"
#include "libhdf5/module/cloner.hpp"
#include "libhdf5/module/driver.hpp"
#include "libhdf5/module/filter_provider.hpp"
#include "libhdf5/module/inspection.hpp"
#include "libhdf5/module/new_names.hpp"
#include "libhdf5/module/open_objects.hpp"
#include "libhdf5/module/references.hpp"
#include "libhdf5/module/translations.hpp"

namespace slab {
namespace {

H5F_libver_t bound_of(Format format) {
  constexpr std::array kBounds{H5F_LIBVER_V18, H5F_LIBVER_EARLIEST, H5F_LIBVER_V18, H5F_LIBVER_V110,
                               H5F_LIBVER_LATEST};
  return kBounds.at(static_cast<int>(format));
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

// A descriptor in the file may take several times the room of a pointer.
std::size_t conversion_nbytes(std::size_t element_nbytes, const Elements& elements) {
  return 4 * std::max<std::size_t>(element_nbytes, elements.type.size) * (elements.count + 1);
}

bool has_shared_metadata(hid_t file, hid_t creation) {
  unsigned index_count = 0;
  checked(H5Pget_shared_mesg_nindexes(creation, &index_count));
  haddr_t image_address = HADDR_UNDEF;
  hsize_t image_nbytes = 0;
  checked(H5Fget_mdc_image_info(file, &image_address, &image_nbytes));
  return index_count > 0 || image_nbytes > 0;
}

class FileEditor final : public Editor {
 public:
  FileEditor(std::shared_ptr<FileSink> sink, const EditorOptions& options)
      : written_(std::make_shared<DeferredErrorFile>(std::move(sink))) {
    const QuietErrors quiet;
    access_ = access_for_writing(*written_, options.space.metadata_block_nbytes > 0);
    const hid_t access = access_;
    checked(
        H5Pset_libver_bounds(access, bound_of(options.format), bound_of(options.newest_format)));
    checked(H5Pset_alignment(access, options.space.least_aligned_nbytes,
                             options.space.alignment_nbytes));
    checked(H5Pset_cache(access, 0, 0, 0, 1));
#ifdef H5F_RFIC_ALL  // Or it takes numbers with many unused bits for damage.
    checked(H5Pset_relax_file_integrity_checks(access, H5F_RFIC_ALL));
#endif
    if (options.creates) {
      file_ = Id(H5Fcreate(DeferredErrorFile::kName, H5F_ACC_TRUNC, file_creation(options), access),
                 Cause::unsupported);
      if (!options.user_block.empty()) written_->write(0, options.user_block);
      new_names_.note_new_object(address_of(file_), true);
    } else {
      file_ = Id(H5Fopen(DeferredErrorFile::kName, H5F_ACC_RDWR, access), Cause::unsupported);
    }
    const Id creation(H5Fget_create_plist(file_));
    checked(H5Pget_file_space_strategy(creation, &strategy_, &keeps_free_space_, nullptr));
    std::size_t address_nbytes = 0;
    std::size_t length_nbytes = 0;
    checked(H5Pget_sizes(creation, &address_nbytes, &length_nbytes));
    if (keeps_free_space_ && std::min(address_nbytes, length_nbytes) < 8) {
      fail(Cause::unsupported,
           "the file keeps a record of its free space with short addresses, which libhdf5 garbles");
    }
    has_short_lengths_ = length_nbytes < 8;
    if (address_nbytes < 8) {
      // The superblock states the end with the user block, and the last address stands for none.
      written_->address_limit = (std::uint64_t{1} << 8 * address_nbytes) - 2;
    }
    is_file_plain_ = !keeps_free_space_ && std::min(address_nbytes, length_nbytes) >= 8 &&
                     !has_shared_metadata(file_, creation);
    if (!keeps_free_space_ && strategy_ != H5F_FSPACE_STRATEGY_PAGE) {
      written_->metadata_block_nbytes = options.space.metadata_block_nbytes;
    }
  }

  ~FileEditor() override {
    written_->stop_writing();
    if (was_shut_down()) {
      file_.release();  // These numbers may have passed to others.
      access_.release();
      objects_.disown();
      translations_.disown();
    }
    objects_.drop();
    file_ = Id();
    written_->release_sink();
  }

  void run_quietly(FunctionRef<void(Editor&)> action) override {
    const QuietErrors quiet;
    action(*this);
  }

  // A file that keeps its free space is never flushed. libhdf5 would take the room for a list of
  // free space from that very list while it stores it, and so record live bytes as free or overrun
  // its buffer. Only closing the file settles the lists first.
  bool flush() override {
    if (keeps_free_space_) {
      objects_.close_all();
      checked(H5Fclose(file_.release()));
      has_closed_file_ = true;
      return false;
    }
    objects_.close_unused();
    written_->begin_joining_writes();
    const herr_t status = H5Fflush(file_, H5F_SCOPE_LOCAL);
    written_->end_joining_writes();
    checked(status);
    if (std::ranges::any_of(changed_, [this](Address it) { return is_watched(it); })) watch({});
    changed_ = std::unordered_set<Address>();  // Clearing it would keep all its buckets.
    may_have_changed_type_ = false;
    written_->has_new_metadata = false;
    return true;
  }

  [[nodiscard]] std::exception_ptr io_failure() const override { return written_->failure(); }
  [[nodiscard]] bool was_shut_down() const override {
    return written_->driver_opens == 0 && !has_closed_file_;
  }

  [[nodiscard]] bool has_changed(Address object) const override {
    return changed_.contains(object);
  }
  [[nodiscard]] bool has_mixed_bytes() const override {
    return written_->has_new_metadata || may_have_changed_type_;
  }
  [[nodiscard]] bool is_file_plain() const override { return is_file_plain_; }

  [[nodiscard]] bool has_examined(Address group) const override {
    return examined_.contains(group) && !was_shut_down();
  }

  ObjectSummary summarize(Address address) override { return ask(address, summary_of); }

  std::optional<Link> find_link(Address group, const std::string& name) override {
    if (new_names_.surely_lacks_link(group, name)) return std::nullopt;
    std::optional<Link> link =
        ask(group, [&](hid_t id) { return link_in(id, name, was_link_found_); });
    was_link_found_ = link.has_value();
    return link;
  }

  std::uint64_t count_links(Address group) override {
    const auto known = link_counts_.find(group);
    if (known != link_counts_.end()) return known->second;
    const std::uint64_t count = ask(group, link_count_of);
    return link_counts_[group] = count;
  }

  bool has_attribute(Address address, const std::string& name) override {
    return !new_names_.surely_lacks_attribute(address, name) &&
           ask(address, [&](hid_t id) { return checked(H5Aexists(id, name.c_str())) > 0; });
  }

  std::uint64_t count_attributes(Address address) override {
    return ask(address, attribute_count_of);
  }

  bool fetch_attribute(Address address, const std::string& name, RoomFor room_for) override {
    if (!is_file_plain_) fail(Cause::unsupported, "its references may have another size");
    return has_attribute(address, name) && ask(address, [&](hid_t id) {
             fetch_attribute_of(id, name, room_for);
             return true;
           });
  }

  Address create_group(Address parent, const std::string& name, Tracking tracking) override {
    Id group(H5Gcreate_anon(file_, translations_.for_group(tracking), H5P_DEFAULT));
    link_new(parent, name, group);
    return adopt(std::move(group), ObjectKind::group);
  }

  Address create_dataset(Address parent, const std::string& name,
                         const DatasetSpec& spec) override {
    // In two steps, since only the first can be refused without a trace.
    Id dataset(H5Dcreate_anon(file_, type_for(spec.stored).type, to_libhdf5(spec.extent),
                              translations_.for_dataset(spec), H5P_DEFAULT),
               Cause::bad_argument);
    if (has_short_lengths_ && spec.layout == LayoutClass::chunked &&
        index_kind_of(dataset) == IndexKind::extensible_array) {
      fail(Cause::unsupported,
           "the file has short lengths and the format of 1.10, in which libhdf5 cannot open a "
           "dataset with one unlimited axis again. Give that axis a limit");
    }
    link_new(parent, name, dataset);
    return adopt(std::move(dataset), ObjectKind::dataset);
  }

  Address commit_type(Address parent, const std::string& name, const Datatype& type,
                      bool tracks_order) override {
    Id committed = to_libhdf5(type);
    stored_nbytes_of_type(committed);
    const Id creation(H5Pcreate(H5P_DATATYPE_CREATE));
    checked(H5Pset_obj_track_times(creation, false));
    if (tracks_order) {
      checked(H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
    }
    checked(H5Tcommit_anon(file_, committed, creation, H5P_DEFAULT), Cause::bad_argument);
    link_new(parent, name, committed);
    return adopt(std::move(committed), ObjectKind::datatype);
  }

  Address clone(Address source, Address parent, const std::string& name) override {
    if (has_deleted_) {
      objects_.close_all();
      empty_metadata_cache(file_);
    }
    has_deleted_ = true;  // A failure deletes what was made.
    const hid_t from = objects_.get(source);
    const Address top = clone_into(from, changing(parent), name, translations_.for_link(name));
    has_deleted_ = false;
    note_link(parent, name);
    changed_.insert(top);
    return top;
  }

  [[nodiscard]] bool is_cloning_costly() const override { return has_deleted_; }

  void watch(std::unordered_set<Address> objects) override { watched_ = std::move(objects); }
  [[nodiscard]] bool is_watched(Address object) const override { return watched_.contains(object); }

  void create_link(Address parent, const Link& link) override {
    if (link.kind == LinkKind::hard) return link_hard(parent, link.name, changing(link.address));
    const hid_t group = changing(parent);
    const char* name = link.name.c_str();
    const hid_t creation = translations_.for_link(link.name);
    checked(link.kind == LinkKind::soft
                ? H5Lcreate_soft(link.path.c_str(), group, name, creation, H5P_DEFAULT)
                : H5Lcreate_external(link.file.c_str(), link.path.c_str(), group, name, creation,
                                     H5P_DEFAULT),
            cause_of_failed_link(parent));
    note_link(parent, link.name);
  }

  void move_link(Address parent, const Link& link, Address new_parent,
                 const std::string& new_name) override {
    if (link.kind == LinkKind::hard) changed_.insert(link.address);
    // H5Lmove crashes on a group that was opened by its address.
    checked(H5Lcopy(changing(parent), link.name.c_str(), changing(new_parent), new_name.c_str(),
                    translations_.for_link(new_name), H5P_DEFAULT));
    checked(H5Ldelete(changing(parent), link.name.c_str(), H5P_DEFAULT));
    note_link(new_parent, new_name);
    count_link(parent, -1);
  }

  void delete_link(Address parent, const std::string& name,
                   std::span<const Address> losing) override {
    let_go_of(losing);
    checked(H5Ldelete(changing(parent), name.c_str(), H5P_DEFAULT));
    count_link(parent, -1);
    let_go_of(losing);  // The parent may be one of them.
  }

  bool examine_old_group(Address group) override {
    return ask(group, [&](hid_t id) {
      if (!is_old_style(id)) return false;
      read_upper_levels(id);
      examined_.insert(group);
      return true;
    });
  }

  Address create_held_group(Tracking tracking) override {
    Id group(H5Gcreate_anon(file_, translations_.for_group(tracking), H5P_DEFAULT));
    checked(H5Oincr_refcount(group));
    return adopt(std::move(group), ObjectKind::group);
  }

  void hold(Address address) override { checked(H5Oincr_refcount(changing(address))); }

  void drop_hold(Address address, std::span<const Address> losing) override {
    let_go_of(losing);
    checked(H5Odecr_refcount(changing(address)));
    objects_.close(address);
  }

  bool write_attribute(Address address, const std::string& name, const StoredType& type,
                       const Extent& extent, const Elements& elements, bool may_replace) override {
    may_have_changed_type_ = may_have_changed_type_ || may_replace;
    const hid_t given = translations_.memory_type(elements.type);
    const bool may_exist = !new_names_.surely_lacks_attribute(address, name);
    new_names_.note_name(address, name);
    const Id attribute = make_attribute(changing(address), name, translations_.for_attribute(name),
                                        *type.type, type_for(type), extent, may_exist, may_replace);
    if (attribute < 0) return false;
    if (elements.count > 0) checked(H5Awrite(attribute, given, elements.data));
    return true;
  }

  void read_attribute(Address address, const std::string& name) override {
    if (checked(H5Aexists(objects_.get(address), name.c_str())) == 0) return;
    const Id attribute(H5Aopen(objects_.get(address), name.c_str(), H5P_DEFAULT));
    const Id type(H5Aget_type(attribute));
    try_reading(type, Id(H5Aget_space(attribute)),
                [&](void* elements) { return H5Aread(attribute, type, elements); });
  }

  bool delete_attribute(Address address, const std::string& name) override {
    if (name.empty() || checked(H5Aexists(objects_.get(address), name.c_str())) == 0) return false;
    may_have_changed_type_ = true;
    checked(H5Adelete(changing(address), name.c_str()));
    return true;
  }

  void set_comment(Address address, const std::string& comment) override {
    checked(H5Oset_comment(changing(address), comment.c_str()));
  }

  void make_reference(ReferenceKind kind, const Reference& reference, const Extent& extent,
                      MutableBytes element) override {
    const Id region = reference.region ? to_libhdf5(extent, *reference.region) : Id();
    write_reference(objects_.get(reference.object), kind, region, reference.attribute, element);
  }

  [[nodiscard]] bool can_allocate() const override {
    return is_file_plain_ && strategy_ != H5F_FSPACE_STRATEGY_PAGE;
  }

  // libhdf5 has no call for this. The room is that of a dataset that is held, and has no link.
  std::uint64_t allocate(std::uint64_t nbytes) override {
    const Id creation(H5Pcreate(H5P_DATASET_CREATE));
    checked(H5Pset_obj_track_times(creation, false));
    checked(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    checked(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    const hsize_t length = nbytes;
    const Id holder(H5Dcreate_anon(file_, H5T_STD_U8LE, Id(H5Screate_simple(1, &length, nullptr)),
                                   creation, H5P_DEFAULT));
    checked(H5Oincr_refcount(holder));
    const haddr_t offset = H5Dget_offset(holder);
    check_call(offset == HADDR_UNDEF, Cause::corrupt);
    return offset;
  }

  void require_object(Address address) override { objects_.get(address); }

  bool can_read_elements(Address dataset, const Extent& extent, const Selection& selection,
                         const Datatype& type) override {
    const Id file_space = to_libhdf5(extent, selection);
    if (!lies_within(file_space, Id(H5Dget_space(objects_.get(dataset))))) return false;
    const hsize_t count = checked(H5Sget_select_npoints(file_space));
    const hid_t memory_type = translations_.memory_type(type);
    const Id memory_space(H5Screate_simple(1, &count, nullptr));
    return try_reading(memory_type, memory_space, [&](void* elements) {
      return H5Dread(objects_.get_with_chunk_cache(dataset), memory_type, memory_space, file_space,
                     H5P_DEFAULT, elements);
    });
  }

  void require_filters(std::span<const Filter> filters) override {
    for (const Filter& filter : filters) {
      if (built_in_filters_.contains(filter.id)) continue;
      if (provide_filter(filter)) {
        if (filter.id < H5Z_FILTER_RESERVED) built_in_filters_.insert(filter.id);
        continue;
      }
      fail(Cause::unsupported,
           "no plugin was found to apply filter {}. Install hdf5plugin, or another and name its "
           "folder in HDF5_PLUGIN_PATH",
           filter.id);
    }
  }

  IndexKind index_kind(Address chunked_dataset) override {
    return index_kind_of(objects_.get(chunked_dataset));
  }

  void resize(Address address, Coordinates shape) override {
    checked(H5Dset_extent(changing(address), to_sizes(shape).data()));
  }

  void write_chunk(Address dataset, Coordinates first_element, Bytes encoded,
                   std::uint32_t skipped_filters) override {
    const hid_t id = changing(dataset);
    objects_.note_direct_write(dataset);
    checked(H5Dwrite_chunk(id, H5P_DEFAULT, skipped_filters, to_sizes(first_element).data(),
                           encoded.size(), encoded.data()));
  }

  std::uint64_t stored_chunk_nbytes(Address dataset, Coordinates first_element) override {
    hsize_t nbytes = 0;
    return H5Dget_chunk_storage_size(objects_.get(dataset), to_sizes(first_element).data(),
                                     &nbytes) < 0
               ? 0
               : nbytes;
  }

  void write_elements(Address dataset, const Extent& extent, const Selection& selection,
                      const Elements& elements, bool may_cache) override {
    const hsize_t count = elements.count;
    changed_.insert(dataset);
    objects_.close_if_written_directly(dataset);
    const hid_t id = may_cache ? objects_.get_with_chunk_cache(dataset) : objects_.get(dataset);
    const hid_t transfer = may_cache ? translations_.for_transfer(conversion_nbytes(
                                           objects_.element_nbytes_of(dataset), elements))
                                     : H5P_DEFAULT;
    checked(H5Dwrite(id, translations_.memory_type(elements.type),
                     Id(H5Screate_simple(1, &count, nullptr)), to_libhdf5(extent, selection),
                     transfer, elements.data));
  }

  void drop_cached_chunks(Address dataset) override {
    changed_.insert(dataset);
    objects_.close(dataset);
  }

  void write_all_elements(Address dataset, const Elements& elements) override {
    checked(H5Dwrite(changing(dataset), translations_.memory_type(elements.type), H5S_ALL, H5S_ALL,
                     H5P_DEFAULT, elements.data));
  }

 private:
  // Passes the object to `question`, whose failures all become refusals.
  template <class Question>
  std::invoke_result_t<Question, hid_t> ask(Address address, const Question& question) {
    const hid_t id = objects_.get(address);
    const auto end = [](DeferredErrorFile* file) { file->is_only_asked = false; };
    const std::unique_ptr<DeferredErrorFile, decltype(end)> asked(written_.get(), end);
    asked->is_only_asked = true;
    try {
      return question(id);
    } catch (const Error& error) {
      fail(Cause::unsupported, "{}", error.what());
    }
  }

  hid_t changing(Address address) {
    changed_.insert(address);
    const hid_t id = objects_.get(address);
    may_have_changed_type_ = may_have_changed_type_ || objects_.is_datatype(address);
    return id;
  }

  Address adopt(Id created, ObjectKind kind) {
    const Address address = objects_.adopt(std::move(created));
    changed_.insert(address);
    new_names_.note_new_object(address, kind == ObjectKind::group);
    return address;
  }

  // An open object would outlive its last link.
  void let_go_of(std::span<const Address> losing) {
    may_have_changed_type_ = true;
    has_deleted_ = has_deleted_ || !losing.empty();
    for (const Address address : losing) {
      changed_.insert(address);
      link_counts_.erase(address);
      examined_.erase(address);
      new_names_.forget(address);
      objects_.close(address);
    }
  }

  void link_hard(Address parent, const std::string& name, hid_t target) {
    checked(
        H5Olink(target, changing(parent), name.c_str(), translations_.for_link(name), H5P_DEFAULT),
        cause_of_failed_link(parent));
    note_link(parent, name);
  }

  // A new header of version 2 cannot record that it has no link. If libhdf5 dropped it from its
  // cache while it makes the link, it would count two links afterwards, and yet delete the object.
  void link_new(Address parent, const std::string& name, hid_t unlinked) {
    checked(H5Odisable_mdc_flushes(unlinked));
    link_hard(parent, name, unlinked);
    checked(H5Oenable_mdc_flushes(unlinked));
  }

  // Once libhdf5 has read the upper levels of an old-style group, it can fail only on its way down
  // to a leaf, before it changes anything.
  [[nodiscard]] Cause cause_of_failed_link(Address group) const {
    return examined_.contains(group) ? Cause::unsupported : Cause::corrupt;
  }

  void note_link(Address group, const std::string& name) {
    new_names_.note_name(group, name);
    count_link(group, 1);
  }

  void count_link(Address group, int change) {
    const auto known = link_counts_.find(group);
    if (known != link_counts_.end()) known->second += change;
  }

  Translations::Stored type_for(const StoredType& stored) {
    if (stored.committed == kNoAddress) return translations_.stored_type(*stored.type);
    const hid_t shared = changing(stored.committed);
    return {shared, stored_nbytes_of_type(shared)};
  }

  std::shared_ptr<DeferredErrorFile> written_;
  Id access_;  // It keeps the driver registered, which libhdf5 frees too early in closing a file.
  Id file_;
  OpenObjects objects_{file_};
  Translations translations_;
  std::unordered_set<Address> changed_;
  std::unordered_set<Address> watched_;
  NewNames new_names_;
  std::unordered_set<Address> examined_;
  std::unordered_map<Address, std::uint64_t> link_counts_;  // An old-style group records none.
  std::unordered_set<int> built_in_filters_;                // The program cannot unregister these.
  H5F_fspace_strategy_t strategy_ = H5F_FSPACE_STRATEGY_FSM_AGGR;
  hbool_t keeps_free_space_ = false;
  bool may_have_changed_type_ = false;  // A committed type also changes when a user of it goes.
  bool has_deleted_ = false;            // This speaks of the time since the cache was last empty.
  bool has_closed_file_ = false;
  bool has_short_lengths_ = false;
  bool is_file_plain_ = false;
  bool was_link_found_ = false;  // Loops mostly look for links that are all there, or all new.
};

}  // namespace

std::unique_ptr<Editor> make_file_editor(std::shared_ptr<FileSink> file,
                                         const EditorOptions& options) {
  return std::make_unique<FileEditor>(std::move(file), options);
}

}  // namespace slab
