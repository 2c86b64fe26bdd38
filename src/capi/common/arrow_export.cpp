#include "capi/common/arrow_export.hpp"

#include <algorithm>

#include "values/padded_text.hpp"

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
  Column padded;
  std::vector<const void*> buffers;
};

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
    case TypeClass::variable_string: return column.is_all_utf8() ? "U" : "Z";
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
  const ColumnBuffers buffers = column->buffers();
  parts->buffers.push_back(buffers.validity.data());
  if (!buffers.offsets.empty()) parts->buffers.push_back(buffers.offsets.data());
  if (column->type->type_class == TypeClass::string && column->count > 0 &&
      column->type->padding != StringPadding::null_padded) {
    // Binary of a fixed size has no terminator or padding, so both would pass for text.
    parts->padded = padded_with_nuls(*column);
    parts->buffers.push_back(parts->padded.buffers().data.data());
  } else if (column->children.empty() && column->type->type_class != TypeClass::compound) {
    parts->buffers.push_back(buffers.data.data());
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

void export_arrow(const std::shared_ptr<const Column>& column, ArrowSchema& schema,
                  ArrowDeviceArray& array) {
  constexpr std::int32_t kCpu = 1;
  constexpr std::int32_t kCuda = 2;
  ArrowDeviceArray result{};  // Without an event: the data is complete.
  export_arrow(column, schema, result.array);
  result.device_type = column->on_device ? kCuda : kCpu;
  result.device_id = column->on_device ? column->on_device->device : -1;
  array = result;
}

}  // namespace slab
