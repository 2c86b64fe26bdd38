#pragma once

#include "libhdf5/module.hpp"

namespace slab {

std::unique_ptr<Editor> make_file_editor(std::shared_ptr<FileSink> file,
                                         const EditorOptions& options);

}  // namespace slab
