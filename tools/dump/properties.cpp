#include "tools/dump/properties.hpp"

#include <algorithm>
#include <array>

#include "tools/common/output_type.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/render/ddl.hpp"

namespace h5slab::tools {
namespace {

// Old files store even a regular hyperslab as a list of blocks. This gives its start, stride, count
// and block for each axis, or nothing if it is irregular.
Extents as_regular(const h5slab_selection& selection) {
  const std::span numbers(selection.numbers, selection.number_count);
  if (selection.kind == H5SLAB_SELECTION_REGULAR) return {numbers.begin(), numbers.end()};
  if (numbers.empty()) return {};
  const std::size_t rank = selection.rank;
  Extents regular;
  std::uint64_t total = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::uint64_t block = numbers[rank + axis] - numbers[axis] + 1;
    Extents starts;
    for (std::size_t at = axis; at < numbers.size(); at += 2 * rank) {
      if (numbers[at + rank] - numbers[at] + 1 != block) return {};
      starts.push_back(numbers[at]);
    }
    std::ranges::sort(starts);
    starts.erase(std::ranges::unique(starts).begin(), starts.end());
    const std::uint64_t stride = starts.size() > 1 ? starts[1] - starts[0] : 1;
    if (std::ranges::adjacent_find(starts, [&](auto a, auto b) { return b - a != stride; }) !=
        starts.end()) {
      return {};
    }
    regular.insert(regular.end(), {starts[0], stride, starts.size(), block});
    total *= starts.size();
  }
  return total * 2 * rank == numbers.size() ? regular : Extents();
}

void write_selection(const h5slab_selection& selection, DdlWriter& ddl) {
  if (selection.kind == H5SLAB_SELECTION_ALL) return ddl.line("SELECTION ALL");
  if (selection.kind == H5SLAB_SELECTION_NONE) return ddl.line("SELECTION NONE");
  const Extents regular =
      selection.kind == H5SLAB_SELECTION_POINTS ? Extents() : as_regular(selection);
  ddl.line("SELECTION {}REGULAR_HYPERSLAB {{ ", regular.empty() ? "IR" : "");
  if (regular.empty()) {
    std::string text;
    for (const std::string& item : selection_items(selection)) {
      text += (text.empty() ? "" : ", ") + item;
    }
    ddl.line("   {}", text);
  }
  constexpr std::array kParts{"START", "STRIDE", "COUNT", "BLOCK"};
  for (std::size_t part = 0; part < kParts.size() && !regular.empty(); ++part) {
    std::string text;
    for (std::size_t at = part; at < regular.size(); at += kParts.size()) {
      text += text.empty() ? "" : ",";
      text += regular[at] == H5SLAB_UNLIMITED ? "H5S_UNLIMITED" : std::to_string(regular[at]);
    }
    ddl.line("   {} ({})", kParts[part], text);
  }
  ddl.line("}}");
}

void write_mappings(const Dataset& dataset, DdlWriter& ddl) {
  std::size_t number = 0;
  for (const h5slab_mapping_info& mapping : dataset.mappings()) {
    ddl.line("MAPPING {} {{ ", number++);
    ddl.deeper(1, [&] {
      ddl.block("VIRTUAL", [&] { write_selection(mapping.in_virtual, ddl); });
      ddl.block("SOURCE", [&] {
        ddl.line("FILE \"{}\"", plain_name(mapping.file));
        ddl.line("DATASET \"{}\"", plain_name(mapping.dataset));
        write_selection(mapping.in_source, ddl);
      });
    });
    ddl.line("}}");
  }
}

void write_layout(const Dataset& dataset, DdlWriter& ddl) {
  const Footprint storage(dataset);
  const h5slab_layout layout = storage.info.layout;
  if (layout == H5SLAB_LAYOUT_VIRTUAL) return write_mappings(dataset, ddl);
  if (layout == H5SLAB_LAYOUT_CHUNKED) {
    ddl.line("CHUNKED ( {} )", joined(storage.chunk_shape, ", "));
  } else {
    ddl.line("{}", layout == H5SLAB_LAYOUT_COMPACT ? "COMPACT" : "CONTIGUOUS");
  }
  if (storage.info.external_count > 0) {
    return ddl.block("EXTERNAL", [&] {
      for (std::size_t i = 0; i < storage.info.external_count; ++i) {
        const h5slab_external_info part = dataset.external(i);
        ddl.line("FILENAME {} SIZE {} OFFSET {}", plain_name(part.name), part.nbytes, part.offset);
      }
    });
  }
  ddl.line("SIZE {}", storage.stored_nbytes);
  if (layout == H5SLAB_LAYOUT_CONTIGUOUS) {
    ddl.line("OFFSET {}", storage.offset ? std::to_string(*storage.offset) : "HADDR_UNDEF");
  }
  if (storage.info.filter_count == 0) return;
  const double nbytes = static_cast<double>(dataset.space().selected_count()) *
                        static_cast<double>(libhdf5_nbytes(dataset.type()));
  ddl.out.print(" ({:.3f}:1 COMPRESSION)", storage.stored_nbytes > 0
                                               ? nbytes / static_cast<double>(storage.stored_nbytes)
                                               : 0.0);
}

void write_szip(std::uint32_t options, std::uint32_t pixels, DdlWriter& ddl) {
  const auto first_set = [&](const char* name, std::uint32_t bit, const char* text,
                             std::uint32_t other_bit, const char* other) {
    if ((options & (bit | other_bit)) != 0) {
      ddl.line("{} {}", name, (options & bit) != 0 ? text : other);
    }
  };
  ddl.line("PIXELS_PER_BLOCK {}", pixels);
  first_set("MODE", 2, "HARDWARE", 1, "K13");
  first_set("CODING", 4, "ENTROPY", 32, "NEAREST NEIGHBOUR");
  first_set("BYTE_ORDER", 8, "LSB", 16, "MSB");
  first_set("HEADER", 128, "RAW", 0, "");
}

void write_filter(const h5slab_filter_info& filter, DdlWriter& ddl) {
  const auto parameter = [&](std::size_t i) {
    return i < filter.parameter_count ? filter.parameters[i] : 0;
  };
  switch (filter.id) {
    case 1: return ddl.line("COMPRESSION DEFLATE {{ LEVEL {} }}", parameter(0));
    case 2: return ddl.line("PREPROCESSING SHUFFLE");
    case 3: return ddl.line("CHECKSUM FLETCHER32");
    case 4:
      return ddl.block("COMPRESSION SZIP", [&] { write_szip(parameter(0), parameter(1), ddl); });
    case 5: return ddl.line("COMPRESSION NBIT");
    case 6: return ddl.line("COMPRESSION SCALEOFFSET {{ MIN BITS {} }}", parameter(0));
    default:
      ddl.block("USER_DEFINED_FILTER", [&] {
        ddl.line("FILTER_ID {}", filter.id);
        if (*filter.name != '\0') ddl.line("COMMENT {}", plain_name(filter.name));
        if (filter.parameter_count == 0) return;
        ddl.line("PARAMS {{ ");
        for (std::size_t i = 0; i < filter.parameter_count; ++i) {
          ddl.out.print("{} ", static_cast<std::int32_t>(parameter(i)));
        }
        ddl.out.write("}");
      });
  }
}

}  // namespace

