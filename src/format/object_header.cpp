#include "format/object_header.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/lazy.hpp"
#include "format/checksum.hpp"
#include "format/fractal_heap.hpp"
#include "format/shared_message.hpp"

namespace slab {

// Leads from the hash of a name to a message of a header.
// NOLINTNEXTLINE(misc-use-internal-linkage): ObjectHeader::Contents holds it.
struct NameHash {
  std::uint32_t hash;
  std::uint32_t message;

  auto operator<=>(const NameHash&) const = default;
};

namespace {

constexpr const char* kObjectHeader = "object header";

// Most headers fit, and then need no second read.
constexpr std::uint64_t kFirstReadNbytes = 512;

// A longer header is kept without its attributes, and with copies of its other messages.
constexpr std::uint64_t kMostHeldNbytes = 2 * kMiB;
constexpr std::uint64_t kCopyOverheadNbytes = 160;

const char* name_of(MessageType type) {
  switch (type) {
    case MessageType::dataspace: return "dataspace message";
    case MessageType::link_info: return "link info message";
    case MessageType::datatype: return "datatype message";
    case MessageType::old_fill_value:
    case MessageType::fill_value: return "fill value message";
    case MessageType::link: return "link message";
    case MessageType::external_files: return "external files message";
    case MessageType::layout: return "layout message";
    case MessageType::filter_pipeline: return "filter pipeline message";
    case MessageType::attribute: return "attribute message";
    case MessageType::shared_message_table: return "shared message table message";
    case MessageType::continuation: return "continuation message";
    case MessageType::symbol_table: return "symbol table message";
    case MessageType::attribute_info: return "attribute info message";
    default: return "header message";
  }
}

constexpr std::size_t kHeapIdNbytes = 8;

// Returns the message that an object holds itself. A pointer to a pointer could be a cycle.
Block own_message(const ObjectHeader& header, MessageType type, const Block& pointer) {
  const Message* message = header.first(type);
  if (message == nullptr || message->is_shared) {
    pointer.reject("the object at address {} does not hold the message it needs", header.address());
  }
  return message->body;
}

// Passes the message on with its whole body.
template <class Use>
auto with_body(const Container& file, const Message& message, const Use& use) {
  if (message.unread_nbytes == 0) return use(message);
  Message whole = message;
  whole.body =
      file.block(message.body.address, std::exchange(whole.unread_nbytes, 0), message.body.what);
  return use(whole);
}

// Returns the sorted hashes of the messages of a type, or none if one of them is damaged.
std::vector<NameHash> hash_names(const Container& file, std::span<const Message> messages,
                                 MessageType type, ObjectHeader::NameOf name_in) try {
  std::vector<NameHash> names;
  for (std::uint32_t i = 0; i < messages.size(); ++i) {
    if (messages[i].type != type) continue;
    names.push_back({lookup3(as_bytes(with_body(file, messages[i], name_in))), i});
  }
  std::ranges::sort(names);
  return names;
} catch (const Error& error) {
  if (error.is_transient()) throw;
  return {};
}

}  // namespace

const char* to_text(ObjectKind kind) {
  if (kind == ObjectKind::group) return "group";
  return kind == ObjectKind::dataset ? "dataset" : "committed datatype";
}

struct ObjectHeader::Contents {
  Contents(const Container& file, Address address);

  // Searching a shorter header takes less time than keeping it, or an index of its names.
  [[nodiscard]] bool is_long() const { return messages.size() > 32; }

  [[nodiscard]] std::size_t kept_nbytes() const {
    const std::size_t per_message = sizeof(Message) + sizeof(NameHash);
    return is_long() ? sizeof(Contents) + held_nbytes + messages.capacity() * per_message : 0;
  }

  Block read_first_chunk(const Container& file, Address address);
  [[nodiscard]] Block read_continuation(const Container& file, const Block& message) const;
  void add_messages(const Block& chunk, Address address);
  void leave_attributes_in_file();

