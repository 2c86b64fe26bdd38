// libhdf5/ implements the Editor: the reference implementation edits the structure of users' files,
// so that they stay ordinary. Objects are named by their addresses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "file/inspector.hpp"
#include "file/options.hpp"
#include "format/dataset/dataset_header.hpp"
#include "format/dataset/reference.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "format/group/link_message.hpp"

namespace slab {

class CommitFile;

// The format has room for 65,535, but libhdf5 ruins the object with a message that nearly fills
// that.
inline constexpr std::size_t kMaxMessageNbytes = 65000;

inline void require_fitting_message(std::uint64_t nbytes, const char* what) {
  if (nbytes > kMaxMessageNbytes) {
    fail(Cause::limit, "{} is too large: it has {} bytes, and may have {}", what, nbytes,
         kMaxMessageNbytes);
  }
}

struct EditorOptions {
  Format format = Format::v1_8;
  Format newest_format = Format::v1_10;
  bool creates = false;
  Tracking tracking{};  // This applies to the root group of a new file.
  SpaceOptions space{};
  std::vector<Byte> user_block{};
};

// These elements are as a C program hands them to libhdf5: a variable string is a char*, and a list
// an hvl_t. References are as the file stores them.
struct Elements {
  const Datatype& type;
  const Byte* data;
  Index count;
};

// A new dataset or attribute gets this type.
struct StoredType {
  TypePtr type;
  Address committed = kNoAddress;  // If the type is shared, this object of the file holds it.
};

struct DatasetSpec {
  StoredType stored;
  Extent extent;
  std::optional<LayoutClass> layout{};
  Shape chunk_shape{};
  std::vector<Filter> filters{};  // They have a user's parameters, unless they are copied.
  FillValue fill{};
  TypePtr fill_type{};  // The fill value is one of the Elements of this type.
  Tracking tracking{};
  std::vector<VirtualMapping> mappings{};
  bool are_filters_copied = false;  // The spec then comes from another dataset.
  std::vector<ExternalSegment> external_segments{};
};

// Returns whether the spec names no address, no memory and no other file.
inline bool is_self_contained(const DatasetSpec& spec) {
  return spec.stored.committed == kNoAddress && spec.layout != LayoutClass::virtual_dataset &&
         spec.external_segments.empty() &&
         (spec.fill.bytes.empty() || !spec.stored.type->has_variable_part());
}

// Compares what decides how elements are stored. `b` must be self-contained.
inline bool are_alike_but_for_shapes(const DatasetSpec& a, const DatasetSpec& b) {
  return a.layout == b.layout && are_identical(*a.stored.type, *b.stored.type) &&
         a.filters == b.filters && a.are_filters_copied == b.are_filters_copied &&
         a.fill == b.fill && is_self_contained(a);
}

// Call an Editor, and destroy it, only during a Libhdf5Turn. An I/O error on the file never reaches
// libhdf5, which does not survive one; it is kept for io_failure(). A call that fails as "bad
// argument", "unsupported" or "limit" has changed nothing, and any other may have stopped halfway.
// Destroying it writes nothing more to the file.
class Editor : public Inspector {
 public:
  // These three need no turn. The first two speak of the time since the last flush. The bytes are
  // mixed once libhdf5 has written some of what it holds, to make room in its cache, or may have
  // changed a committed type.
  [[nodiscard]] virtual bool has_changed(Address object) const = 0;
  [[nodiscard]] virtual bool has_mixed_bytes() const = 0;

  // A plain file has long addresses, and nothing that every edit may have to read or to change: no
  // lists of free space, no shared messages and no image of libhdf5's cache.
  [[nodiscard]] virtual bool is_file_plain() const = 0;

  // Keeps libhdf5 from printing errors meanwhile. All that calls libhdf5 belongs in such an action.
  virtual void run_quietly(FunctionRef<void(Editor&)> action) = 0;

  // Writes out all that libhdf5 holds. Returns false if that took closing the file, after which
  // only io_failure() may be called.
  [[nodiscard]] virtual bool flush() = 0;
  [[nodiscard]] virtual std::exception_ptr io_failure() const = 0;

  // Returns whether the program has shut libhdf5 down, as its exit does. That has closed the file
  // in good order, and the editor is of no more use.
  [[nodiscard]] virtual bool was_shut_down() const = 0;

  virtual Address create_group(Address parent, const std::string& name, Tracking tracking) = 0;
  virtual Address create_dataset(Address parent, const std::string& name,
                                 const DatasetSpec& spec) = 0;
  virtual Address commit_type(Address parent, const std::string& name, const Datatype& type,
                              bool tracks_order) = 0;

  // Has libhdf5 copy an object and all below it, which it does safely only with some. Every failure
  // is "unsupported", and leaves no trace unless it came in the middle of a group, a chunk index or
  // a string. has_changed() knows only the top of the copy.
  virtual Address clone(Address source, Address parent, const std::string& name) = 0;

