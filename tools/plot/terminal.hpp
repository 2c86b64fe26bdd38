// Draws pictures as lines of characters.
#pragma once

#include <string>
#include <vector>

#include "tools/plot/picture.hpp"

namespace h5slab::tools {

// Draws with Braille patterns, which have 2 x 4 pixels in each character.
std::vector<std::string> as_dots(const Picture& picture);

// In colour, each character is a half block with 1 x 2 pixels. Otherwise each is one pixel, as a
// shade of ASCII.
std::vector<std::string> as_shades(const Picture& picture, bool in_colour);

}  // namespace h5slab::tools
