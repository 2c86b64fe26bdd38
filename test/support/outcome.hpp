// What bears on a test's outcome, besides its assertions. catch2_main.cpp is the judge.
#pragma once

#include <functional>
#include <string>

namespace test {

// Says why the test, or a part of it, cannot run here. Unless it also fails, it counts as skipped.
// Use as `return skip(...)`.
void skip(const std::string& reason);

// Runs `child` in a forked process. Returns whether it returned true in time, with no assertion
// failed.
bool succeeds_in_child(const std::function<bool()>& child, unsigned seconds = 30);

}  // namespace test
