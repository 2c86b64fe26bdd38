#include "values/device_release.hpp"

#include "device/gpus.hpp"

namespace slab {
namespace {

struct WaitingDeleter {
  // Where the wait fails, work may still use the memory, so that is never given back.
  void operator()(const Column* column) const noexcept {
    try {
      if (may_be_in_use) wait_for_device(column->on_device.value().device);
      delete owner;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): closing cannot fail.
    }
  }

  const std::shared_ptr<const Column>* owner;
  bool may_be_in_use = true;
};

}  // namespace

std::shared_ptr<const Column> with_wait_on_release(std::shared_ptr<const Column> column) {
  if (column == nullptr || !column->on_device ||
      std::get_deleter<WaitingDeleter>(column) != nullptr) {
    return column;
  }
  const Column* const address = column.get();
  return {address, WaitingDeleter{new std::shared_ptr(std::move(column))}};
}

void release_without_wait(std::shared_ptr<const Column> column) {
  auto* const deleter = std::get_deleter<WaitingDeleter>(column);
  if (deleter != nullptr && column.use_count() == 1) deleter->may_be_in_use = false;
  column.reset();
}

}  // namespace slab
