#include "file/embedding.hpp"

#include "file/origin.hpp"
#include "file/other_files.hpp"
#include "io/file_watch.hpp"

namespace slab {
namespace {

[[noreturn]] void fail_embedding(std::string_view other_file) {
  fail(Cause::forbidden, "the result would hold data from another file, {}; {}", quote(other_file),
       kHowToAllowOtherFiles);
}

}  // namespace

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
