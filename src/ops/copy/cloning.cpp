#include "ops/copy/cloning.hpp"

#include <algorithm>
#include <array>

#include "format/dataset/attribute.hpp"
#include "format/group/group.hpp"
#include "ops/turns.hpp"
#include "values/values.hpp"
#include "write/session/writer.hpp"
#include "write/structure.hpp"

namespace slab {
namespace {

bool is_safe_to_clone(const Message& message) {
  using enum MessageType;
  constexpr std::array kSafe{dataspace,        link_info,      datatype,   old_fill_value,
                             fill_value,       link,           layout,     group_info,
                             filter_pipeline,  attribute,      comment,    continuation,
                             symbol_table,     attribute_info, link_count, old_modification_time,
                             modification_time};
  return !message.is_shared && std::ranges::count(kSafe, message.type) > 0;
}

// Parses all that libhdf5 would read for a clone, and fails where that is damaged.
class CloneSurvey {
 public:
  // Borrows the object, which is any of the file. The bytes must show what is surveyed.
  explicit CloneSurvey(const Object& anywhere)
      : anywhere_(anywhere), format_(writer_of(anywhere).session().editor_options().format) {}

  [[nodiscard]] bool admits(Address object, int depth = 0) {
    const ObjectHeader header(anywhere_.file->container(), object);
    objects_.insert(object);
    if (depth > kMostDepth || !spend(kNbytesPerObject) || header.link_count() != 1 ||
        !std::ranges::all_of(header.messages(), is_safe_to_clone) || !is_in_our_format(header) ||
        !admits_attributes(header)) {
      return false;
    }
    if (header.kind() == ObjectKind::dataset) return admits_dataset(header);
    if (header.kind() != ObjectKind::group || header.count(MessageType::filter_pipeline) > 0) {
      return false;
    }
    return std::ranges::all_of(read_links(header), [&](const Link& link) {
      if (link.kind == LinkKind::hard) return admits(link.address, depth + 1);
      return link.kind != LinkKind::user_defined && spend(kNbytesPerObject);
    });
  }

  // Returns whether libhdf5 will have nothing to copy but headers and a few contiguous bytes. Those
  // may wait in memory if the disk is full.
  [[nodiscard]] bool is_simple() const { return is_simple_ && spent_nbytes_ <= 256 * kKiB; }

  [[nodiscard]] std::unordered_set<Address> take_objects() { return std::move(objects_); }

 private:
  // libhdf5 recurses. The budget lasts it a second or two, in which nothing else can use it.
  static constexpr int kMostDepth = 32;
  static constexpr std::uint64_t kMostNbytes = 256 * kMiB;
  static constexpr std::uint64_t kNbytesPerObject = 4 * kKiB;

  // With more, the bytes count for more than the object.
  static constexpr std::uint64_t kMostDatasetNbytes = 1 * kMiB;

  bool spend(std::uint64_t nbytes) { return (spent_nbytes_ += nbytes) <= kMostNbytes; }

  // A clone keeps its source's versions, whereas new objects are to have the open's format.
  [[nodiscard]] bool is_in_our_format(const ObjectHeader& header) const {
    return (header.version() == 1) == (format_ == Format::earliest);
  }

  bool admits_attributes(const ObjectHeader& header) {
    if (count_attributes(header) != header.count(MessageType::attribute)) return false;
    return std::ranges::all_of(read_attribute_names(header), [&](const AttributeName& entry) {
      DatasetHeader attribute = find_attribute(header, entry.name).value();
      const TypePtr type = attribute.type;
      if (attribute.committed_type != kNoAddress || type->has_references()) return false;
      if (!type->has_variable_part()) return spend(attribute.chunk_nbytes);
      if (type->type_class != TypeClass::variable_string) return false;
      is_simple_ = false;
      const Space all(attribute.extent);
      const Dataset strings(anywhere_, "attribute", std::move(attribute));
      return spend(read_values(strings, type, all, {}).data.size());
    });
  }

