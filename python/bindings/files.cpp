#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

File open_file(const nb::bytes& path, h5slab_mode mode, h5slab_format format,
               h5slab_other_files other_files, bool track_order, bool ignore_locks,
               std::size_t user_block_nbytes, std::size_t chunk_cache_nbytes,
               std::size_t device_cache_nbytes) {
  const std::vector<char> user_block(user_block_nbytes);
  auto options = h5slab::defaults<h5slab_file_options>();
  options.mode = mode;
  options.format = format;
  options.other_files = other_files;
  options.track_order = track_order ? 1 : 0;
  options.ignore_locks = ignore_locks ? 1 : 0;
  options.user_block = user_block.data();
  options.user_block_nbytes = user_block.size();
  options.chunk_cache_nbytes = chunk_cache_nbytes;
  options.device_cache_nbytes = device_cache_nbytes;
  const char* const name = c_string(path);
  // The File is made anew from the raw handle, so that no C++ exception on its way to Python can
  // roll the file back.
  return {std::make_shared<HandleOwner>(),
          without_gil([&] { return h5slab::File(h5slab::File(name, &options).release()); })};
}

// Ctrl-C during the opening commit would otherwise be raised before the caller can guard against
// it, and nobody would end the transaction.
void begin_transaction(const File& file) {
  file.call(std::mem_fn(&h5slab::File::begin_transaction));
  if (PyErr_CheckSignals() == 0) return;
  file.call([](auto& it) { it.end_transaction(false); });
  throw nb::python_error();
}

void close_file(const File& file) {
  if (file.owner().is_closed()) return;
  const auto handle = file.hold();
  file.owner().close();
  const bool is_in_use = handle.use_count() > 1;  // Then that thread's call closes it.
  if (!is_in_use) without_gil([&] { handle->close(); });
}

}  // namespace

void bind_files(nb::module_& module) {
  using namespace nb::literals;
  module.attr("NO_CACHE") = H5SLAB_NO_CACHE;
  nb::enum_<h5slab_mode>(module, "Mode")
      .value("READ", H5SLAB_MODE_READ)
      .value("UPDATE", H5SLAB_MODE_UPDATE)
      .value("CREATE", H5SLAB_MODE_CREATE)
      .value("REPLACE", H5SLAB_MODE_REPLACE)
      .value("UPDATE_OR_CREATE", H5SLAB_MODE_UPDATE_OR_CREATE);
  nb::enum_<h5slab_format>(module, "Format")
      .value("DEFAULT", H5SLAB_FORMAT_DEFAULT)
      .value("EARLIEST", H5SLAB_FORMAT_EARLIEST)
      .value("V1_8", H5SLAB_FORMAT_V1_8)
      .value("V1_10", H5SLAB_FORMAT_V1_10)
      .value("LATEST", H5SLAB_FORMAT_LATEST);
  nb::enum_<h5slab_other_files>(module, "OtherFiles")
      .value("DEFAULT", H5SLAB_OTHER_FILES_DEFAULT)
      .value("NONE", H5SLAB_OTHER_FILES_NONE)
      .value("ANY", H5SLAB_OTHER_FILES_ANY);
  nb::class_<File>(module, "File")
      .def_static("open", open_file, "path"_a, "mode"_a, "format"_a, "other_files"_a,
                  "track_order"_a, "ignore_locks"_a, "user_block_nbytes"_a, "chunk_cache_nbytes"_a,
                  "device_cache_nbytes"_a)
      .def_prop_ro("is_closed", [](const File& file) { return file.owner().is_closed(); })
      .def_prop_ro("user_block_nbytes",
                   [](const File& file) {
                     return file.call(std::mem_fn(&h5slab::File::info)).user_block_nbytes;
                   })
      .def("root", [](const File& file) { return file.open([](auto& it) { return it.object(); }); })
      .def("commit", [](const File& file) { file.call(std::mem_fn(&h5slab::File::commit)); })
      .def("begin_transaction", begin_transaction)
      .def("end_transaction",
           [](const File& file, bool commits) {
             file.call([&](auto& it) { it.end_transaction(commits); });
           })
      .def("close", close_file);
}

}  // namespace bindings
