#include "tools/common/input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <numeric>

#include "tools/common/numbers.hpp"
#include "tools/common/paths.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> previous(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min(
          {previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// A suggestion is not worth a long wait, so a large file is searched in part.
std::vector<std::string> some_paths(const File& file) {
  std::vector<std::string> paths;
  const auto collect = [&](const Visit& visit) {
    if (visit.parent != nullptr) paths.push_back(visit.path);
    return paths.size() < 50000 ? H5SLAB_VISIT_CONTINUE : H5SLAB_VISIT_STOP;
  };
  file.object().visit(collect, {.path = "/", .on_failure = ignore_failure});
  return paths;
}

// "@FILE" keeps a token out of the list of processes.
void add_headers(const std::string& given, std::vector<std::string>& headers) {
  if (!given.starts_with('@')) return headers.push_back(given);
  std::ifstream lines(given.substr(1));
  for (std::string line; std::getline(lines, line);) {
    if (!trim(line).empty()) headers.emplace_back(trim(line));
  }
  if (!lines.eof()) throw UsageError(fmt::format("cannot read {}", quote(given.substr(1))));
}

// Returns the places where the file may end, from the last to the first.
std::vector<std::size_t> possible_ends(const std::string& argument, char separator) {
  std::vector<std::size_t> ends{argument.size()};
  std::size_t least = 0;
  if (is_url(argument)) {
    if (argument.find('?') != std::string::npos) return ends;  // A cut would show part of a secret.
    least = argument.find('/', argument.find("//") + 2);
  }
  for (std::size_t end = argument.rfind(separator); end != std::string::npos && end > least;
       end = argument.rfind(separator, end - 1)) {
    ends.push_back(end);
  }
  return ends;
}

FileAndPath open_cut_at(const InputOptions& options, const std::string& argument, std::size_t end) {
  const std::string start = argument.substr(0, end);
  return {options.open(start), without_secrets(start),
          end < argument.size() ? std::optional(argument.substr(end + 1)) : std::nullopt};
}

// S3 refuses a missing key to whoever may not list the bucket.
bool may_be_missing(const Error& error) {
  return error.status() == H5SLAB_ERROR_NO_FILE || error.status() == H5SLAB_ERROR_DENIED;
}

FileAndPath open_start_of_url(const InputOptions& options, const std::string& argument,
                              const std::vector<std::size_t>& ends) try {
  return open_cut_at(options, argument, ends[0]);
} catch (const Error& for_whole) {
  if (!may_be_missing(for_whole)) throw;
  for (const std::size_t end : std::span(ends).subspan(1)) {
    try {
      return open_cut_at(options, argument, end);
    } catch (const Error& error) {
      if (error.status() == H5SLAB_ERROR_CORRUPT || error.status() == H5SLAB_ERROR_TRUNCATED) throw;
      if (!may_be_missing(error)) break;  // It may be a folder's page.
    }
  }
  throw;
}

}  // namespace

void UrlOptions::declare(CommandLine& line) {
  line.option(
      "--http-header", "LINE", [this](const std::string& text) { add_headers(text, headers); },
      "For a URL's own host, as 'Authorization: Bearer abc'; or @FILE, which holds such lines");
  line.option(
      "--timeout", "SECONDS",
      [this](const std::string& text) {
        timeout = parse_real(text);
        if (timeout <= 0) throw UsageError("it must be positive");
      },
      "For how long a server may be silent. Default: 30");
  line.option("--endpoint-url", "URL", endpoint_url,
              "For s3://: the server. Default: AWS_ENDPOINT_URL, the profile's, or Amazon's");
  line.option("--profile", "NAME", profile, "For s3://: the profile in ~/.aws");
  line.flag("--anon", anon, "For s3://: send no keys");
  line.flag("--requester-pays", requester_pays, "For s3://: agree to pay for the requests");
}

