#include "callbacks/provided_bytes.hpp"
#include "callbacks/storage_options.hpp"
#include "conversions.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

// These are an h5slab_file_options, with all that it points to. They serve one open.
class FileOptions {
 public:
  // `given` has an attribute for each option.
  explicit FileOptions(nb::handle given) {
    const auto take = [&]<class T>(const char* name, T& option) {
      if (!nb::try_cast(given.attr(name), option)) {
        throw nb::value_error((std::string(name) + " is out of range").c_str());
      }
    };
    const auto flag = [&](const char* name) { return nb::cast<bool>(given.attr(name)) ? 1 : 0; };
    take("mode", options_.mode);
    take("format", options_.format);
    take("newest_format", options_.newest_format);
    take("other_files", options_.other_files);
    take("missing_sources", options_.missing_sources);
    take("durability", options_.durability);
    take("max_kept_nbytes", options_.max_kept_nbytes);
    take("user_block_nbytes", options_.user_block_nbytes);
    take("chunk_cache_nbytes", options_.chunk_cache_nbytes);
    take("device_cache_nbytes", options_.device_cache_nbytes);
    take("space_strategy", options_.space_strategy);
    take("least_free_nbytes", options_.least_free_nbytes);
    take("page_nbytes", options_.page_nbytes);
    take("alignment_nbytes", options_.alignment_nbytes);
    take("least_aligned_nbytes", options_.least_aligned_nbytes);
    take("metadata_block_nbytes", options_.metadata_block_nbytes);
    options_.track_order = flag("track_order");
    options_.track_times = flag("track_times");
    options_.keep_free_space = flag("keep_free_space");
    options_.ignore_locks = flag("ignore_locks");
    options_.swmr = flag("swmr");
    user_block_.resize(options_.user_block_nbytes);
    options_.user_block = user_block_.data();
    const nb::object storage = given.attr("storage");
    if (!storage.is_none()) options_.storage = storage_.emplace(storage).get();
  }
  FileOptions(const FileOptions&) = delete;
  FileOptions& operator=(const FileOptions&) = delete;
  ~FileOptions() = default;

  [[nodiscard]] const h5slab_file_options* get() const { return &options_; }

 private:
  std::vector<char> user_block_;
  std::optional<StorageOptions> storage_;
  h5slab_file_options options_ = h5slab::defaults<h5slab_file_options>();
};

File open_file(const nb::bytes& path, FileOptions& options) {
  const char* const name = c_string(path);
  // The File is made anew from the raw handle, so that no C++ exception on its way to Python can
  // roll the file back.
  return {std::make_shared<HandleOwner>(),
          without_gil([&] { return h5slab::File(h5slab::File(name, options.get()).release()); })};
}

File open_image(nb::handle image, FileOptions& options) {
  const std::shared_ptr<const Memory> memory = borrow_for_any_thread(image);
  const auto open = [&] {
    const auto bytes = memory->as<const std::byte>();
    return h5slab::File(h5slab::File::open_memory(bytes, options.get(), memory).release());
  };
  return {std::make_shared<HandleOwner>(), without_gil(open)};
}

File open_object(nb::handle object_source, FileOptions& options) {
  const std::shared_ptr<h5slab::Source> source = wrap_object_source(object_source);
  const auto open = [&] {
    return h5slab::File(h5slab::File::open_source(source, options.get()).release());
  };
  return {std::make_shared<HandleOwner>(), without_gil(open)};
}

h5slab_file_info file_info_of(const File& file) {
  return file.call(std::mem_fn(&h5slab::File::info));
}

// It reads straight into the result. Another thread may write between two calls.
nb::object image_of(const File& file) {
  std::uint64_t nbytes = 0;
  while (true) {
    const std::uint64_t expected = nbytes;
    nb::object image =
        nb::steal(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(expected)));
    if (!image.is_valid()) throw nb::python_error();
    char* const buffer = PyBytes_AsString(image.ptr());
    file.call([&](const h5slab::File& it) {
      const h5slab_status status = h5slab_file_read_image(it.get(), buffer, expected, &nbytes);
      if (status != H5SLAB_ERROR_SHORT_BUFFER) h5slab::check(status);
    });
    if (nbytes == expected) return image;
  }
}

