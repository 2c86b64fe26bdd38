#pragma once

#include <filesystem>
#include <functional>
#include <h5slab.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace h5slab::tools {

// It is no h5slab::Error, so that no command goes on to the next object after it.
struct OutputError : std::runtime_error {
  OutputError(const std::string& message, bool closed)
      : std::runtime_error(message), is_closed_pipe(closed) {}

  bool is_closed_pipe;
};

void refuse_url_as_output(const std::string& path);

// It is written as a draft without a name, so the path shows nothing of it until commit(). A file
// that is there keeps its owner, rights, attributes, other names and holders: where a rename would
// lose any of those, the draft is copied into it instead.
//
// "-" is standard output, and that, pipes and devices are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] bool is_terminal() const;
  [[nodiscard]] bool is_pipe() const;
  void write(std::string_view bytes);
  void commit();

 private:
  struct Descriptor {
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number = -1;
  };

  void open_draft(const std::filesystem::path& folder, unsigned mode);
  [[nodiscard]] bool link_draft(const std::filesystem::path& name) const;
  [[nodiscard]] bool rename_draft();
  void copy_draft_into_old() const;
  void require_stored(const Descriptor& file) const;
  [[noreturn]] void fail(const char* doing) const;

  std::string path_;
  std::filesystem::path target_;      // Past symbolic links. Empty when writing directly.
  std::filesystem::path draft_name_;  // Empty while it has none.
  Descriptor out_;
  Descriptor old_;  // The regular file that was there.
};

// Opens an HDF5 file for `fill`, and commits it. If that fails, the path is left as it was.
void write_hdf5_file(const std::string& path, const h5slab_file_options& options,
                     const std::function<void(const File&)>& fill);

}  // namespace h5slab::tools
