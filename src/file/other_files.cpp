#include "file/other_files.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <sstream>

#include "file/origin.hpp"
#include "io/file_watch.hpp"
#include "io/local_file.hpp"

namespace slab {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHowToAllow =
    "set the option other_files to \"any\" (--other-files any) if that is what you want";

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
           quote(path.string()), kHowToAllow);
    }
  }
}

[[noreturn]] void fail_embedding(std::string_view other_file) {
  fail(Cause::forbidden, "the result would hold data from another file, {}; {}", quote(other_file),
       kHowToAllow);
}

// Raw data is also looked for beside the file, which is where it lies after both were moved.
fs::path find_raw_data(const File& from, const std::string& name) {
  const fs::path path = libhdf5_raw_path(from, name);
  std::error_code ignored;
  return fs::exists(path, ignored) ? path : from.absolute_path().parent_path() / name;
}

// A file is open only while it is read: there may be thousands.
class ExternalStorage final : public ByteSource {
 public:
  ExternalStorage(const Object& dataset, std::span<const ExternalSegment> segments) {
    const File& from = *dataset.file;
    for (const ExternalSegment& segment : segments) {
      require_may_follow(from, segment.name);
      end_ = try_add(end_, segment.nbytes).value_or(~std::uint64_t{0});
      parts_.push_back(
          {allowed_raw_path(dataset, find_raw_data(from, segment.name)), segment.offset, end_});
    }
  }

  [[nodiscard]] FileId id() const override { return {}; }
  [[nodiscard]] std::uint64_t size() const override { return end_; }

  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    std::size_t done = 0;
    for (auto part = std::ranges::upper_bound(parts_, offset, {}, &Part::end);
         part != parts_.end() && done < out.size(); ++part) {
      const std::uint64_t start = part == parts_.begin() ? 0 : std::prev(part)->end;
      const MutableBytes share =
          out.subspan(done, std::min(out.size() - done, part->end - offset - done));
      if (!share.empty()) read_part(*part, offset + done - start, share);
      done += share.size();
    }
    return done;
  }

 private:
  struct Part {
    std::string path;
    std::uint64_t file_offset;
    std::uint64_t end;
  };

  static void read_part(const Part& part, std::uint64_t within, MutableBytes out) {
    in_context([&] { return "external storage " + quote(part.path); },
               [&] {
                 const std::uint64_t offset =
                     checked_add(part.file_offset, within, Cause::corrupt, "the offset");
                 const std::size_t got =
                     open_local_file(part.path, Locking::off)->read_up_to(offset, out);
                 std::ranges::fill(out.subspan(got), 0);
               });
  }

  std::vector<Part> parts_;
  std::uint64_t end_ = 0;
};

}  // namespace

void require_may_follow(const File& from, std::string_view name) {
  if (from.options().other_files != OtherFiles::none) return;
  fail(Cause::forbidden, "it points to the file {}, and the option other_files allows none",
       quote(name));
}

std::shared_ptr<const File> open_linked_file(const File& from, const std::string& name,
                                             const char* prefix_variable) {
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
      if (error.cause() != Cause::no_file) throw;
    }
  }
  fail(Cause::no_file, "there is no file {}; {} adds folders to look in", quote(name),
       prefix_variable);
}

fs::path libhdf5_raw_path(const File& from, const std::string& name) {
  return expand_origin(from, setting_of("HDF5_EXTFILE_PREFIX")) / name;
}

fs::path allowed_raw_path(const File& from, const fs::path& path) {
  require_may_follow(from, path.string());
  fs::path resolved = without_links(path);
  if (from.options().other_files == OtherFiles::any) return resolved;
  if (std::ranges::none_of(folders_of(from.absolute_path()),
                           [&](const fs::path& folder) { return is_inside(resolved, folder); })) {
    fail(Cause::forbidden, "the raw data is in {}, outside the file's folder; {}",
         quote(resolved.string()), kHowToAllow);
  }
  require_not_hidden(from.absolute_path(), path, resolved);
  return resolved;
}

fs::path allowed_raw_path(const Object& dataset, const fs::path& path) {
  fs::path resolved = allowed_raw_path(*dataset.file, path);
  if (dataset.led_from != nullptr && dataset.file->options().other_files != OtherFiles::any) {
    require_not_hidden(dataset.led_from->path, path, resolved);
  }
  return resolved;
}

std::unique_ptr<ByteSource> open_external_storage(const Object& dataset,
                                                  std::span<const ExternalSegment> segments) {
  return std::make_unique<ExternalStorage>(dataset, segments);
}

void require_may_embed_object(const Object& object) {
  if (object.file->options().other_files == OtherFiles::any || object.led_from == nullptr ||
      object.led_from->id == object.file->container().source().id()) {
    return;
  }
  in_context(
      [&] {
        return "file " + quote(object.led_from->path.string()) + ", object " + quote(object.path);
      },
      [&] { fail_embedding(object.file->path()); });
}

void require_may_embed_elements(const Dataset& dataset) {
  if (dataset.file().options().other_files == OtherFiles::any) return;
  require_may_embed_object(dataset.object());
  const FileId own = stamp_of(status_of(dataset.file())).id;
  for_each_source(dataset, [&](const Origin& source) {
    if (stamp_of(source.now).id != own) fail_embedding(source.path.string());
  });
}

}  // namespace slab
