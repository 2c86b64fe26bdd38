#include "file/other_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

namespace slab {
namespace {

namespace fs = std::filesystem;

std::string setting_of(const char* variable) {
  const char* setting = std::getenv(variable);
  return setting != nullptr ? setting : "";
}

fs::path expand_origin(const File& from, const std::string& prefix) {
  constexpr std::string_view kOrigin = "${ORIGIN}";
  if (!prefix.starts_with(kOrigin)) return prefix;
  return from.absolute_path().parent_path().string() + "/" + prefix.substr(kOrigin.size());
}

fs::path without_links(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
  // After a folder that is missing, that only drops each "..", which may lead back to a link.
  if (!error) resolved = fs::weakly_canonical(resolved, error);
  if (error) fail(Cause::io, "cannot look for {}: {}", quote(path.string()), error.message());
  return resolved;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Whether a hidden file or folder is on the way from `folder` to `path`.
bool is_hidden_from(const fs::path& folder, const fs::path& path) {
  return std::any_of(std::ranges::mismatch(folder, path).in2, path.end(),
                     [](const fs::path& name) { return name.native().starts_with('.'); });
}

// A file that is a symbolic link is at home in its target's folder too.
std::array<fs::path, 2> folders_of(const fs::path& file) {
  return {without_links(file.parent_path()), without_links(file).parent_path()};
}

// The folders on the way to `file` may be hidden ones.
void require_not_hidden(const fs::path& file, const fs::path& raw, const fs::path& resolved) {
  std::error_code ignored;
  for (const fs::path& path : {fs::absolute(raw, ignored).lexically_normal(), resolved}) {
    const auto hides_it = [&](const fs::path& folder) { return is_hidden_from(folder, path); };
    if (hides_it(file.lexically_normal().parent_path()) &&
        std::ranges::all_of(folders_of(file), hides_it)) {
      fail(Cause::forbidden, "the raw data is in {}, a hidden file or folder; {}",
           quote(path.string()), kHowToAllowOtherFiles);
    }
  }
}

}  // namespace

void require_may_follow(const File& from, std::string_view name) {
  if (from.options().other_files != OtherFiles::none) return;
  fail(Cause::forbidden, "it points to the file {}, and the option other_files allows none",
       quote(name));
}

std::shared_ptr<const File> open_linked_file(const File& from, const std::string& name,
                                             const char* prefix_variable) {
  if (from.joins_inputs()) return from.open_other(name);
  require_may_follow(from, name);
  std::vector<fs::path> candidates;
  fs::path rest = name;
  if (rest.is_absolute()) candidates.push_back(std::exchange(rest, rest.filename()));
  std::istringstream prefixes(setting_of(prefix_variable));
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    candidates.push_back(expand_origin(from, prefix) / rest);
  }
  candidates.push_back(from.absolute_path().parent_path() / rest);
  candidates.push_back(rest);
  candidates.push_back(without_links(from.absolute_path()).parent_path() / rest);

  for (const fs::path& candidate : candidates) {
    try {
      return from.open_other(candidate);
    } catch (const Error& error) {
      std::error_code ignored;
      const bool is_folder = error.cause() == Cause::not_hdf5 && is_directory(candidate, ignored);
      if (error.cause() != Cause::no_file && !is_folder) throw;
    }
  }
  fail(Cause::no_file, "there is no file {}; {} adds folders to look in", quote(name),
       prefix_variable);
}

fs::path libhdf5_raw_path(const File& from, const std::string& name) {
  return expand_origin(from, setting_of("HDF5_EXTFILE_PREFIX")) / name;
}

fs::path find_raw_data(const File& from, const std::string& name) {
  const fs::path path = libhdf5_raw_path(from, name);
  std::error_code ignored;
  return fs::exists(path, ignored) ? path : from.absolute_path().parent_path() / name;
}

fs::path allowed_raw_path(const File& from, const fs::path& path, const fs::path* led_from) {
  require_may_follow(from, path.string());
  fs::path resolved = without_links(path);
  if (from.options().other_files == OtherFiles::any) return resolved;
  if (std::ranges::none_of(folders_of(from.absolute_path()),
                           [&](const fs::path& folder) { return is_inside(resolved, folder); })) {
    fail(Cause::forbidden, "the raw data is in {}, outside the file's folder; {}",
         quote(resolved.string()), kHowToAllowOtherFiles);
  }
  require_not_hidden(from.absolute_path(), path, resolved);
  if (led_from != nullptr) require_not_hidden(*led_from, path, resolved);
  return resolved;
}

}  // namespace slab
