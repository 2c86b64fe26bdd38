// Format specification IV.A.1, "Data Object Header Prefix".
//
// An object header is a list of messages, which together say what a group, a dataset or a committed
// type is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/container.hpp"

namespace slab {

// NOLINTNEXTLINE(performance-enum-size): old headers give the type 16 bits.
enum class MessageType : std::uint16_t {
  nil = 0,
  dataspace = 1,
  link_info = 2,
  datatype = 3,
  old_fill_value = 4,
  fill_value = 5,
  link = 6,
  external_files = 7,
  layout = 8,
  group_info = 10,
  filter_pipeline = 11,
  attribute = 12,
  comment = 13,
  old_modification_time = 14,
  shared_message_table = 15,
  continuation = 16,
  symbol_table = 17,
  modification_time = 18,
  node_sizes = 19,
  attribute_info = 21,
  link_count = 22,
  file_space = 23,
  cache_image = 24,
  last_known = cache_image,
};

struct Message {
  MessageType type;
  bool is_shared;  // The body only points to the message.
  std::uint16_t creation_order;
  Block body;
  bool is_outdated = false;  // A writer that did not know its type has changed the object since.

  // If this is not 0, the body has only its address, and so many bytes lie there. Only attributes
  // are left in the file like that, and for_each_named() fetches them.
  std::uint16_t unread_nbytes = 0;
};

enum class ObjectKind : std::uint8_t { group = 1, dataset, datatype };

const char* to_text(ObjectKind kind);

// An ObjectHeader reads all of an object's messages when it is made, and parses none of their
// bodies until asked. It borrows its file, which keeps a header with many messages for later ones.
class ObjectHeader {
 public:
  ObjectHeader(const Container& file, Address address);

  [[nodiscard]] const Container& file() const { return *file_; }
  [[nodiscard]] Address address() const { return address_; }
  [[nodiscard]] ObjectKind kind() const;
  [[nodiscard]] int version() const;

  [[nodiscard]] bool tracks_attribute_order() const;

  // Returns the time in seconds since 1970, or 0 if the header's prefix has none.
  [[nodiscard]] std::int64_t modification_time() const;

  // Returns how many hard links lead to the object.
  [[nodiscard]] std::uint32_t link_count() const;

  // Visits each run of the file's bytes that the header occupies.
  void for_each_run(RunVisitor visit) const;

  // Returns how many of those bytes lie in empty messages and gaps.
  [[nodiscard]] std::uint64_t unused_nbytes() const;

  // Returns all that are not empty, as they are stored.
  [[nodiscard]] std::span<const Message> messages() const;

  // Returns the first message of a type as it is stored, or null if there is none.
  [[nodiscard]] const Message* first(MessageType type) const;
  [[nodiscard]] std::size_t count(MessageType type) const;

  // Returns the body of the first message of a type. If that is shared, fetches it from where it is
  // kept.
  [[nodiscard]] std::optional<Block> find(MessageType type) const;
  // Does the same, and fails as "corrupt" if there is no such message.
  [[nodiscard]] Block require(MessageType type) const;

  // Visits the link or the attribute messages, in their order: all of them, or else at least those
  // that have the `wanted` name and those for which `name_in` fails.
  using NameOf = FunctionRef<std::string(const Message&)>;
  void for_each_named(MessageType type, std::optional<std::string_view> wanted, NameOf name_in,
                      FunctionRef<void(const Message&)> visit) const;

 private:
  struct Contents;

  const Container* file_;
  Address address_;
  std::shared_ptr<const Contents> contents_;
};

// Returns the message of `type` that `pointer`, the body of a shared message, stands for.
Block read_shared_message(const Container& file, MessageType type, const Block& pointer);

// Returns the message with this ID in the shared heap for messages of `type`.
Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id);

}  // namespace slab
