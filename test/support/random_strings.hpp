#pragma once

#include "support/testing.hpp"
#include "support/zoo.hpp"

namespace test {

// Holds `count` strings that are shorter than `bound`. About one in 20 is null.
struct RandomStrings {
  RandomStrings(std::uint64_t count, std::uint64_t bound) : texts(count) {
    Random random(1);
    for (std::string& text : texts) {
      if (random.one_in(20)) {
        pointers.push_back(nullptr);
        continue;
      }
      text.assign(random.skewed(bound) - 1, static_cast<char>('a' + random.below(26)));
      pointers.push_back(text.c_str());
    }
  }

  [[nodiscard]] Sample sample(const Extents& shape, const Extents& chunks) const {
    return Sample([&](hid_t file) {
      peer::write_all(peer::create_dataset(
                          file, "x", {.type = string_type(), .shape = shape, .chunks = chunks}),
                      static_cast<const void*>(pointers.data()));
    });
  }

  std::vector<std::string> texts;  // A null string is empty here.
  std::vector<const char*> pointers;
};

}  // namespace test
