#include "values/padded_text.hpp"

#include "device/copy.hpp"
#include "types/conversion.hpp"
#include "values/device_values.hpp"

namespace slab {

Column padded_with_nuls(const Column& strings) {
  auto type = std::make_shared<Datatype>(*strings.type);
  type->padding = StringPadding::null_padded;
  Bytes text = strings.buffers().data;
  Buffer on_host;
  if (strings.on_device) {
    download(text, on_host.reset(text.size()), nullptr);
    text = on_host.bytes();
  }
  Column padded{.type = type, .count = strings.count, .data = Buffer(text.size())};
  Conversion(*strings.type, *type)
      .apply({text.data(), type->size}, {padded.data.data(), type->size}, strings.count);
  if (strings.on_device) move_to_device(padded, {strings.on_device->device, {}}, 1);
  return padded;
}

}  // namespace slab
