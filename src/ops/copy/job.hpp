#pragma once

#include <functional>
#include <vector>

#include "ops/copy/options.hpp"
#include "ops/visit.hpp"

namespace slab {

// A CopyJob is what the parts of one copy share: where it goes, how far it has come, and the way
// back. They reach the objects that it makes through the two virtual members.
class CopyJob {
 public:
  // Borrows both.
  CopyJob(const Object& group, const CopyOptions& options) : group_(group), options_(options) {}
  CopyJob(const CopyJob&) = delete;
  CopyJob& operator=(const CopyJob&) = delete;
  virtual ~CopyJob() = default;

  // Returns null unless the object is part of the copy. Its turn may not have come yet.
  virtual const Object* copy_if_planned(const Object& source) = 0;

  // Adds `source` and all below it to the copy, and returns its counterpart.
  virtual const Object& copy_tree(const Object& source, const Object& group,
                                  const std::string& path) = 0;

  // Returns whether nothing lies outside the source.
  [[nodiscard]] virtual bool is_whole_file() const = 0;

  // The caller's path starts at this group.
  [[nodiscard]] const Object& top_group() const { return group_; }
  [[nodiscard]] const CopyOptions& options() const { return options_; }

  // Returns whether the object lies in the file that gets the copy.
  [[nodiscard]] bool is_at_home(const Object& source) const {
    return source.file->writer() == group_.file->writer();
  }

  // An object counts as one unit of work, and so does each of its stored bytes. Advancing fails if
  // the caller cancels.
  void expect(std::uint64_t amount) { total_ += amount; }
  void advance(std::uint64_t amount);
  void report_end() const;

  void warn(const Object& source, const std::string& text);

  void on_failure(std::function<void()> step) { undo_.push_back(std::move(step)); }
  void delete_on_failure(const Object& group, const std::string& path);

  // Takes those steps, the latest first.
  void undo();

 private:
  const Object& group_;
  const CopyOptions& options_;
  std::vector<std::function<void()>> undo_;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
  std::pair<ObjectId, std::string> last_warning_;
};

// Names an object without its file.
std::string short_name_of(const Object& object);

bool has_link(const Object& group, std::string_view name);

}  // namespace slab
