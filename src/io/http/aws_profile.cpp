#include "io/http/aws_profile.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <string_view>

#include "io/http/storage_options.hpp"

namespace slab {
namespace {

std::string_view trimmed(std::string_view text, std::string_view spare = " \t\r") {
  text.remove_prefix(std::min(text.find_first_not_of(spare), text.size()));
  return text.substr(0, text.find_last_not_of(spare) + 1);
}

// The config file puts the word "profile" before a name, and the other file does not.
bool names_profile(std::string_view heading, std::string_view name) {
  heading = trimmed(heading.substr(0, heading.find(']')), "[ \t");
  constexpr std::string_view kWord = "profile ";
  if (heading.starts_with(kWord)) heading = trimmed(heading.substr(kWord.size()), " \t\"'");
  return heading == name;
}

std::string aws_file(const char* variable, const char* usual_name) {
  std::string path = first_setting({variable});
  if (path.empty()) path = std::string("~/.aws/") + usual_name;
  return path.starts_with("~/") ? first_setting({"HOME"}) + path.substr(1) : path;
}

void read_settings(const std::string& path, const std::string& profile,
                   std::map<std::string, std::string>& settings) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::ifstream file(path);
  bool is_inside = false;
  for (std::string text; std::getline(file, text);) {
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    const std::string_view line = trimmed(text);
    if (line.starts_with('[')) is_inside = names_profile(line, profile);
    const std::size_t equals = line.find_first_of("=:");
    if (!is_inside || equals == std::string_view::npos || line.find_first_of("[#;") == 0) continue;
    std::string name(trimmed(line.substr(0, equals)));
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    settings[name] = trimmed(line.substr(equals + 1));
  }
}

}  // namespace

std::map<std::string, std::string> read_aws_profile(const std::string& name) {
  std::map<std::string, std::string> settings;
  read_settings(aws_file("AWS_CONFIG_FILE", "config"), name, settings);
  read_settings(aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name, settings);
  return settings;
}

}  // namespace slab
