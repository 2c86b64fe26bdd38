#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "values/column.hpp"

// The structs of Arrow's C data and device interfaces, whose layout is fixed for good.
// NOLINTBEGIN(readability-identifier-naming)
struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowDeviceArray {
  ArrowArray array;
  std::int64_t device_id;
  std::int32_t device_type;
  void* sync_event;
  std::array<std::int64_t, 3> reserved;
};
// NOLINTEND(readability-identifier-naming)

namespace slab {

// The array shares the column. If this fails, neither struct is changed.
void export_arrow(const std::shared_ptr<const Column>& column, ArrowSchema& schema,
                  ArrowArray& array);
void export_arrow(const std::shared_ptr<const Column>& column, ArrowSchema& schema,
                  ArrowDeviceArray& array);

}  // namespace slab
