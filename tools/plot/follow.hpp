// Repeats a drawing for each commit of a file that is being written.
#pragma once

#include <functional>
#include <h5slab.hpp>

namespace h5slab::tools {

// Calls `draw`, and again after each commit, but at most ten times a second. It goes on through the
// errors that a later commit may mend, such as a dataset that is still empty, and tells of each
// once. It ends only by a signal or by another error.
[[noreturn]] void follow_commits(const File& file, const std::function<void()>& draw);

}  // namespace h5slab::tools
