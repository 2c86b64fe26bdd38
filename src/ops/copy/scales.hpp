#pragma once

#include <map>

#include "ops/copy/job.hpp"
#include "ops/dimension_scales.hpp"

namespace slab {

// Keeps the datasets of a copy attached to their dimension scales.
class ScaleCopier {
 public:
  explicit ScaleCopier(CopyJob& job) : job_(job) {}

  // A scale from outside the source goes into the group that holds the copy. This path leads there.
  void set_folder(std::string folder) { folder_ = std::move(folder); }

  // Makes `list`, which is the source's, right for the copy. Returns whether a scale is left in it.
  bool attach(const Object& source, const Object& copy, Column& list);

  // Adds the copies to their scales' lists of users. Call it once all have been attached.
  void register_users();

 private:
  // This is a scale in the copy's file, with the copies that have been attached to it.
  struct UsedScale {
    Object object;
    std::vector<ScaleUser> users{};
  };

  // Returns what stands for a scale of `user` in the copy's file, or none if the scale is gone.
  std::optional<Object> scale_for(const Object& scale, const Object& user);
  Object find_or_bring_scale(const Object& scale, std::string name);
  void register_users_of(const UsedScale& scale);

  CopyJob& job_;
  std::string folder_ = ".";
  std::map<ObjectId, std::optional<Object>> outside_scales_;
  std::map<Address, UsedScale> scales_;
};

}  // namespace slab
