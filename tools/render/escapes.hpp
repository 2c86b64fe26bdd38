// Escapes text from a file as the HDF5 tools do. Unlike theirs, the result never holds a control
// character other than a tab or a newline.
#pragma once

#include <string>
#include <string_view>

namespace h5slab::tools {

struct Escaping {
  bool is_c_like = false;   // It escapes \n, \t, \" and \\, which otherwise stand for themselves.
  bool keeps_utf8 = false;  // Without it, each byte beyond ASCII is written in octal.
};

// Appends a string among the data, without its quotes.
void append_string(std::string_view text, Escaping escaping, std::string& out);

// Does the same for `h5ls -S`, where a string holds no space.
void append_percent_encoded(std::string_view text, bool keeps_utf8, std::string& out);

// Appends the name of an enum's value among the data.
void append_enum_name(std::string_view name, bool keeps_utf8, std::string& out);

// Returns a name as h5ls prints it: like a C string, with spaces escaped too unless it stands in
// quotes.
std::string listed_name(std::string_view name, bool keeps_utf8, bool is_quoted = false);

// Returns a name as h5dump prints it: unchanged, but for control characters.
std::string plain_name(std::string_view name);

}  // namespace h5slab::tools
