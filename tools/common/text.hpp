// Text for people.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace h5slab::tools {

// In quotes, with control characters and broken UTF-8 escaped.
std::string quote(std::string_view text);

// The same without the quotes, for a message that may hold a user's text.
std::string printable(std::string_view text);

// As "3 x 4", or "scalar".
std::string shape_text(std::span<const std::uint64_t> shape);

// As "512 B" or "1.50 MiB".
std::string size_text(std::uint64_t nbytes);

// As "1 chunk" or "2 chunks".
std::string counted(std::uint64_t count, std::string_view noun);

std::string joined(std::span<const std::uint64_t> numbers, std::string_view separator);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Trimmed, and without the [] or () around it.
std::string_view without_brackets(std::string_view text);

// At any of the separators. The parts are trimmed, and there is at least one.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// Undoes what word processors and web pages make of a minus, three dots, an x and a space.
std::string with_plain_characters(std::string_view text);

}  // namespace h5slab::tools
