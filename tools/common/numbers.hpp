// Numbers as people type them. Each parser throws an Error that quotes the text.
#pragma once

#include <cstdint>
#include <h5slab.hpp>
#include <string_view>

namespace h5slab::tools {

// "12", "-3", "1_000" or "2.5e6", exactly. It saturates far beyond any extent.
std::int64_t parse_integer(std::string_view text);

// The same, where less than `least` makes no sense.
std::uint64_t parse_count(std::string_view text, std::uint64_t least = 0);

// Counts with any of `separators` between them: "2,3" or "20x10".
Extents parse_counts(std::string_view text, std::string_view separators, std::uint64_t least = 0);

// Bytes: "1e6", "64M", "64 MiB" or "1.5G". As for dd, "64MB" is decimal.
std::uint64_t parse_size(std::string_view text);

// Finite.
double parse_real(std::string_view text);

}  // namespace h5slab::tools
