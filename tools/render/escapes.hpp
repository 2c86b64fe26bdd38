// Text from a file, escaped as the HDF5 tools escape it. Unlike theirs, it never holds a control
// character other than a tab or a newline.
#pragma once

#include <string>
#include <string_view>

namespace h5slab::tools {

struct Escaping {
  bool is_c_like = false;   // \n, \t, \" and \\. Otherwise those stand for themselves.
  bool keeps_utf8 = false;  // Otherwise each byte beyond ASCII is written in octal.
};

// The inside of a string among the data.
void append_string(std::string_view text, Escaping escaping, std::string& out);

// The same for `h5ls -S`, where a string holds no space.
void append_percent_encoded(std::string_view text, bool keeps_utf8, std::string& out);

// The name of an enum's value among the data.
void append_enum_name(std::string_view name, bool keeps_utf8, std::string& out);

// As h5ls prints a name: like a C string, with spaces escaped too unless it stands in quotes.
std::string listed_name(std::string_view name, bool keeps_utf8, bool is_quoted = false);

// As h5dump prints a name: as it is, but for control characters.
std::string plain_name(std::string_view name);

}  // namespace h5slab::tools
