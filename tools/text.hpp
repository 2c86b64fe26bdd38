// Text for people.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace h5slab::tools {

// In quotes, with control characters and broken UTF-8 escaped.
std::string quote(std::string_view text);

// The same without the quotes, for a message that may hold a user's text.
std::string printable(std::string_view text);

// As "3 x 4", or "scalar".
std::string shape_text(std::span<const std::uint64_t> shape);

// As "512 B" or "1.50 MiB".
std::string size_text(std::uint64_t nbytes);

}  // namespace h5slab::tools