  bool admits_dataset(const ObjectHeader& object) {
    const DatasetHeader header(object);
    const Layout& layout = header.layout;
    if (header.is_virtual() || header.type->has_variable_part() || header.type->has_references()) {
      return false;
    }
    if (layout.layout_class == LayoutClass::chunked) return admits_chunks(object.file(), header);
    if (layout.nbytes != header.chunk_nbytes) return false;
    if (layout.layout_class == LayoutClass::contiguous) {
      if (layout.address == kNoAddress) return true;
      object.file().check_range(layout.address, header.chunk_nbytes, "data");
    }
    return header.chunk_nbytes <= kMostDatasetNbytes && spend(header.chunk_nbytes);
  }

  bool admits_chunks(const Container& file, const DatasetHeader& header) {
    // libhdf5 takes room for a whole chunk, even if none is written.
    if (header.layout.index != IndexKind::btree_v1 || format_ > Format::v1_8 ||
        header.chunk_nbytes > kMostDatasetNbytes ||
        element_count(header.chunk_counts()) > Index{kMostDatasetNbytes / kNbytesPerObject}) {
      return false;
    }
    is_simple_ = false;
    std::uint64_t nbytes = 0;
    std::uint64_t chunk_count = 0;
    open_chunk_index(file, header)->for_each([&](Coordinates, const ChunkLocation& location) {
      file.check_range(location.address, location.nbytes, "chunk");
      nbytes += location.nbytes;
      ++chunk_count;
    });
    return nbytes <= kMostDatasetNbytes && spend(nbytes + chunk_count * kNbytesPerObject / 4);
  }

  const Object& anywhere_;
  Format format_;
  std::unordered_set<Address> objects_;
  std::uint64_t spent_nbytes_ = 0;
  bool is_simple_ = true;
};

// Makes the bytes show the source as it is now. Returns none if it is not to be cloned.
std::optional<CloneKind> prepare_to_clone(const Object& anywhere, Address source) {
  Writer& writer = writer_of(anywhere);
  const bool is_group = current_header(*anywhere.file, source).kind() == ObjectKind::group;
  if (is_group) {
    writer.store_all();
    anywhere.file->follow_writer();
    // A template is copied many times, and one survey serves until something in it changes.
    if (writer.session().is_watched(source)) return CloneKind::tree;
  } else {
    // For one dataset, a savepoint or an empty cache would cost more than the clone saves.
    if (writer.session().is_cloning_costly()) return std::nullopt;
    writer.store_for_reading(source);
    anywhere.file->follow_writer_for_contents(source);
  }
  try {
    CloneSurvey survey(anywhere);
    if (!survey.admits(source) || !(is_group || survey.is_simple())) return std::nullopt;
    if (is_group) writer.session().watch(survey.take_objects());
  } catch (const Error& error) {
    if (error.is_transient()) throw;
    return std::nullopt;  // The other way tells which object is at fault.
  }
  return is_group ? CloneKind::tree : CloneKind::simple_dataset;
}

}  // namespace

bool try_cloning(const CopyJob& job, const Object& source, const std::string& path) {
  const CopyOptions& options = job.options();
  if (!job.is_at_home(source) || options.is_shallow || options.without_attributes ||
      options.expands_soft_links || options.expands_external_links || options.choose_storage ||
      options.on_copied) {
    return false;
  }
  const Object& group = job.top_group();
  const FileAccess access(group, Purpose::write);
  Writer& writer = writer_of(group);
  try {
    writer.objects().require_alive(source);
    if (!writer.session().is_file_plain()) return false;
    const std::optional<CloneKind> kind = prepare_to_clone(group, source.address);
    if (kind) create_clone(group, path, source.address, *kind);
    return kind.has_value();
  } catch (const Error& error) {
    if (error.is_transient() || !writer.session().is_sound()) throw;
    return false;
  }
}

}  // namespace slab