  struct OfType {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  int version = 1;
  std::uint32_t link_count = 1;  // A header of version 2 has a message for it instead.
  bool has_creation_orders = false;
  std::uint32_t modification_time = 0;
  std::uint64_t first_chunk_nbytes = 0;
  std::uint64_t held_nbytes = 0;
  std::uint64_t unused_nbytes = 0;
  std::vector<Message> messages;
  std::array<OfType, static_cast<std::size_t>(MessageType::last_known) + 1> of_type{};
  Lazy<std::vector<NameHash>> link_names;
  Lazy<std::vector<NameHash>> attribute_names;
};

ObjectHeader::Contents::Contents(const Container& file, Address address) {
  messages.reserve(8);
  add_messages(read_first_chunk(file, address), address);
  WalkBudget budget(file);
  std::set<Address> seen;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as we go.
  for (std::size_t i = 0; i < messages.size(); ++i) {
    if (messages[i].type != MessageType::continuation) continue;
    const Block chunk = read_continuation(file, messages[i].body);
    if (!seen.insert(chunk.address).second) chunk.reject("it continues into itself");
    budget.spend(chunk);
    add_messages(chunk, address);
  }
  if (is_long() && held_nbytes > kMostHeldNbytes && !file.is_live()) leave_attributes_in_file();
}

// A header that is too large to keep would be read again for each of its attributes.
void ObjectHeader::Contents::leave_attributes_in_file() {
  held_nbytes = 0;
  for (Message& message : messages) {
    Block& body = message.body;
    if (message.type == MessageType::attribute) {
      message.unread_nbytes = static_cast<std::uint16_t>(body.bytes.size());
      body.bytes = {};
      body.owner = nullptr;
      continue;
    }
    const auto copy = std::make_shared<Buffer>(body.bytes.size());
    std::ranges::copy(body.bytes, copy->data());
    body.bytes = copy->bytes();
    body.owner = copy;
    held_nbytes += copy->size() + kCopyOverheadNbytes;
  }
}

Block ObjectHeader::Contents::read_first_chunk(const Container& file, Address address) {
  const Block start = file.block_up_to(address, kFirstReadNbytes, kObjectHeader);
  Cursor cursor(start);
  if (!as_text(start.bytes).starts_with("OHDR")) {
    cursor.expect_version(1, 1);
    cursor.skip(3);  // The count of messages.
    link_count = cursor.u32();
    const std::uint64_t nbytes = cursor.u32();
    cursor.skip(4);
    first_chunk_nbytes = cursor.position() + nbytes;
    if (nbytes <= cursor.remaining()) return cursor.sub_block(nbytes, kObjectHeader);
    return file.block(address + cursor.position(), nbytes, kObjectHeader);
  }
  cursor.skip(4);
  version = cursor.expect_version(2, 2);
  const unsigned flags = cursor.u8();
  has_creation_orders = (flags & 0x04U) != 0;
  if ((flags & 0x20U) != 0) {
    cursor.skip(4);  // The time of access.
    modification_time = cursor.u32();
    cursor.skip(8);  // Of change, and of birth.
  }
  if ((flags & 0x10U) != 0) cursor.skip(4);  // When attributes turn dense.
  const std::uint64_t nbytes = cursor.number(1U << (flags & 3U));
  file.check_range(address, nbytes, kObjectHeader);
  first_chunk_nbytes = cursor.position() + nbytes + kChecksumNbytes;
  if (first_chunk_nbytes <= start.bytes.size() && !file.is_live()) {  // A live read may be torn.
    verify_trailing_checksum(start.part(0, first_chunk_nbytes, kObjectHeader));
    return cursor.sub_block(nbytes, kObjectHeader);
  }
  return file.checksummed_block(address, first_chunk_nbytes, kObjectHeader)
      .part(cursor.position(), nbytes, kObjectHeader);
}

// Format specification IV.A.2.q, "The Object Header Continuation Message".
Block ObjectHeader::Contents::read_continuation(const Container& file, const Block& message) const {
  constexpr const char* kContinuation = "object header continuation";
  Cursor cursor(message);
  const Address address = cursor.address();
  const std::uint64_t nbytes = cursor.length();
  if (version == 1) return file.block(address, nbytes, kContinuation);
  const Block chunk = file.checksummed_block(address, nbytes, kContinuation);
  Cursor inside(chunk);
  inside.expect_signature("OCHK");
  return inside.sub_block(inside.remaining() - kChecksumNbytes, kContinuation);
}

void ObjectHeader::Contents::add_messages(const Block& chunk, Address address) {
  constexpr unsigned kShared = 0x02;
  constexpr unsigned kWasUnknown = 0x20;
  constexpr unsigned kMustBeUnderstood = 0x80;
  const std::size_t order_nbytes = has_creation_orders ? 2 : 0;
  const std::size_t prefix_nbytes = version == 1 ? 8 : 4 + order_nbytes;
  held_nbytes += chunk.bytes.size();
  unused_nbytes += chunk.bytes.size();
  for (Cursor cursor(chunk); cursor.remaining() >= prefix_nbytes;) {
    const auto type = static_cast<MessageType>(version == 1 ? cursor.u16() : cursor.u8());
    const std::size_t nbytes = cursor.u16();
    const unsigned flags = cursor.u8();
    if (version == 1) cursor.skip(3);
    const std::uint16_t creation_order = has_creation_orders ? cursor.u16() : 0;
    if (type > MessageType::last_known && (flags & kMustBeUnderstood) != 0) {
      fail(Cause::unsupported, "the object at address {} needs a message of the unknown type {}",
           address, static_cast<int>(type));
    }
    if (type == MessageType::nil) {
      cursor.skip(nbytes);
    } else {
      unused_nbytes -= prefix_nbytes + nbytes;
      if (type <= MessageType::last_known) {
        OfType& same = of_type[static_cast<std::size_t>(type)];
        if (same.count++ == 0) same.first = static_cast<std::uint32_t>(messages.size());
      }
      messages.push_back({type, (flags & kShared) != 0, creation_order,
                          cursor.sub_block(nbytes, name_of(type)), (flags & kWasUnknown) != 0});
    }
  }
}

ObjectHeader::ObjectHeader(const Container& file, Address address)
    : file_(&file), address_(address), contents_(file.parsed<Contents>(address, [&] {
        return std::make_shared<Contents>(file, address);
      })) {}

int ObjectHeader::version() const {
  return contents_->version;
}

std::span<const Message> ObjectHeader::messages() const {
  return contents_->messages;
}

bool ObjectHeader::tracks_attribute_order() const {
  return contents_->has_creation_orders;
}

std::int64_t ObjectHeader::modification_time() const {
  return contents_->modification_time;
}

std::uint64_t ObjectHeader::unused_nbytes() const {
  return contents_->unused_nbytes;
}

ObjectKind ObjectHeader::kind() const {
  const auto has = [this](MessageType type) { return first(type) != nullptr; };
  if (has(MessageType::symbol_table) || has(MessageType::link_info)) return ObjectKind::group;
  if (!has(MessageType::datatype)) {
    fail(Cause::corrupt, "object header at address {}: it is not a group, a dataset or a datatype",
         address_);
  }
  return has(MessageType::dataspace) ? ObjectKind::dataset : ObjectKind::datatype;
}

// Format specification IV.A.2.w, "The Object Reference Count Message".
std::uint32_t ObjectHeader::link_count() const {
  const Message* message = first(MessageType::link_count);
  return message != nullptr ? Cursor(message->body, 1).u32() : contents_->link_count;
}

void ObjectHeader::for_each_run(RunVisitor visit) const {
  visit(address_, contents_->first_chunk_nbytes);
  for (const Message& message : contents_->messages) {
    const std::size_t nbytes = message.body.bytes.size() + message.unread_nbytes;
    if (contents_->version == 1 && nbytes % 8 != 0) {
      message.body.reject("its size of {} is no multiple of 8", nbytes);
    }
    if (message.type != MessageType::continuation) continue;
    Cursor cursor(message.body);
    const Address address = cursor.address();
    visit(address, cursor.length());
  }
}

const Message* ObjectHeader::first(MessageType type) const {
  const Contents::OfType& same = contents_->of_type[static_cast<std::size_t>(type)];
  return same.count > 0 ? &contents_->messages[same.first] : nullptr;
}

std::size_t ObjectHeader::count(MessageType type) const {
  return contents_->of_type[static_cast<std::size_t>(type)].count;
}

void ObjectHeader::for_each_named(MessageType type, std::optional<std::string_view> wanted,
                                  NameOf name_in, FunctionRef<void(const Message&)> visit) const {
  if (count(type) == 0) return;
  if (wanted && contents_->is_long() && !file_->is_live()) {
    const auto& index =
        type == MessageType::link ? contents_->link_names : contents_->attribute_names;
    const std::vector<NameHash>& names =
        index.get([&] { return hash_names(*file_, contents_->messages, type, name_in); });
    if (!names.empty()) {
      const std::uint32_t hash = lookup3(as_bytes(*wanted));
      for (const NameHash& same : std::ranges::equal_range(names, hash, {}, &NameHash::hash)) {
        with_body(*file_, contents_->messages[same.message], visit);
      }
      return;
    }
  }
  for (const Message& message : contents_->messages) {
    if (message.type == type) with_body(*file_, message, visit);
  }
}

std::optional<Block> ObjectHeader::find(MessageType type) const {
  const Message* message = first(type);
  if (message == nullptr) return std::nullopt;
  return message->is_shared ? read_shared_message(*file_, type, message->body) : message->body;
}

Block ObjectHeader::require(MessageType type) const {
  if (std::optional<Block> body = find(type)) return *std::move(body);
  fail(Cause::corrupt, "object header at address {}: it has no {}", address_, name_of(type));
}

Block read_shared_message(const Container& file, MessageType type, const Block& pointer) {
  const Address address = shared_object_address(pointer);
  if (address != kNoAddress) return own_message(ObjectHeader(file, address), type, pointer);
  return read_from_shared_heap(file, type, pointer.part(2, kHeapIdNbytes, pointer.what));
}

Block read_from_shared_heap(const Container& file, MessageType type, const Block& heap_id) {
  const ObjectHeader extension(file, file.superblock().extension);
  const SharedMessageTable table(
      file, own_message(extension, MessageType::shared_message_table, heap_id));
  if (type == MessageType::old_fill_value) type = MessageType::fill_value;
  return FractalHeap(file, table.heap_for(static_cast<unsigned>(type))).object(heap_id);
}

}  // namespace slab
