#include "values/device_loan.hpp"

#include "device/device.hpp"

namespace slab {
namespace {

struct Loan {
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

std::shared_ptr<const Column> lend(std::shared_ptr<const Column> column) {
  if (column == nullptr || !column->on_device || std::get_deleter<Loan>(column) != nullptr) {
    return column;
  }
  const Column* const lent = column.get();
  return {lent, Loan{new std::shared_ptr(std::move(column))}};
}

void end_loan(std::shared_ptr<const Column> column) {
  Loan* const loan = std::get_deleter<Loan>(column);
  if (loan != nullptr && column.use_count() == 1) loan->may_be_in_use = false;
  column.reset();
}

}  // namespace slab
