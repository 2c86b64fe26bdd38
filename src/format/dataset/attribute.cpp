#include "format/dataset/attribute.hpp"

#include "format/btree_v2.hpp"
#include "format/checksum.hpp"
#include "format/dataset/dataspace_message.hpp"
#include "format/dataset/datatype_message.hpp"
#include "format/fractal_heap.hpp"
#include "format/shared_message.hpp"

namespace slab {
namespace {

// The name, the type and the space each have a 16-bit size.
constexpr std::uint64_t kMaxPrefixNbytes = 16 + 3 * 65536;

class AttributeMessage {
 public:
  explicit AttributeMessage(Block message) : message_(std::move(message)) {
    Cursor cursor(message_);
    const int version = cursor.expect_version(1, 3);
    const unsigned flags = cursor.u8();
    shared_parts_ = version > 1 ? flags : 0;
    alignment_ = version == 1 ? 8 : 1;
    const std::size_t name_nbytes = cursor.u16();
    type_nbytes_ = cursor.u16();
    space_nbytes_ = cursor.u16();
    if (version == 3) cursor.skip(1);  // The name's character set.
    name_ = cursor.padded_text(name_nbytes);
    type_at_ = cursor.position() - name_nbytes + round_up(name_nbytes, alignment_);
  }

  [[nodiscard]] std::string_view name() const { return name_; }

  [[nodiscard]] DatasetHeader parse(const Container& file) const {
    const std::size_t space_at = type_at_ + round_up(type_nbytes_, alignment_);
    Block type_message = message_.part(type_at_, type_nbytes_, "attribute's datatype");
    Block space_message = message_.part(space_at, space_nbytes_, "attribute's dataspace");
    Address committed_type = kNoAddress;
    if ((shared_parts_ & 1U) != 0) {
      committed_type = shared_object_address(type_message);
      type_message = read_shared_message(file, MessageType::datatype, type_message);
    }
    if ((shared_parts_ & 2U) != 0) {
      space_message = read_shared_message(file, MessageType::dataspace, space_message);
    }
    const Extent extent = parse_dataspace(space_message);
    TypePtr type = parse_datatype(type_message, file.limits().nesting);
    const std::uint64_t nbytes = saturating_multiply(extent.size(), type->size);
    if (nbytes > file.limits().attribute_nbytes) {
      fail(Cause::limit,
           "the attribute has {} bytes, and the option max_attribute_nbytes allows {}", nbytes,
           file.limits().attribute_nbytes);
    }
    DatasetHeader header(
        extent, std::move(type),
        message_.part(space_at + round_up(space_nbytes_, alignment_), nbytes, "attribute's value"));
    header.committed_type = committed_type;
    return header;
  }

 private:
  Block message_;
  std::string_view name_;
  unsigned shared_parts_;
  std::size_t alignment_;
  std::size_t type_at_;
  std::size_t type_nbytes_;
  std::size_t space_nbytes_;
};

using AttributeVisitor = FunctionRef<void(const Block& message, std::optional<std::int64_t> order)>;

// Says where an object keeps the attributes that are not in its header.
struct DenseAttributes {
  Address heap;
  Address names;
};

// Format specification IV.A.2.v, "The Attribute Info Message".
std::optional<DenseAttributes> find_dense_attributes(const ObjectHeader& object) {
  const std::optional<Block> info = object.find(MessageType::attribute_info);
  if (!info) return std::nullopt;
  Cursor cursor(*info);
  cursor.expect_version(0, 0);
  if ((cursor.u8() & 1U) != 0) cursor.skip(2);  // The greatest creation order.
  const Address heap = cursor.address();
  if (heap == kNoAddress) return std::nullopt;
  return DenseAttributes{heap, cursor.address()};
}

// Visits at least the attributes named `wanted`. Without a name it visits all, but may pass only
// the start of a huge one.
void for_each_attribute(const ObjectHeader& object, std::optional<std::string_view> wanted,
                        AttributeVisitor visit) {
  const Container& file = object.file();
  const auto order = [&](std::int64_t value) {
    return object.tracks_attribute_order() ? std::optional(value) : std::nullopt;
  };
  const auto body_of = [&](const Message& message) {
    return message.is_shared ? read_shared_message(file, message.type, message.body) : message.body;
  };
  object.for_each_named(
      MessageType::attribute, wanted,
      [&](const Message& message) {
        return std::string(AttributeMessage(body_of(message)).name());
      },
      [&](const Message& message) { visit(body_of(message), order(message.creation_order)); });

  const std::optional<DenseAttributes> dense = find_dense_attributes(object);
  if (!dense) return;
  FractalHeap heap(file, dense->heap);
  const std::uint32_t hash = lookup3(as_bytes(wanted.value_or("")));
  const std::uint64_t wanted_nbytes =
      kMaxPrefixNbytes + (wanted ? std::min(file.limits().attribute_nbytes, file.end()) : 0);
  std::vector<Block> records;
  BtreeV2(file, dense->names, BtreeV2::Type::attribute_names)
      .search(
          [&](Cursor record) {
            record.skip(13);
            return wanted ? record.u32() <=> hash : std::strong_ordering::equal;
          },
          [&](Cursor record) { records.push_back(record.sub_block(13, "attribute record")); });
  WalkBudget budget(file);
  for (const std::size_t i : heap.order_of(records)) {  // A record starts with its ID.
    Cursor record(records[i]);
    const Block id = record.sub_block(8, "attribute ID");
    const bool is_shared = (record.u8() & 2U) != 0;
    const Block message = is_shared ? read_from_shared_heap(file, MessageType::attribute, id)
                                    : heap.object(id, wanted_nbytes);
    budget.spend(message);
    visit(message, order(record.u32()));
  }
}

}  // namespace

std::uint64_t count_attributes(const ObjectHeader& object) {
  const std::optional<DenseAttributes> dense = find_dense_attributes(object);
  return object.count(MessageType::attribute) +
         (dense ? BtreeV2(object.file(), dense->names, BtreeV2::Type::attribute_names).size() : 0);
}

std::vector<AttributeName> read_attribute_names(const ObjectHeader& object) {
  std::vector<AttributeName> names;
  for_each_attribute(object, std::nullopt, [&](const Block& message, auto order) {
    names.push_back({std::string(AttributeMessage(message).name()), order});
  });
  return names;
}

std::optional<DatasetHeader> find_attribute(const ObjectHeader& object, std::string_view name) {
  std::optional<AttributeMessage> found;
  std::exception_ptr damage;  // It matters only if it may have hidden the attribute.
  for_each_attribute(object, name, [&](const Block& message, auto /*order*/) {
    try {
      if (AttributeMessage candidate(message); !found && candidate.name() == name) {
        found = std::move(candidate);
      }
    } catch (const Error&) {
      damage = std::current_exception();
    }
  });
  if (found) return found->parse(object.file());
  if (damage) std::rethrow_exception(damage);
  return std::nullopt;
}

}  // namespace slab
