// Loads the module on first use, and lets one thread at a time into it.

#include <dlfcn.h>
#include <pthread.h>

#include <filesystem>
#include <mutex>

#include "base/per_process.hpp"
#include "codec/known_filters.hpp"
#include "io/commit/commit_file.hpp"
#include "libhdf5/module.hpp"
#include "libhdf5/plugin_folders.hpp"

namespace slab {
namespace {

constinit std::mutex module_mutex;
constinit Libhdf5* module = nullptr;  // It is never unloaded.
constinit thread_local int fork_turn_depth = 0;

[[gnu::constructor]] void keep_forks_out_of_libhdf5() {
  pthread_atfork(take_turn_for_fork, end_turn_for_fork, end_turn_for_fork);
}

class CommitSink final : public FileSink {
 public:
  explicit CommitSink(std::shared_ptr<CommitFile> file) : file_(std::move(file)) {}

  [[nodiscard]] FileId id() const override { return file_->id(); }
  [[nodiscard]] std::uint64_t size() const override { return file_->size(); }
  [[nodiscard]] std::size_t read_up_to(std::uint64_t offset, MutableBytes out) const override {
    return file_->read_up_to(offset, out);
  }
  void write(std::uint64_t offset, Bytes bytes) override { file_->changes().write(offset, bytes); }
  void resize(std::uint64_t nbytes) override { file_->changes().resize(nbytes); }
  [[nodiscard]] bool is_inherited() const override { return generation_ != fork_generation(); }

 private:
  std::shared_ptr<CommitFile> file_;
  std::uint64_t generation_ = fork_generation();
};

#ifdef H5SLAB_MODULE_NAME

// This is found at load time, since the library may have been named by a path relative to the
// working folder.
const std::filesystem::path* const own_folder = [] {
  Dl_info own{};
  std::error_code ignored;
  const bool is_named = ::dladdr(&module_mutex, &own) != 0 &&
                        std::string_view(own.dli_fname).find('/') != std::string_view::npos;
  return new std::filesystem::path(
      std::filesystem::canonical(is_named ? own.dli_fname : "/proc/self/exe", ignored)
          .parent_path());
}();

// Ordinarily a module binds to the program's symbols first, and so to the program's own libhdf5.
// Binding deeply prevents that, but also bypasses a replaced malloc, so it is done only at need.
bool program_has_other_libhdf5() {
  using GetVersion = int(unsigned*, unsigned*, unsigned*);
  auto* const get_version =
      reinterpret_cast<GetVersion*>(::dlsym(RTLD_DEFAULT, "H5get_libversion"));
  if (get_version == nullptr) return false;
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  get_version(&major, &minor, &release);
  return !std::string_view(H5SLAB_HDF5_VERSION).starts_with(fmt::format("{}.{}.", major, minor));
}

Libhdf5* load_module() {
  // Beside the library, or where a program that has the library's code built in would find that.
  std::filesystem::path path = *own_folder / H5SLAB_MODULE_NAME;
  if (std::error_code ignored;
      !std::filesystem::exists(path, ignored) && own_folder->filename() == "bin") {
    path = *own_folder / "../lib" / H5SLAB_MODULE_NAME;
  }
  void* handle = ::dlopen(
      path.c_str(), RTLD_NOW | RTLD_LOCAL | (program_has_other_libhdf5() ? RTLD_DEEPBIND : 0));
  void* entry = handle != nullptr ? ::dlsym(handle, kModuleEntryName) : nullptr;
  if (entry == nullptr) {
    fail(Cause::unsupported, "it needs libhdf5, and the module for that cannot be loaded: {}",
         quote(::dlerror()));
  }
  return reinterpret_cast<ModuleEntry*>(entry)(
      {H5SLAB_VERSION_TEXT, find_codec, [] { return plugin_folders(*own_folder); }});
}

#else

Libhdf5* load_module() {
  fail(Cause::unsupported, "it needs libhdf5, and this h5slab was built without");
}

#endif

}  // namespace

Libhdf5Turn::Libhdf5Turn() {
  std::unique_lock lock(module_mutex, std::defer_lock);
  if (fork_turn_depth == 0) lock.lock();
  if (module == nullptr) module = load_module();
  lock.release();
}

Libhdf5Turn::~Libhdf5Turn() {
  if (fork_turn_depth == 0) module_mutex.unlock();
}

void take_turn_for_fork() {
  if (fork_turn_depth++ == 0) module_mutex.lock();
}

void end_turn_for_fork() {
  if (fork_turn_depth > 0 && --fork_turn_depth == 0) module_mutex.unlock();
}

Libhdf5* Libhdf5Lock::operator->() const {
  return module;
}

std::unique_ptr<Editor> open_editor(std::shared_ptr<CommitFile> file,
                                    const EditorOptions& options) {
  return module->open_editor(std::make_shared<CommitSink>(std::move(file)), options);
}

}  // namespace slab
