// libh5slab never links libhdf5, since the program may hold another version. All that does is in a
// module, which is loaded on first use and reached through this interface.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "file/fallback.hpp"
#include "write/session/editor.hpp"

namespace slab {

// A FileSink is a file that libhdf5 may write to.
class FileSink : public ByteSource {
 public:
  virtual void write(std::uint64_t offset, Bytes bytes) = 0;
  virtual void resize(std::uint64_t nbytes) = 0;

  // Returns whether this process is a forked child of the one that opened the file. Such a child
  // inherits libhdf5's open files, and closes them when it exits.
  [[nodiscard]] virtual bool is_inherited() const = 0;
};

// The module borrows these from the library, whose symbols it cannot see.
struct ModuleHost {
  const char* version;
  const Codec* (*find_codec)(const Filter& filter);
  std::vector<std::filesystem::path> (*plugin_folders)();
};

// A capsule (see filter_capsule.hpp) ends in this filter, which the module provides. The number is
// from the range for private use.
inline constexpr std::uint16_t kCaptureFilterId = 65321;

// This is the module's interface. It is not safe for threads: hold a Libhdf5Lock for every call,
// also to what the calls return.
class Libhdf5 {
 public:
  Libhdf5() = default;
  Libhdf5(const Libhdf5&) = delete;
  Libhdf5& operator=(const Libhdf5&) = delete;
  virtual ~Libhdf5() = default;

  // Returns the major, minor and release numbers of the libhdf5 that is loaded.
  [[nodiscard]] virtual std::array<unsigned, 3> version() const = 0;

  // Returns whether it can do so without our codec.
  virtual bool has_plugin(std::uint16_t id) = 0;

  // Returns the prefix of `out` that holds what the capsule's filter made, cut to fit.
  virtual Bytes open_capsule(Bytes capsule, MutableBytes out) = 0;

  virtual std::unique_ptr<Editor> open_editor(std::shared_ptr<FileSink> file,
                                              const EditorOptions& options) = 0;
};

// This is the module's one symbol. It checks that the library and libhdf5 are those it was built
// with.
using ModuleEntry = Libhdf5*(const ModuleHost& host);
inline constexpr const char* kModuleEntryName = "h5slab_libhdf5_module";

// While a Libhdf5Lock lives, its thread alone may call the module, which `->` leads to. Taking one
// fails if the module cannot be loaded.
class Libhdf5Lock {
 public:
  Libhdf5* operator->() const;

 private:
  Libhdf5Turn turn_;
};

}  // namespace slab
