#include "support/simd_levels.hpp"

#include <hwy/targets.h>

#include "support/testing.hpp"

namespace test {

void for_each_simd_level(const std::function<void()>& test) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    INFO("SIMD level " << hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
}

}  // namespace test
