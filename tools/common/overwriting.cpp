#include "tools/common/overwriting.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "tools/common/paths.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

using Paths = std::set<std::filesystem::path>;

void add_files_of(const Object& object, Paths& files) {
  const h5slab_object_info info = object.info();
  files.emplace(info.file_path);
  if (info.kind != H5SLAB_OBJECT_DATASET) return;
  Dataset(object).visit_sources([&](const h5slab_origin_info& it) { files.emplace(it.path); });
}

}  // namespace

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("the output {} is the input", quote(output)));
  }
}

void refuse_to_overwrite(const Object& input, const std::string& output) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(output, ignored)) return;
  Paths files;
  const auto visit = [&](const Visit& it) {
    if (it.object != nullptr) return add_files_of(*it.object, files);
    if (const auto target = try_to_open(*it.parent, it.link.name)) add_files_of(*target, files);
  };
  input.visit(visit, {.on_failure = ignore_failure});
  for (const std::filesystem::path& file : files) refuse_to_overwrite(file.string(), output);
}

}  // namespace h5slab::tools
