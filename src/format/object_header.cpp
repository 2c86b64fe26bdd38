#include "format/object_header.hpp"

#include <algorithm>
#include <set>

#include "format/checksum.hpp"
#include "format/fractal_heap.hpp"
#include "format/shared_message.hpp"

namespace slab {
namespace {

constexpr const char* kObjectHeader = "object header";

// Most headers fit, and then need no second read.
constexpr std::uint64_t kFirstReadNbytes = 512;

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

}  // namespace

const char* to_text(ObjectKind kind) {
  if (kind == ObjectKind::group) return "group";
  return kind == ObjectKind::dataset ? "dataset" : "committed datatype";
}

ObjectHeader::ObjectHeader(const Container& file, Address address)
    : file_(&file), address_(address) {
  messages_.reserve(8);
  add_messages(read_first_chunk());
  WalkBudget budget(file);
  std::set<Address> seen;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as we go.
  for (std::size_t i = 0; i < messages_.size(); ++i) {
    if (messages_[i].type != MessageType::continuation) continue;
    const Block chunk = read_continuation(messages_[i].body);
    if (!seen.insert(chunk.address).second) chunk.reject("it continues into itself");
    budget.spend(chunk);
    add_messages(chunk);
  }
}

Block ObjectHeader::read_first_chunk() {
  const Block start = file_->block_up_to(address_, kFirstReadNbytes, kObjectHeader);
  Cursor cursor(start);
  if (!as_text(start.bytes).starts_with("OHDR")) {
    cursor.expect_version(1, 1);
    cursor.skip(3);  // The count of messages.
    link_count_ = cursor.u32();
    const std::uint64_t nbytes = cursor.u32();
    cursor.skip(4);
    first_chunk_nbytes_ = cursor.position() + nbytes;
    if (nbytes <= cursor.remaining()) return cursor.sub_block(nbytes, kObjectHeader);
    return file_->block(address_ + cursor.position(), nbytes, kObjectHeader);
  }
  cursor.skip(4);
  version_ = cursor.expect_version(2, 2);
  const unsigned flags = cursor.u8();
  has_creation_orders_ = (flags & 0x04U) != 0;
  if ((flags & 0x20U) != 0) {
    cursor.skip(4);  // The time of access.
    modification_time_ = cursor.u32();
    cursor.skip(8);  // Of change, and of birth.
  }
  if ((flags & 0x10U) != 0) cursor.skip(4);  // When attributes turn dense.
  const std::uint64_t nbytes = cursor.number(1U << (flags & 3U));
  file_->check_range(address_, nbytes, kObjectHeader);
  first_chunk_nbytes_ = cursor.position() + nbytes + kChecksumNbytes;
  return file_->checksummed_block(address_, first_chunk_nbytes_, kObjectHeader)
      .part(cursor.position(), nbytes, kObjectHeader);
}

// Format specification IV.A.2.q, "The Object Header Continuation Message".
Block ObjectHeader::read_continuation(const Block& message) const {
  constexpr const char* kContinuation = "object header continuation";
  Cursor cursor(message);
  const Address address = cursor.address();
  const std::uint64_t nbytes = cursor.length();
  if (version_ == 1) return file_->block(address, nbytes, kContinuation);
  const Block chunk = file_->checksummed_block(address, nbytes, kContinuation);
  Cursor inside(chunk);
  inside.expect_signature("OCHK");
  return inside.sub_block(inside.remaining() - kChecksumNbytes, kContinuation);
}

void ObjectHeader::add_messages(const Block& chunk) {
  constexpr unsigned kShared = 0x02;
  constexpr unsigned kWasUnknown = 0x20;
  constexpr unsigned kMustBeUnderstood = 0x80;
  const std::size_t order_nbytes = has_creation_orders_ ? 2 : 0;
  const std::size_t prefix_nbytes = version_ == 1 ? 8 : 4 + order_nbytes;
  unused_nbytes_ += chunk.bytes.size();
  for (Cursor cursor(chunk); cursor.remaining() >= prefix_nbytes;) {
    const auto type = static_cast<MessageType>(version_ == 1 ? cursor.u16() : cursor.u8());
    const std::size_t nbytes = cursor.u16();
    const unsigned flags = cursor.u8();
    if (version_ == 1) cursor.skip(3);
    const std::uint16_t creation_order = has_creation_orders_ ? cursor.u16() : 0;
    if (type > MessageType::last_known && (flags & kMustBeUnderstood) != 0) {
      fail(Cause::unsupported, "the object at address {} needs a message of the unknown type {}",
           address_, static_cast<int>(type));
    }
    if (type == MessageType::nil) {
      cursor.skip(nbytes);
    } else {
      unused_nbytes_ -= prefix_nbytes + nbytes;
      messages_.push_back({type, (flags & kShared) != 0, creation_order,
                           cursor.sub_block(nbytes, name_of(type)), (flags & kWasUnknown) != 0});
    }
  }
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
  return message != nullptr ? Cursor(message->body, 1).u32() : link_count_;
}

void ObjectHeader::for_each_run(RunVisitor visit) const {
  visit(address_, first_chunk_nbytes_);
  for (const Message& message : messages_) {
    if (version_ == 1 && message.body.bytes.size() % 8 != 0) {
      message.body.reject("its size of {} is no multiple of 8", message.body.bytes.size());
    }
    if (message.type != MessageType::continuation) continue;
    Cursor cursor(message.body);
    const Address address = cursor.address();
    visit(address, cursor.length());
  }
}

const Message* ObjectHeader::first(MessageType type) const {
  const auto found = std::ranges::find(messages_, type, &Message::type);
  return found != messages_.end() ? &*found : nullptr;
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
