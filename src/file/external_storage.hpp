#pragma once

#include <memory>
#include <span>

#include "file/object.hpp"
#include "format/dataset/external_files_message.hpp"

namespace slab {

// Returns a dataset's raw data in other files as one run of bytes. A segment that its file is too
// short for ends in zeros. Fails as "forbidden" unless the options allow reading them all.
std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments);

}  // namespace slab
