#include "ops/paths.hpp"

#include <algorithm>
#include <vector>

#include "base/cache.hpp"
#include "file/access.hpp"
#include "ops/visit.hpp"

namespace slab {
namespace {

// Holds the paths of the objects that a visit of the file comes to first.
class PathIndex {
 public:
  // Visits at least `least_count` objects, and goes on until it has come to `wanted`.
  PathIndex(const Object& root, Address wanted, std::size_t least_count) {
    bool has_wanted = false;
    const VisitOptions options{.opens_by_name = false, .on_failure = pass_over_damage};
    visit_objects(root, options, [&](const Visit& visit) {
      if (!visit.is_new()) return VisitNext::go_on;
      const Address group = visit.parent != nullptr ? visit.parent->address : kNoAddress;
      entries_.push_back({visit.object->address, group, names_.size()});
      names_.append(visit.link.name).push_back('\0');
      has_wanted = has_wanted || visit.object->address == wanted;
      is_complete_ = !has_wanted || entries_.size() < least_count;
      return is_complete_ ? VisitNext::go_on : VisitNext::stop;
    });
    std::ranges::sort(entries_, {}, &Entry::address);
    entries_.shrink_to_fit();
    names_.shrink_to_fit();
  }

  [[nodiscard]] bool is_complete() const { return is_complete_; }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] std::size_t nbytes() const { return size() * sizeof(Entry) + names_.size(); }

  [[nodiscard]] std::optional<std::string> find(Address address) const {
    std::vector<std::string_view> names;
    const Entry* entry = entry_at(address);
    if (entry == nullptr) return std::nullopt;
    for (; entry->group != kNoAddress; entry = entry_at(entry->group)) {
      names.emplace_back(&names_[entry->name_at]);
    }
    std::string path;
    for (; !names.empty(); names.pop_back()) path.append("/").append(names.back());
    return path.empty() ? "/" : path;
  }

 private:
  struct Entry {
    Address address;
    Address group;  // It was visited earlier, so following these ends at the root.
    std::size_t name_at;
  };

  // A transient failure must not leave a gap in the index.
  static bool pass_over_damage(const std::string& /*path*/, const Error& error) {
    if (error.is_transient()) throw error;
    return true;
  }

  [[nodiscard]] const Entry* entry_at(Address address) const {
    const auto found = std::ranges::lower_bound(entries_, address, {}, &Entry::address);
    return found != entries_.end() && found->address == address ? &*found : nullptr;
  }

  std::vector<Entry> entries_;
  std::string names_;  // Each ends in a NUL.
  bool is_complete_ = true;
};

}  // namespace

std::optional<std::string> find_path_of(const Object& object) {
  const FileAccess access(object);
  const Object root = Object::root(object.file);
  const auto& cache = object.file->snapshot().caches().get<Cache<PathIndex>>();
  const auto known = cache.find({root.address});
  if (known != nullptr) {
    std::optional<std::string> path = known->find(object.address);
    if (path || (known->is_complete() && !object.file->container().is_live())) return path;
  }
  // Each search starts over, so it goes at least four times as far as the one before.
  const auto index =
      std::make_shared<PathIndex>(root, object.address, known != nullptr ? 4 * known->size() : 0);
  cache.insert({root.address}, index, index->nbytes());
  return index->find(object.address);
}

}  // namespace slab