  // Returns whether clone() must first empty libhdf5's cache. It needs no turn.
  [[nodiscard]] virtual bool is_cloning_costly() const = 0;

  // The first call names some objects, in place of those of the last. The second tells whether an
  // object is among them, and none of them had changed by the latest flush. Neither needs a turn.
  virtual void watch(std::unordered_set<Address> objects) = 0;
  [[nodiscard]] virtual bool is_watched(Address object) const = 0;

  virtual void create_link(Address parent, const Link& link) = 0;
  virtual void move_link(Address parent, const Link& link, Address new_parent,
                         const std::string& new_name) = 0;

  // `losing` lists all objects that lose a link thereby, as it does for drop_hold().
  virtual void delete_link(Address parent, const std::string& name,
                           std::span<const Address> losing) = 0;

  // Has libhdf5 read so much of an old-style group that it can add a link to it, or else refuse
  // that without a trace. That leaves out external links and names that are not ASCII, for which it
  // converts the group. It returns false for a new-style one. The second tells whether it has, and
  // needs no turn.
  virtual bool examine_old_group(Address group) = 0;
  [[nodiscard]] virtual bool has_examined(Address group) const = 0;

  // A hold counts as a link that has no name.
  virtual Address create_held_group(Tracking tracking) = 0;
  virtual void hold(Address object) = 0;
  virtual void drop_hold(Address object, std::span<const Address> losing) = 0;

  // Replacing an attribute can stop halfway, whatever the failure's cause. Unless it `may_replace`,
  // this returns false where that could happen.
  [[nodiscard]] virtual bool write_attribute(Address object, const std::string& name,
                                             const StoredType& type, const Extent& extent,
                                             const Elements& elements, bool may_replace) = 0;

  // Has libhdf5 read the attribute, if it can.
  virtual void read_attribute(Address object, const std::string& name) = 0;

  // Returns whether there was one.
  virtual bool delete_attribute(Address object, const std::string& name) = 0;
  virtual void set_comment(Address object, const std::string& comment) = 0;

  // Writes the reference as the file stores it. It names no other file, and its region fits
  // `extent`.
  virtual void make_reference(ReferenceKind kind, const Reference& reference, const Extent& extent,
                              MutableBytes element) = 0;

  // Takes room in the file for good, and returns its offset. libhdf5 may later free parts of it, as
  // it does with collections of the heap. That is safe only where can_allocate() says so.
  [[nodiscard]] virtual bool can_allocate() const = 0;
  virtual std::uint64_t allocate(std::uint64_t nbytes) = 0;

  // Fails as "unsupported" unless libhdf5 can open the object.
  virtual void require_object(Address object) = 0;

  // Returns whether libhdf5 can read the elements that write_elements() would replace.
  virtual bool can_read_elements(Address dataset, const Extent& extent, const Selection& selection,
                                 const Datatype& type) = 0;

  // Fails as "unsupported" unless libhdf5 can apply them all.
  virtual void require_filters(std::span<const Filter> filters) = 0;
  virtual IndexKind index_kind(Address chunked_dataset) = 0;

  // If this is to cut or filter chunks, drop_cached_chunks() must come between it and
  // write_chunk().
  virtual void resize(Address dataset, Coordinates shape) = 0;
  virtual void write_chunk(Address dataset, Coordinates first_element, Bytes encoded,
                           std::uint32_t skipped_filters) = 0;

  // Returns 0 if the chunk was never written.
  virtual std::uint64_t stored_chunk_nbytes(Address dataset, Coordinates first_element) = 0;

  // libhdf5 does the mapping, converting and filtering. The selection is of distinct points, or a
  // product of forward slices. If it may cache chunks, those must be dropped before we write any
  // of that dataset ourselves.
  virtual void write_elements(Address dataset, const Extent& extent, const Selection& selection,
                              const Elements& elements, bool may_cache) = 0;
  virtual void drop_cached_chunks(Address dataset) = 0;
  virtual void write_all_elements(Address dataset, const Elements& elements) = 0;
};

// Loads the module, and admits one thread to libhdf5. A fork waits until that thread has left.
class Libhdf5Turn {
 public:
  Libhdf5Turn();
  Libhdf5Turn(const Libhdf5Turn&) = delete;
  Libhdf5Turn& operator=(const Libhdf5Turn&) = delete;
  ~Libhdf5Turn();
};

// Every fork is bracketed by these. They nest, and the thread may use libhdf5 in between.
void take_turn_for_fork();
void end_turn_for_fork();

// The caller must have a Libhdf5Turn.
std::unique_ptr<Editor> open_editor(std::shared_ptr<CommitFile> file, const EditorOptions& options);

}  // namespace slab
