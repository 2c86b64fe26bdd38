#pragma once

#include "libhdf5/module.hpp"

namespace slab {

// Opens or creates the file in libhdf5, as the options say, and returns the editor of its
// structure.
std::unique_ptr<Editor> make_file_editor(std::shared_ptr<FileSink> file,
                                         const EditorOptions& options);

}  // namespace slab
