#pragma once

#include <memory>
#include <string>

#include "io/byte_source.hpp"
#include "io/http/storage_options.hpp"

namespace slab {

// Opens the present version of a URL's object, with one request. Once the object has changed,
// whatever needs the server fails as "stale". Null options stand for the defaults.
std::unique_ptr<ByteSource> open_remote_file(const std::string& url,
                                             std::shared_ptr<const StorageOptions> options);

}  // namespace slab