File InputOptions::open(const std::string& path) const {
  std::vector<const char*> headers(urls.headers.size());
  std::ranges::transform(urls.headers, headers.begin(),
                         [](const std::string& line) { return line.c_str(); });
  auto storage = defaults<h5slab_storage_options>();
  storage.endpoint_url = urls.endpoint_url.empty() ? nullptr : urls.endpoint_url.c_str();
  storage.profile = urls.profile.empty() ? nullptr : urls.profile.c_str();
  storage.anon = urls.anon ? 1 : 0;
  storage.requester_pays = urls.requester_pays ? 1 : 0;
  storage.headers = headers.data();
  storage.header_count = headers.size();
  storage.timeout = urls.timeout;
  h5slab_file_options options = file;
  options.storage = &storage;
  return File(path, &options);
}

FileAndPath InputOptions::open_start_of(const std::string& argument, char separator) const {
  const std::vector<std::size_t> ends = possible_ends(argument, separator);
  if (is_url(argument)) return open_start_of_url(*this, argument, ends);
  for (const std::size_t end : ends) {
    std::error_code ignored;
    const auto status = std::filesystem::status(argument.substr(0, end), ignored);
    if (separator == '/' && std::filesystem::is_directory(status)) break;
    if (std::filesystem::exists(status)) return open_cut_at(*this, argument, end);
  }
  // There is no file. The error names the likeliest.
  return open_cut_at(*this, argument, separator == '/' ? ends[0] : argument.rfind(separator));
}

void InputOptions::declare(CommandLine& line) {
  line.option(
      "--threads", "N",
      [this](const std::string& text) {
        read.threads = static_cast<int>(std::min<std::uint64_t>(parse_count(text, 1), 1024));
      },
      "The most to use. Default: H5SLAB_THREADS, or all");
  line.choice("--other-files", {"default", "none", "any"}, file.other_files,
              "Which other files it may point to. By default, raw data must lie in its folder and "
              "not be hidden, and no other file's data goes into a copy or a merge");
  line.choice("--missing-sources", {"error", "fill"}, file.missing_sources,
              "Whether a virtual dataset's missing source is an error, or reads as the fill value");
  line.flag(
      "--ignore-locks", [this] { file.ignore_locks = 1; },
      "Read a file that libhdf5 has open for writing");
  urls.declare(line);
}

void declare_memory_option(CommandLine& line, std::size_t& nbytes) {
  nbytes = 256 << 20;
  line.option(
      "--memory", "SIZE",
      [&nbytes](const std::string& text) { nbytes = std::max<std::size_t>(parse_size(text), 2); },
      "The most for the elements in hand, as 64M or 1GiB. Default: 256M");
}

Object open_object(const File& file, const std::string& path) try {
  return file.object(path);
} catch (const Error& error) {
  if (error.status() != H5SLAB_ERROR_NOT_FOUND) throw;
  throw Error(error.status(), error.what() + suggestion(absolute_path(path), some_paths(file)));
}

Dataset open_dataset(const File& file, const std::string& path) {
  return Dataset(open_object(file, path));
}

std::optional<Entry> find_link(const File& file, const std::string& path) {
  const std::string whole = absolute_path(path);
  const std::string name(base_name(whole));
  try {
    if (name.empty()) return std::nullopt;
    if (auto link = file.object(whole.substr(0, whole.size() - name.size())).find_link(name)) {
      return link;
    }
  } catch (const Error& error) {
    if (error.status() != H5SLAB_ERROR_NOT_FOUND) throw;
  }
  std::ignore = open_object(file, path);  // It says what is wrong, unless the path ends in ".".
  return std::nullopt;
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& candidates) {
  const std::string wanted = lower_case(trim(typed));
  // In half edits, so that the right name in the wrong group can rank between two whole numbers.
  std::size_t least = 2 * std::min<std::size_t>(3, (base_name(wanted).size() + 1) / 3) + 2;
  std::string best;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > 2 * wanted.size() + 1000) continue;
    const std::string name = lower_case(candidate);
    const std::size_t distance = std::min(
        2 * edit_distance(wanted, name), 2 * edit_distance(base_name(wanted), base_name(name)) + 1);
    if (distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best.empty() || best == typed ? "" : fmt::format("; did you mean {}?", quote(best));
}

}  // namespace h5slab::tools
