#include "file/other_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "io/http/remote_file.hpp"
#include "io/local_file.hpp"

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

bool allows_any(const File& from) {
  return from.options().other_files == OtherFiles::any;
}

void require_allows_any(const File& from, const std::string& name, std::string_view what_it_is) {
  if (allows_any(from)) return;
  fail(Cause::forbidden, "it points to {}, {}; {}", quote(without_secrets(name)), what_it_is,
       kHowToAllowOtherFiles);
}

void require_may_leave_memory(const File& from, const std::string& name) {
  if (!from.options().is_in_memory) return;
  require_allows_any(from, name, "and a file in memory reaches no other");
}

// Otherwise a stranger's file could make us call any server that this machine can reach.
void require_may_reach_url(const File& from, const std::string& url) {
  if (!from.is_remote()) return require_allows_any(from, url, "a URL");
  if (url_origin(url) != url_origin(from.url())) {
    require_allows_any(from, url, "on another host or in another bucket");
  }
}

// As on a disk, an absolute name that leads nowhere is looked for beside the file.
std::shared_ptr<const File> open_beside_url(const File& from, const fs::path& name) try {
  return from.open_other(url_beside(from.url(), name.is_absolute() ? name.filename() : name));
} catch (const Error& error) {
  if (error.cause() != Cause::no_file || !allows_any(from)) throw;
  return nullptr;
}

std::string allowed_raw_url(const File& from, const fs::path& name) {
  const auto is_hidden_or_above = [](const fs::path& part) {
    return part.native().starts_with('.');
  };
  if (std::ranges::any_of(name.lexically_normal(), is_hidden_or_above)) {
    require_allows_any(from, name, "raw data that is hidden or outside the file's folder");
  }
  return url_beside(from.url(), name);
}

fs::path allowed_raw_path(const File& from, const fs::path& path, const fs::path* led_from) {
  fs::path resolved = without_links(path);
  if (allows_any(from)) return resolved;
  if (std::ranges::none_of(folders_of(from.absolute_path()),
                           [&](const fs::path& folder) { return is_inside(resolved, folder); })) {
    fail(Cause::forbidden, "the raw data is in {}, outside the file's folder; {}",
         quote(resolved.string()), kHowToAllowOtherFiles);
  }
  require_not_hidden(from.absolute_path(), path, resolved);
  if (led_from != nullptr) require_not_hidden(*led_from, path, resolved);
  return resolved;
}

}  // namespace

void require_may_follow(const File& from, std::string_view name) {
  if (from.options().other_files != OtherFiles::none) return;
  fail(Cause::forbidden, "it points to the file {}, and the option other_files allows none",
       quote(without_secrets(name)));
}

std::shared_ptr<const File> open_linked_file(const File& from, const std::string& name,
                                             const char* prefix_variable) {
  if (from.joins_inputs()) return from.open_input(name);
  require_may_follow(from, name);
  require_may_leave_memory(from, name);
  if (is_url(name)) {
    require_may_reach_url(from, name);
    return from.open_other(name);
  }
  if (from.is_remote()) {
    if (auto beside = open_beside_url(from, name)) return beside;
  }
  std::vector<fs::path> candidates;
  fs::path rest = name;
  if (rest.is_absolute()) candidates.push_back(std::exchange(rest, rest.filename()));
  std::istringstream prefixes(setting_of(prefix_variable));
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    candidates.push_back(expand_origin(from, prefix) / rest);
  }
  const bool has_folder = !from.is_remote() && !from.options().is_in_memory;
  if (has_folder) candidates.push_back(from.absolute_path().parent_path() / rest);
  candidates.push_back(rest);
  if (has_folder) candidates.push_back(without_links(from.absolute_path()).parent_path() / rest);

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

fs::path find_raw_data(const File& from, const std::string& name) {
  const fs::path path = expand_origin(from, setting_of("HDF5_EXTFILE_PREFIX")) / name;
  std::error_code ignored;
  return fs::exists(path, ignored) ? path : from.absolute_path().parent_path() / name;
}

std::string allowed_raw_place(const File& from, const std::string& name, const fs::path* led_from) {
  require_may_follow(from, name);
  require_may_leave_memory(from, name);
  if (is_url(name)) {
    require_allows_any(from, name, "raw data at a URL");
    return name;
  }
  if (from.is_remote() && fs::path(name).is_relative()) return allowed_raw_url(from, name);
  if (from.is_remote()) require_allows_any(from, name, "a local file");
  return allowed_raw_path(from, find_raw_data(from, name), led_from);
}

std::unique_ptr<ByteSource> open_raw_data(const FileOptions& options, const std::string& place) {
  return is_url(place) ? open_remote_file(place, options.storage) : open_local_file(place);
}

}  // namespace slab