void write_properties(const Dataset& dataset, const ElementStyle& style, Catalog& catalog,
                      DdlWriter& ddl) {
  constexpr std::array kFillTimes{"IFSET", "ALLOC", "NEVER"};
  constexpr std::array kAllocationTimes{"DEFAULT", "EARLY", "LATE", "INCR"};
  const h5slab_dataset_info info = dataset.info();
  const bool is_virtual = info.layout == H5SLAB_LAYOUT_VIRTUAL;
  ddl.block("STORAGE_LAYOUT", [&] { write_layout(dataset, ddl); });
  if (!is_virtual) {
    ddl.block("FILTERS", [&] {
      if (info.filter_count == 0) ddl.line("NONE");
      for (std::size_t i = 0; i < info.filter_count; ++i) write_filter(dataset.filter(i), ddl);
    });
  }
  ddl.block("FILLVALUE", [&] {
    ddl.line("FILL_TIME H5D_FILL_TIME_{}", kFillTimes.at(info.fill_time));
    if (info.has_fill_value == 0) {
      return ddl.line("VALUE  H5D_FILL_VALUE_{}",
                      info.fill_is_undefined != 0 ? "UNDEFINED" : "DEFAULT");
    }
    const Object owner = dataset.object();
    std::string text;
    ElementText(style, catalog, owner)
        .append(read_column(dataset.fill_value(), OutputFormat::hdf5_tools), 0, ddl.level, text);
    ddl.line("VALUE  {}", text);
  });
  if (is_virtual) return;
  ddl.block("ALLOCATION_TIME",
            [&] { ddl.line("H5D_ALLOC_TIME_{}", kAllocationTimes.at(info.allocation_time)); });
}

void write_superblock(const File& file, DdlWriter& ddl) {
  const h5slab_file_info info = file.info();
  ddl.block("SUPER_BLOCK", [&] {
    ddl.line("SUPERBLOCK_VERSION {}", info.superblock_version);
    // The format has only ever had one version of these.
    for (const char* part : {"FREELIST", "SYMBOLTABLE", "OBJECTHEADER"}) {
      ddl.line("{}_VERSION 0", part);
    }
    ddl.line("OFFSET_SIZE {}", info.address_nbytes);
    ddl.line("LENGTH_SIZE {}", info.length_nbytes);
    ddl.line("BTREE_RANK {}", info.group_node_k);
    ddl.line("BTREE_LEAF {}", info.group_leaf_k);
    ddl.line("ISTORE_K {}", info.chunk_node_k);
    ddl.line("FILE_SPACE_STRATEGY {}", strategy_name(info.space_strategy));
    ddl.line("FREE_SPACE_PERSIST {}", info.keeps_free_space != 0 ? "TRUE" : "FALSE");
    ddl.line("FREE_SPACE_SECTION_THRESHOLD {}", info.least_free_nbytes);
    ddl.line("FILE_SPACE_PAGE_SIZE {}", info.page_nbytes);
    ddl.block("USER_BLOCK", [&] { ddl.line("USERBLOCK_SIZE {}", info.user_block_nbytes); });
  });
}

}  // namespace h5slab::tools
