// Keeps a command from replacing what it reads.
#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Throws if both paths name one file.
void refuse_to_overwrite(const std::string& input, const std::string& output);

// Throws if `output` holds the object, or is a file that it or anything below it points to.
void refuse_to_overwrite(const Object& input, const std::string& output);

}  // namespace h5slab::tools