// Returns the file in memory that holds the joined dataset.
File join_files(const std::vector<std::pair<nb::bytes, nb::bytes>>& names, bool is_stack, int axis,
                const FileOptions& file_options, int threads) {
  std::vector<h5slab::Input> inputs;
  inputs.reserve(names.size());
  for (const auto& [file, dataset] : names) inputs.push_back({c_string(file), c_string(dataset)});
  const auto join = is_stack ? h5slab::stack : h5slab::concatenate;
  std::optional<h5slab::File> joined;
  interruptibly<h5slab_join_options>(threads, [&](h5slab_join_options* options) {
    options->file_options = file_options.get();
    joined = join(inputs, axis, options).object().file();
  });
  return {std::make_shared<HandleOwner>(), *std::move(joined)};
}

void close_file(const File& file) {
  if (file.owner().is_closed()) return;
  const auto handle = file.hold();
  file.owner().close();
  const bool is_in_use = handle.use_count() > 1;  // Then that thread's call closes it.
  if (!is_in_use) without_gil([&] { handle->close(); });
}

void abandon_file(const File& file) {
  if (file.owner().is_closed()) return;
  const auto handle = file.hold();
  file.owner().close();
  const bool is_in_use = handle.use_count() > 1;  // Then another thread is committing it.
  if (!is_in_use) without_gil([&] { h5slab::check(h5slab_file_abandon(handle->release())); });
}

}  // namespace

void bind_files(nb::module_& module) {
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
  nb::enum_<h5slab_missing_sources>(module, "MissingSources")
      .value("ERROR", H5SLAB_MISSING_SOURCES_ERROR)
      .value("FILL", H5SLAB_MISSING_SOURCES_FILL);
  nb::enum_<h5slab_durability>(module, "Durability")
      .value("DISK", H5SLAB_DURABILITY_DISK)
      .value("PROCESS", H5SLAB_DURABILITY_PROCESS);
  nb::enum_<h5slab_strategy>(module, "Strategy")
      .value("DEFAULT", H5SLAB_STRATEGY_DEFAULT)
      .value("PAGES", H5SLAB_STRATEGY_PAGES)
      .value("AGGREGATORS", H5SLAB_STRATEGY_AGGREGATORS)
      .value("NONE", H5SLAB_STRATEGY_NONE);
  nb::class_<FileOptions>(module, "FileOptions").def(nb::init<nb::handle>());
  nb::class_<File>(module, "File")
      .def_static("open", open_file)
      .def_static("open_image", open_image)
      .def_static("open_object", open_object)
      .def_static("join", join_files)
      .def("image", image_of)
      .def_prop_ro("is_closed", [](const File& file) { return file.owner().is_closed(); })
      .def_prop_ro("user_block_nbytes",
                   [](const File& file) { return file_info_of(file).user_block_nbytes; })
      .def("formats",
           [](const File& file) {
             const h5slab_file_info info = file_info_of(file);
             return std::pair(info.format, info.newest_format);
           })
      .def("traffic",
           [](const File& file) {
             const h5slab_file_info info = file_info_of(file);
             return std::pair(info.request_count, info.fetched_nbytes);
           })
      .def("holds_commit", [](const File& file) { return file_info_of(file).holds_commit != 0; })
      .def("has_writer", [](const File& file) { return file_info_of(file).has_writer != 0; })
      .def("refresh", [](const File& file) { file.call(std::mem_fn(&h5slab::File::refresh)); })
      .def("wait_for_commit",
           [](const File& file, double seconds) {
             return file.call([&](auto& it) { return it.wait_for_commit(seconds); });
           })
      .def("root", [](const File& file) { return file.open([](auto& it) { return it.object(); }); })
      .def("commit", [](const File& file) { file.call(std::mem_fn(&h5slab::File::commit)); })
      .def("abandon", abandon_file)
      .def("close", close_file);
}

}  // namespace bindings
