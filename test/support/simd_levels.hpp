#pragma once

#include <functional>

namespace test {

// Runs `test` once for each instruction set that both the build and this processor have.
void for_each_simd_level(const std::function<void()>& test);

}  // namespace test
