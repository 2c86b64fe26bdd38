#include "dropin/transfer_list.hpp"

namespace slab::hdf5 {

bool affects_result(const Api& api, Hid transfer_list, std::size_t element_nbytes) {
  if (transfer_list == kDefault) return false;
  AnyFunction callback = nullptr;
  void* context = nullptr;
  api.conversion_callback.checked(transfer_list, &callback, &context);
  TransferMode mode = TransferMode::independent;
  if (api.transfer_mode.exists()) api.transfer_mode.checked(transfer_list, &mode);
  const bool lacks_room = api.conversion_buffer.exists() &&
                          api.conversion_buffer(transfer_list, nullptr, nullptr) < element_nbytes;
  return callback != nullptr || mode != TransferMode::independent || lacks_room ||
         api.transform(transfer_list, nullptr, 0) > 0;
}

}  // namespace slab::hdf5
