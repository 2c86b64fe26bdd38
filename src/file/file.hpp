#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/per_process.hpp"
#include "file/options.hpp"
#include "file/snapshot.hpp"
#include "file/writer_view.hpp"
#include "io/http/url.hpp"

namespace slab {

// Runs `action`, and puts the file's name before the message of its failure.
template <class Action>
auto naming_the_file(const std::string& path, const Action& action) {
  return in_context([&] { return "file " + quote(without_secrets(path)); }, action);
}

struct DatasetHeader;
class PinnedFile;

// A file that joins inputs has one of these. It gets each input as that is opened, by the names in
// its mapping, and fails if it is no longer what was joined.
using InputCheck = std::function<void(const std::string& file, const std::string& dataset,
                                      const DatasetHeader& now)>;

struct JoinedInputs {
  InputCheck check;
  // A mapping can be shown or copied, so it names a URL without its secrets. This gives them back.
  std::map<std::string, std::string> urls_by_name;
};

// A File is one open of a file. Its objects share it, and it closes with the last of them. It is
// safe for many threads. open_file() in write/session/opening.hpp makes one in any mode.
class File : public std::enable_shared_from_this<File> {
 public:
  // Opens a URL, or the last commit of a file that no writer in this process has.
  static std::shared_ptr<const File> open_committed(const std::string& path,
                                                    const FileOptions& options);

  // `path` names the file in messages, and is where the files that it points to are looked for.
  File(std::string path, std::shared_ptr<const ByteSource> source, FileOptions options,
       std::shared_ptr<WriterView> writer = nullptr, JoinedInputs inputs = {});

  // This is fit for messages: of a URL, it lacks the secrets.
  [[nodiscard]] const std::string& path() const { return path_; }

  // Returns the whole URL, which is empty for any other file.
  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] bool is_remote() const { return !url_.empty(); }

  [[nodiscard]] const FileOptions& options() const { return options_; }

  // Such a file lives in memory. Its inputs count as files that the user has opened.
  [[nodiscard]] bool joins_inputs() const { return inputs_.check != nullptr; }
  [[nodiscard]] const InputCheck& input_check() const { return inputs_.check; }

  // Returns the path as it was at the open, whatever the working folder has become. For a file that
  // is on no disk, it is the same as path().
  [[nodiscard]] std::filesystem::path absolute_path() const { return working_folder_ / path_; }

  // With a writer, these references are valid only until the file next follows it. Any inquiry
  // of an Object may do that, unless the FileAccess is one to read.
  [[nodiscard]] const Snapshot& snapshot() const { return *snapshot_; }
  [[nodiscard]] const Container& container() const { return snapshot_->container(); }

  // Returns null unless this process has the file open for writing, through this File or another.
  // If it has, all use of the File needs a FileAccess.
  [[nodiscard]] WriterView* writer() const { return writer_.get(); }

  // Moves on to a snapshot of the writer's bytes, if those have changed since the last.
  void follow_writer() const;

  // These do so only if there is a writer, and the snapshot may not show the object as it is: its
  // header, links and chunks, or also the types and values that it shares with others.
  void follow_writer_for(Address object) const;
  void follow_writer_for_contents(Address object) const;

  // Returns null unless the file holds one commit while writers in other processes may go on.
  [[nodiscard]] const PinnedFile* pin() const { return pin_; }

  // Returns whether it has a pin, or a file that it has led to does.
  [[nodiscard]] bool holds_commits() const;

  // Returns whether a writer can change it, or a file that it has led to, while it is open.
  [[nodiscard]] bool lets_writers_in() const;

  // Returns whether latest() would show a change.
  [[nodiscard]] bool is_outdated() const;

  // Opens the file as it is now, with nothing cached. It may return this one if that is the same.
  // It follows a file that was renamed, and takes the one at its path if it was deleted.
  [[nodiscard]] std::shared_ptr<const File> latest() const;

  // Opens a file that this one points to, with the same options, for reading. All links into one
  // file share it for as long as anything uses it.
  [[nodiscard]] std::shared_ptr<const File> open_other(const std::string& path) const;

  // Opens an input of a join, by its name in a mapping.
  [[nodiscard]] std::shared_ptr<const File> open_input(const std::string& name) const;

  // The objects of a closed file can still read, but no longer write.
  void note_closed() const { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  struct OtherOpens {
    std::mutex mutex;
    std::map<FileId, std::weak_ptr<const File>> files;
    std::vector<std::shared_ptr<const File>> held;  // Another open would get another commit.
  };

  void take_snapshot() const;
  [[nodiscard]] const FileWatch* disk() const;
  [[nodiscard]] bool is_replaced() const;
  [[nodiscard]] std::shared_ptr<const ByteSource> latest_bytes() const;
  void hold_others_of(const File& earlier) const;
  [[nodiscard]] bool any_other(FunctionRef<bool(const File&)> has_it) const;

  std::string url_;
  std::string path_;
  std::filesystem::path working_folder_;
  FileOptions options_;
  std::shared_ptr<WriterView> writer_;
  JoinedInputs inputs_;
  const PinnedFile* pin_;
  mutable bool is_closed_ = false;  // The writer's lock guards this and the snapshot.
  mutable std::unique_ptr<const Snapshot> snapshot_;
  mutable std::weak_ptr<const File> top_;  // The user opened that one, and it has led to this.
  PerProcess<OtherOpens> others_;
  mutable std::atomic<bool> has_led_elsewhere_ = false;
};

// Returns whether a failure of work on the file is the doing of a server, or of the wait for one.
// It then tells nothing of the object at hand, and the next would fare no better.
inline bool is_from_network(const File& file, const Error& error) {
  return error.cause() == Cause::cancelled || error.cause() == Cause::denied ||
         (file.is_remote() && error.is_transient());
}

}  // namespace slab
