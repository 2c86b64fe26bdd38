#include "capi/arrow_export.hpp"

#include <algorithm>
#include <array>

namespace slab {
namespace {

// What an exported struct points to. A consumer may move a child out, which clears its `release`.
template <class Node>
struct Exported {
  explicit Exported(std::size_t child_count) : children(child_count) {
    for (Node& child : children) child_pointers.push_back(&child);
  }
  Exported(const Exported&) = delete;
  Exported& operator=(const Exported&) = delete;
  ~Exported() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  // `node` comes to own `self`.
  static void attach(std::unique_ptr<Exported> self, Node& node) {
    node.n_children = std::ssize(self->children);
    node.children = self->child_pointers.data();
    node.private_data = self.release();
    node.release = [](Node* released) {
      delete static_cast<Exported*>(released->private_data);
      released->release = nullptr;
    };
  }

  std::vector<Node> children;
  std::vector<Node*> child_pointers;
  std::string format;  // For a schema.
  std::string name;
  std::shared_ptr<const Column> column;  // For an array.
  std::vector<const void*> buffers;
};

bool is_utf8(Bytes text) {
  for (std::size_t i = 0; i < text.size();) {
    const int length = std::countl_one(text[i]);
    std::uint32_t code = text[i++] & (0x7fU >> length);
    if (length == 0) continue;
    if (length == 1 || length > 4 || text.size() - i < length - 1U) return false;
    for (int k = 1; k < length; ++k) {
      if (text[i] >> 6 != 2) return false;
      code = code << 6 | (text[i++] & 0x3fU);
    }
    constexpr std::array<std::uint32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
    if (code < kLeast[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
  }
  return true;
}

bool are_all_utf8(const Column& strings) {
  const std::span<const Index> offsets = strings.offset_span();
  for (Index i = 0; i < strings.count; ++i) {
    if (!is_utf8(strings.data.bytes().subspan(offsets[i], offsets[i + 1] - offsets[i]))) {
      return false;
    }
  }
  return true;
}

std::string leaf_format(const Datatype& type) {
  if (type.type_class == TypeClass::enumeration) return leaf_format(*type.base);
  NumberFormat number = type.number;
  if (number.kind == NumberFormat::Kind::bitfield) {
    number.kind = NumberFormat::Kind::unsigned_integer;
  }
  if (number == kFloat16) return "e";
  const Scalar scalar = scalar_of(number);
  if (scalar == Scalar::other || number.order != ByteOrder::little) {
    return fmt::format("w:{}", type.size);
  }
  return {"cCsSiIlLfg"[static_cast<int>(scalar)]};
}

std::string format_of(const Column& column) {
  switch (column.type->type_class) {
    case TypeClass::variable_string: return are_all_utf8(column) ? "U" : "Z";
    case TypeClass::variable_list: return "+L";
    case TypeClass::compound: return "+s";
    case TypeClass::array: return fmt::format("+w:{}", element_count(column.type->array_shape));
    default: return leaf_format(*column.type);
  }
}

ArrowSchema schema_of(const Column& column, const std::string& name) {
  constexpr std::int64_t kNullable = 2;
  auto parts = std::make_unique<Exported<ArrowSchema>>(column.children.size());
  parts->format = format_of(column);
  parts->name = is_utf8(as_bytes(name)) ? name : quote(name);
  for (std::size_t i = 0; i < column.children.size(); ++i) {
    const std::vector<Datatype::Field>& fields = column.type->fields;
    parts->children[i] = schema_of(column.children[i], fields.empty() ? "item" : fields[i].name);
  }
  ArrowSchema schema{};
  schema.format = parts->format.c_str();
  schema.name = parts->name.c_str();
  schema.flags = kNullable;
  Exported<ArrowSchema>::attach(std::move(parts), schema);
  return schema;
}

ArrowArray array_of(const std::shared_ptr<const Column>& column) {
  auto parts = std::make_unique<Exported<ArrowArray>>(column->children.size());
  parts->column = column;
  parts->buffers.push_back(column->validity.data());
  if (column->offsets.size() > 0) parts->buffers.push_back(column->offsets.data());
  if (column->children.empty() && column->type->type_class != TypeClass::compound) {
    parts->buffers.push_back(column->data.data());
  }
  for (std::size_t i = 0; i < column->children.size(); ++i) {
    parts->children[i] = array_of({column, &column->children[i]});
  }
  ArrowArray array{};
  array.length = column->count;
  array.null_count = column->null_count;
  array.n_buffers = std::ssize(parts->buffers);
  array.buffers = parts->buffers.data();
  Exported<ArrowArray>::attach(std::move(parts), array);
  return array;
}

}  // namespace

void export_arrow(const std::shared_ptr<const Column>& column, ArrowSchema& schema,
                  ArrowArray& array) {
  Exported<ArrowSchema> guard(1);  // Releases the schema if the array cannot be made.
  guard.children[0] = schema_of(*column, "");
  array = array_of(column);
  schema = std::exchange(guard.children[0], {});
}

}  // namespace slab
