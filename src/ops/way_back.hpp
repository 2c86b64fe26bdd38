// Finds an object again in a later state of its file, where it may lie at another address.
#pragma once

#include "file/dataset.hpp"

namespace slab {

// It keeps no file open. `top` is the file that the user opened, in the state in question.
class WayBack {
 public:
  WayBack(const Object& object, const File& top);
  WayBack(const Dataset& dataset, const File& top);

  // These fail as "stale" if the path now leads nowhere, or to a dataset of another type.
  [[nodiscard]] Object object_in(const std::shared_ptr<const File>& top) const;
  [[nodiscard]] Dataset dataset_in(const std::shared_ptr<const File>& top) const;

 private:
  [[nodiscard]] std::optional<Object> find(const std::shared_ptr<const File>& top) const;
  [[noreturn]] void fail_as(std::string_view what_became_of_it) const;

  Object like_;  // It has no file.
  std::string name_;
  std::string other_file_;  // This is empty for an object of the top file.
  std::string path_;        // This is empty if none is known.
  std::optional<FileId> file_with_same_address_;

  TypePtr type_;
  std::optional<std::string> attribute_;
};

}  // namespace slab
