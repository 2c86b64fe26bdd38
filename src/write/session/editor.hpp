// libhdf5/ implements the Editor: the reference implementation edits the structure of users' files,
// so that they stay ordinary. Objects are named by their addresses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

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
  bool creates = false;
  bool tracks_order = false;  // This applies to the root group of a new file.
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
  bool tracks_order = false;
  std::vector<VirtualMapping> mappings{};

  // These are set when the spec comes from another dataset.
  bool are_filters_copied = false;
  std::vector<ExternalSegment> external_segments{};
};

// Call an Editor, and destroy it, only during a Libhdf5Turn. An I/O error on the file never reaches
// libhdf5, which does not survive one; it is kept for io_failure(). A call that fails as "bad
// argument", "unsupported" or "limit" has changed nothing, and any other may have stopped halfway.
class Editor {
 public:
  Editor() = default;
  Editor(const Editor&) = delete;
  Editor& operator=(const Editor&) = delete;

  // Writes nothing more to the file.
  virtual ~Editor() = default;

  // Writes out all that libhdf5 holds. Returns false if that took closing the file, after which
  // only io_failure() may be called.
  [[nodiscard]] virtual bool flush() = 0;
  [[nodiscard]] virtual std::exception_ptr io_failure() const = 0;

  // Returns whether the program has shut libhdf5 down, as its exit does. That has closed the file
  // in good order, and the editor is of no more use.
  [[nodiscard]] virtual bool was_shut_down() const = 0;

  virtual Address create_group(Address parent, const std::string& name, bool tracks_order) = 0;
  virtual Address create_dataset(Address parent, const std::string& name,
                                 const DatasetSpec& spec) = 0;
  virtual Address commit_type(Address parent, const std::string& name, const Datatype& type,
                              bool tracks_order) = 0;
  virtual void create_link(Address parent, const Link& link) = 0;
  virtual void move_link(Address parent, const std::string& name, Address new_parent,
                         const std::string& new_name) = 0;
  virtual void delete_link(Address parent, const std::string& name) = 0;

  // A hold counts as a link that has no name.
  virtual Address create_held_group() = 0;
  virtual void hold(Address object) = 0;
  virtual void drop_hold(Address object) = 0;

  // Returns false if one of another type or shape is in the way and may not be replaced. Replacing
  // can stop halfway, whatever the failure's cause.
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

  // Fails as "unsupported" unless libhdf5 can open the object.
  virtual void require_object(Address object) = 0;

  // Returns whether libhdf5 can read the elements that write_elements() would replace.
  virtual bool can_read_elements(Address dataset, const Extent& extent, const Selection& selection,
                                 const Datatype& type) = 0;

  // Fails as "unsupported" unless libhdf5 can apply them all.
  virtual void require_filters(std::span<const Filter> filters) = 0;
  virtual void resize(Address dataset, Coordinates shape) = 0;
  virtual void write_chunk(Address dataset, Coordinates first_element, Bytes encoded,
                           std::uint32_t skipped_filters) = 0;

  // Returns 0 if the chunk was never written.
  virtual std::uint64_t stored_chunk_nbytes(Address dataset, Coordinates first_element) = 0;

  // libhdf5 does the mapping, converting and filtering. The selection is of distinct points, or a
  // product of forward slices. It may cache chunks only of a dataset to which we write none
  // ourselves.
  virtual void write_elements(Address dataset, const Extent& extent, const Selection& selection,
                              const Elements& elements, bool may_cache) = 0;
};

// Loads the module, and admits one thread to libhdf5. A fork waits until that thread has left.
class Libhdf5Turn {
 public:
  Libhdf5Turn();
  Libhdf5Turn(const Libhdf5Turn&) = delete;
  Libhdf5Turn& operator=(const Libhdf5Turn&) = delete;
  ~Libhdf5Turn();
};

// The caller must have a Libhdf5Turn.
std::unique_ptr<Editor> open_editor(std::shared_ptr<CommitFile> file, const EditorOptions& options);

}  // namespace slab
