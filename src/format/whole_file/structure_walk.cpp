#include "format/whole_file/structure_walk.hpp"

#include <utility>

#include "format/btree_v2.hpp"
#include "format/checksum.hpp"
#include "format/file_settings.hpp"
#include "format/fractal_heap.hpp"
#include "format/free_space.hpp"
#include "format/group/symbol_table.hpp"
#include "format/index/chunk_index.hpp"
#include "format/shared_message.hpp"

namespace slab {
namespace {

class StructureWalk {
 public:
  StructureWalk(const Container& file, StructureVisitor visit)
      : file_(file), settings_(file), visit_(visit) {}

  void walk_object(const ObjectHeader& object) const {
    walk_header(object, StructureKind::header);
    if (const auto table = object.find(MessageType::symbol_table)) {
      SymbolTable(file_, *table)
          .for_each_run(settings_.node_sizes, as(StructureKind::link_index),
                        as(StructureKind::link_heap));
    }
    if (const auto info = object.find(MessageType::link_info)) {
      walk_dense(*info, 8, BtreeV2::Type::link_names, BtreeV2::Type::link_order,
                 as(StructureKind::link_index), as(StructureKind::link_heap));
    }
    if (const auto info = object.find(MessageType::attribute_info)) {
      walk_dense(*info, 2, BtreeV2::Type::attribute_names, BtreeV2::Type::attribute_order,
                 as(StructureKind::attribute_index), as(StructureKind::attribute_heap));
    }
    if (object.kind() == ObjectKind::dataset) walk_dataset(object);
  }

  void walk_file() const {
    as(StructureKind::superblock)(0, file_.superblock().nbytes);
    if (file_.superblock().extension == kNoAddress) return;
    const ObjectHeader extension(file_, file_.superblock().extension);
    walk_header(extension, StructureKind::superblock_extension);
    if (const auto message = extension.find(MessageType::shared_message_table)) {
      const SharedMessageTable table(file_, *message);
      as(StructureKind::shared_message_table)(table.block.address, table.block.bytes.size());
      for (const SharedMessageTable::Index& index : table.indexes) walk_shared(index);
    }
    for (const Address address : settings_.free_space_managers) {
      const FreeSpaceManager manager(file_, address);
      manager.for_each_run(as(StructureKind::free_space_index));
      manager.for_each_section(as(StructureKind::free_space));
    }
  }

 private:
  struct Runs {
    const StructureWalk& walk;
    StructureKind kind;

    void operator()(Address address, std::uint64_t nbytes) const {
      walk.file_.check_range(address, nbytes, "the space of a structure");
      walk.visit_({kind, address, nbytes});
    }
  };

  [[nodiscard]] Runs as(StructureKind kind) const { return {*this, kind}; }

  void walk_header(const ObjectHeader& header, StructureKind kind) const {
    std::uint64_t unused_nbytes = header.unused_nbytes();
    header.for_each_run([&](Address address, std::uint64_t nbytes) {
      visit_({kind, address, nbytes, std::exchange(unused_nbytes, 0)});
    });
  }

  // Format specification IV.A.2.c, "The Link Info Message".
  // Format specification IV.A.2.v, "The Attribute Info Message".
  // The two differ only in the width of their counter.
  void walk_dense(const Block& info, std::size_t counter_nbytes, BtreeV2::Type by_name,
                  BtreeV2::Type by_order, RunVisitor in_index, RunVisitor in_heap) const {
    Cursor cursor(info);
    cursor.expect_version(0, 0);
    const unsigned flags = cursor.u8();
    if ((flags & 1U) != 0) cursor.skip(counter_nbytes);
    const Address heap = cursor.address();
    if (heap == kNoAddress) return;
    FractalHeap(file_, heap).for_each_run(in_heap);
    BtreeV2(file_, cursor.address(), by_name).for_each_run(in_index);
    const Address order = (flags & 2U) != 0 ? cursor.address() : kNoAddress;
    if (order != kNoAddress) BtreeV2(file_, order, by_order).for_each_run(in_index);
  }

  void walk_dataset(const ObjectHeader& object) const {
    const DatasetHeader dataset(object);
    if (dataset.layout.layout_class == LayoutClass::chunked) {
      open_chunk_index(file_, dataset)
          ->for_each_run(settings_.node_sizes, as(StructureKind::chunk_index));
    }
    if (const auto files = object.find(MessageType::external_files)) {
      LocalHeap(file_, Cursor(*files, 8).address()).for_each_run(as(StructureKind::dataset_heap));
    }
    if (dataset.layout.mappings.collection != kNoAddress) {
      const Block block =
          GlobalHeap(file_).object(dataset.layout.mappings, "virtual dataset mappings");
      verify_trailing_checksum(block);
      as(StructureKind::dataset_heap)(block.address, block.bytes.size());
    }
  }

  // Format specification III.I, "Shared Object Header Message Table".
  void walk_shared(const SharedMessageTable::Index& index) const {
    if (index.heap != kNoAddress) {
      FractalHeap(file_, index.heap).for_each_run(as(StructureKind::shared_message_heap));
    }
    if (index.address == kNoAddress) return;
    const Runs in_index = as(StructureKind::shared_message_index);
    if (!index.is_list) {
      return BtreeV2(file_, index.address, BtreeV2::Type::shared_messages).for_each_run(in_index);
    }
    const auto nbytes_for = [&](std::size_t count) {
      return 4 + count * (9 + std::max<std::size_t>(8, file_.widths().address)) + kChecksumNbytes;
    };
    const Block list = file_.checksummed_block(index.address, nbytes_for(index.message_count),
                                               "shared message list");
    Cursor(list).expect_signature("SMLI");
    in_index(index.address, nbytes_for(index.list_capacity));
  }

  const Container& file_;
  FileSettings settings_;
  StructureVisitor visit_;
};

}  // namespace

void for_each_structure(const ObjectHeader& object, StructureVisitor visit) {
  StructureWalk(object.file(), visit).walk_object(object);
}

void for_each_structure(const Container& file, StructureVisitor visit) {
  StructureWalk(file, visit).walk_file();
}

}  // namespace slab
