#include "dropin/plugin_decoders.hpp"

#include "codec/known_filters.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace slab::hdf5 {
namespace {

// No public function tells, so this returns null for a libhdf5 whose private one we do not know.
AnyFunction decoder_in_force(const Api& api, int id) {
  const FilterClass* found = nullptr;
  if (api.version < Version{1, 14, 5}) {
    if (api.old_filter_class.exists()) found = api.old_filter_class(id);
  } else if (api.version < kFirstUnseenVersion && api.filter_class.exists()) {
    api.filter_class(true, id, &found);
  }
  return found != nullptr ? found->filter : nullptr;
}

// It does not matter who registered it: h5py and hdf5plugin register their plugins themselves.
bool belongs_to_plugin(AnyFunction decoder, int id) {
  Dl_info place{};
  if (decoder == nullptr || ::dladdr(reinterpret_cast<void*>(decoder), &place) == 0) return false;
  void* library = ::dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const FilterClass* offered = nullptr;
  if (library != nullptr) {
    const auto find = [library](const char* name) {
      return reinterpret_cast<AnyFunction>(::dlsym(library, name));
    };
    constexpr int kFilterPlugin = 0;
    const Function<int()> kind(find, "H5PLget_plugin_type", false);
    const Function<const FilterClass*()> offer(find, "H5PLget_plugin_info", false);
    if (kind.exists() && offer.exists() && kind() == kFilterPlugin) offered = offer();
    ::dlclose(library);
  }
  ::dlerror();  // Or the program would take an error for its own.
  return offered != nullptr && offered->id == id && offered->filter == decoder;
}

// These versions refuse a sound chunk of scale-offset, if its numbers need all of their bits.
bool is_disputed(const Api& api, const Filter& filter) {
  return filter.id == kScaleOffsetId && api.version >= Version{1, 14, 4} &&
         api.version < Version{2};
}

}  // namespace

std::optional<PluginDecoders> PluginDecoders::find(const Api& api,
                                                   std::span<const Filter> filters) {
  PluginDecoders decoders;
  for (const Filter& filter : filters) {
    if (api.has_filter(filter.id) <= 0 || is_disputed(api, filter)) return std::nullopt;
    if (filter.id < kFirstPluginId) continue;
    const AnyFunction function = decoder_in_force(api, filter.id);
    if (!belongs_to_plugin(function, filter.id)) return std::nullopt;
    decoders.decoders_.push_back({filter.id, function});
  }
  return decoders;
}

bool PluginDecoders::are_in_force(const Api& api) const {
  return std::ranges::all_of(decoders_, [&](const Decoder& decoder) {
    return decoder_in_force(api, decoder.id) == decoder.function;
  });
}

}  // namespace slab::hdf5
