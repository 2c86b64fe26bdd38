#include "tools/ls/details.hpp"

#include <array>
#include <ctime>

#include "tools/common/output_type.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/ls/type_listing.hpp"

namespace h5slab::tools {
namespace {

std::string local_time_text(std::time_t seconds) {
  std::tm parts{};
  std::array<char, 64> text{};
  if (::localtime_r(&seconds, &parts) != nullptr) {
    std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S %Z", &parts);
  }
  return text.data();
}

std::string usage_text(const Dataset& dataset, const Footprint& storage) {
  const h5slab_type_info type = dataset.type().info();
  if (type.type_class == H5SLAB_CLASS_VARIABLE_LIST) return "information not available";
  if (type.type_class == H5SLAB_CLASS_REFERENCE) return "reference information not available";
  const std::uint64_t nbytes = dataset.space().selected_count() * libhdf5_nbytes(dataset.type());
  std::string sizes =
      counted(nbytes, "logical byte") + ", " + counted(storage.stored_nbytes, "allocated byte");
  if (storage.stored_nbytes == 0) return sizes;
  return fmt::format(
      "{}, {:.2f}% utilization", sizes,
      static_cast<double>(nbytes) * 100 / static_cast<double>(storage.stored_nbytes));
}

}  // namespace

std::string ObjectDetails::summary(const Object& object) const {
  const h5slab_object_kind kind = object.info().kind;
  if (kind != H5SLAB_OBJECT_DATASET) return kind == H5SLAB_OBJECT_GROUP ? "Group" : "Type";
  const h5slab_space_info space = Dataset(object).space().info();
  if (space.rank == 0) return space.is_null != 0 ? "Dataset {NULL}" : "Dataset {SCALAR}";
  std::string text;
  for (int axis = 0; axis < space.rank; ++axis) {
    const std::uint64_t most = space.max_shape[axis];
    text += fmt::format("{}{}", axis > 0 ? ", " : "", space.shape[axis]);
    if (most != space.shape[axis] || options_.is_verbose) {
      text += most == H5SLAB_UNLIMITED ? "/Inf" : fmt::format("/{}", most);
    }
  }
  return "Dataset {" + text + "}";
}

std::size_t ObjectDetails::file_number(const h5slab_object_info& info) {
  return file_numbers_.try_emplace({info.file_id[0], info.file_id[1]}, file_numbers_.size() + 1)
      .first->second;
}

void ObjectDetails::write(const Object& object) {
  const h5slab_object_info info = object.info();
  if (options_.is_verbose) {
    for (const Entry& attribute : object.attributes()) {
      out_.attempt([&] { write_attribute(object, attribute.name); });
    }
    out_.print("\n    Location:  {}:{}\n    Links:     {}", file_number(info), info.address,
               info.link_count);
    if (info.modification_time > 0) {
      out_.print("\n    Modified:  {}", local_time_text(info.modification_time));
    }
    if (*info.comment != '\0') {
      out_.print("\n    Comment:   \"{}\"",
                 listed_name(info.comment, options_.style.escaping.keeps_utf8, true));
    }
    if (info.kind == H5SLAB_OBJECT_TYPE) write_type(object, object.type(), "");
  }
  if (info.kind != H5SLAB_OBJECT_DATASET || !(options_.is_verbose || options_.shows_data)) return;
  const Dataset dataset(object);
  if (options_.is_verbose) {
    write_storage(dataset);
    write_type(object, dataset.type(), "");
  }
  if (options_.shows_data) write_data(dataset);
}

void ObjectDetails::write_type(const Object& owner, const Type& type, const char* indent) {
  out_.print("\n    {}Type:      ", indent);
  if (const std::uint64_t address = type.info().committed_address) {
    out_.print("shared-{}:{}", file_number(owner.info()), address);
  }
  out_.write(type_listing(type, 15, options_.style.escaping.keeps_utf8));
}

void ObjectDetails::write_attribute(const Object& owner, const std::string& name) {
  const Attribute attribute = owner.attribute(name);
  const Space space = attribute.space();
  const char* word = space.info().is_null != 0 ? "null" : "scalar";
  out_.print("\n    Attribute: {} {}", this->name(name),
             space.rank() > 0 ? "{" + joined(space.shape(), ", ") + "}" : word);
  write_type(owner, attribute.type(), "    ");
  if (!options_.shows_data) return;
  out_.write("\n        Data:");
  DataWriter(out_, options_.style, catalog_, options_.input.read).write(owner, attribute, 5);
}

void ObjectDetails::write_storage(const Dataset& dataset) {
  const Footprint storage(dataset);
  if (!storage.chunk_shape.empty()) {
    out_.print("\n    Chunks:    {{{}}} {} bytes", joined(storage.chunk_shape, ", "),
               storage.chunk_nbytes / storage.element_nbytes * libhdf5_nbytes(dataset.type()));
  }
  if (storage.info.external_count > 0) write_external_files(dataset);
  if (const auto mappings = dataset.mappings(); !mappings.empty()) {
    out_.print("\n    Maps:      {{{}}} Source {{", mappings.size());
    for (const h5slab_mapping_info& mapping : mappings) {
      out_.print("\n{:22}{}   {}", "", name(mapping.file), name(mapping.dataset));
    }
    out_.print("\n{:15}}}", "");
  }
  out_.print("\n    Storage:   {}", usage_text(dataset, storage));
  for (std::size_t i = 0; i < storage.info.filter_count; ++i) {
    const h5slab_filter_info filter = dataset.filter(i);
    // New files leave out the names of libhdf5's own filters.
    std::string label = filter.id <= 6 ? filter_name(filter) : "method";
    if (*filter.name != '\0') label = plain_name(filter.name);
    out_.print(
        "\n    {:<10} {}-{} {} {{{}}}", fmt::format("Filter-{}:", i), label, filter.id,
        filter.is_optional != 0 ? "OPT" : "",
        joined(Extents(filter.parameters, filter.parameters + filter.parameter_count), ", "));
  }
}

void ObjectDetails::write_external_files(const Dataset& dataset) {
  const std::size_t count = dataset.info().external_count;
  std::string rows;
  std::size_t longest = 0;
  std::uint64_t position = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const h5slab_external_info part = dataset.external(i);
    longest = std::max(longest, name(part.name).size());
    rows += fmt::format("\n        #{:03} {:10} {:10} {:>10} {}", i, position, part.offset,
                        part.nbytes == H5SLAB_UNLIMITED ? "INF" : std::to_string(part.nbytes),
                        name(part.name));
    position += part.nbytes;
  }
  const std::string rule =
      "\n        ---- ---------- ---------- ---------- " + std::string(longest, '-');
  out_.print("\n    Extern:    {}\n          ID  DSet-Addr  File-Addr      Bytes File{}{}{}",
             counted(count, "external file"), rule, rows, rule);
}

void ObjectDetails::write_data(const Dataset& dataset) {
  const Space space = dataset.space();
  out_.write("\n    Data:");
  DataWriter(out_, options_.style, catalog_, options_.input.read).write(dataset, space, 3);
  if (space.selected_count() == 0 || dataset.type().info().type_class == H5SLAB_CLASS_REFERENCE) {
    out_.write("\n");
  }
}

}  // namespace h5slab::tools
