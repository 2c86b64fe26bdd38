// Spells out elements of any type as text, in the same way from libhdf5's memory and from ours, so
// that the two can be compared. Fields are in the order of their names, and a reference is spelled
// as what it points to.
#pragma once

#include <optional>

#include "support/testing.hpp"

namespace test {

// `read` fills a buffer with `count` elements of `type`, and returns libhdf5's status. The result
// is none if that failed, or a reference leads to another file. `origin` is where references were
// read from.
std::optional<std::string> spell_theirs(hid_t origin, hid_t type, std::uint64_t count,
                                        const std::function<herr_t(void*)>& read);

std::string spell_ours(const h5slab::Object& origin, const h5slab::Values& values);

}  // namespace test
