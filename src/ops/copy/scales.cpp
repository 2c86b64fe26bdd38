#include "ops/copy/scales.hpp"

#include "ops/copy/references.hpp"
#include "ops/places.hpp"
#include "ops/turns.hpp"

namespace slab {

bool ScaleCopier::attach(const Object& source, const Object& copy, Column& list) {
  return filter_scale_list(list, [&](Index axis, const Datatype& type, MutableBytes element) {
    bool is_dangling = false;
    const std::optional<Referent> target = try_to_follow(source, type, element, is_dangling);
    const std::optional<Object> scale = target ? scale_for(target->object, source) : std::nullopt;
    if (!scale) {
      job_.warn(source, "one of its dimension scales is gone");
      return false;
    }
    point_at(*scale, {}, type, element);
    scales_.try_emplace(scale->address, UsedScale{*scale})
        .first->second.users.push_back({copy, axis});
    return true;
  });
}

std::optional<Object> ScaleCopier::scale_for(const Object& scale, const Object& user) {
  if (!is_dimension_scale(scale)) return std::nullopt;
  if (const Object* copy = job_.copy_if_planned(scale)) return *copy;
  const auto [known, is_new] = outside_scales_.try_emplace(id_of(scale));
  if (!is_new) return known->second;
  const std::optional<std::string> name = find_name_of(scale, user);
  if (!name) return std::nullopt;
  // The source may have been reached through an open that cannot write.
  if (job_.is_at_home(scale))
    return known->second = Object{job_.top_group().file, scale.address, {}};
  return known->second = find_or_bring_scale(scale, *name);
}

Object ScaleCopier::find_or_bring_scale(const Object& scale, std::string name) {
  const Object home = examining(job_.top_group(), [&] { return job_.top_group().open(folder_); });
  std::vector<Object> groups = groups_above(home);
  groups.insert(groups.begin(), home);
  for (;; name += '~') {
    for (const Object& group : groups) {
      const std::optional<Object> there = look_up(group, name);
      if (there && there->file == job_.top_group().file && are_equal_scales(scale, *there))
        return *there;
    }
    if (!has_link(home, name)) return job_.copy_tree(scale, home, name);
  }
}

void ScaleCopier::register_users() {
  for (const auto& [address, scale] : scales_) register_users_of(scale);
}

void ScaleCopier::register_users_of(const UsedScale& scale) {
  const Object& object = scale.object;
  std::shared_ptr<const WholeAttribute> before;
  if (has_attribute(object, kUserListName)) {
    before = std::make_shared<WholeAttribute>(load_attribute(object, kUserListName));
  }
  add_scale_users(object, scale.users);
  job_.on_failure([object, before] {
    before != nullptr ? store_attribute(object, kUserListName, *before)
                      : remove_attribute(object, kUserListName);
  });
}

}  // namespace slab
