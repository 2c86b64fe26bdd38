#include "ops/visit.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "file/access.hpp"
#include "format/group/group.hpp"
#include "ops/prefetch.hpp"

namespace slab {
namespace {

// Each level holds a path, so memory grows with the square of the depth.
constexpr std::size_t kMaxGroupDepth = 10'000;

bool is_deleted(const Object& object) try {
  const FileAccess access(object, Purpose::inquire);
  return false;
} catch (const Error& error) {
  if (error.cause() != Cause::stale) throw;
  return true;
}

// It changes whenever the file's links may have.
std::uint64_t version_of(const File& file) {
  return file.writer() != nullptr ? file.writer()->edit_count() : file.snapshot().version();
}

class TreeWalk {
 public:
  TreeWalk(const VisitOptions& options, FunctionRef<VisitNext(const Visit&)> visit)
      : options_(options), visit_(visit) {}

  void run(const Object& start) {
    start_file_ = start.file;
    const Link link{.name = {}, .address = start.address};
    Visit first{options_.path, link};
    if (attempt(first.path, [&] { describe(start, first); })) pass_on(first);
    while (!levels_.empty() && !is_stopped_) {
      Level& level = levels_.back();
      if (level.next < level.links.size()) {
        visit_link(level, std::move(level.links[level.next++]));
      } else {
        levels_.pop_back();
      }
    }
  }

 private:
  // A group that the walk is in.
  struct Level {
    Object group;
    std::string path;
    std::uint64_t listed_at;  // The file had this version then.
    std::vector<Link> links;
    std::size_t next = 0;
  };

  struct FirstVisit {
    std::string path;
    std::uint64_t opened_at;
  };

  // Returns whether `step` succeeded. A callback may have deleted the group that it works in.
  template <class Step>
  bool attempt(const std::string& path, const Step& step, const Object* group = nullptr) try {
    step();
    return true;
  } catch (const Error& error) {
    if (error.cause() == Cause::stale && group != nullptr && group->file->writer() != nullptr)
      return false;
    if (!options_.on_failure || is_from_network(*start_file_, error)) throw;
    is_stopped_ = !options_.on_failure(path, error);
    return false;
  }

  void visit_link(const Level& level, Link link) {
    const std::string path = child_path(level.path, link.name);
    Visit visit{path, link, &level.group};
    std::optional<Object> target;
    bool is_there = true;
    const auto examine = [&] {
      const FileAccess access(level.group, Purpose::inquire);
      if (version_of(*level.group.file) != level.listed_at) {
        std::optional<Link> now = level.group.link_named(link.name);
        is_there = now.has_value();
        if (!is_there) return;
        link = *std::move(now);
      }
      if (link.kind != LinkKind::hard) return;
      if (level.group.file->is_remote()) prefetch_from(level.group.file, link.address);
      target = options_.opens_by_name ? level.group.open(link.name)
                                      : Object{level.group.file, link.address, {}};
      // A forged name with a slash in it can make a hard link lead on through an external one.
      if (target->file != level.group.file) {
        fail(Cause::corrupt, "{}: a hard link leads into another file, {}",
             level.group.name_in_messages(), quote(target->file->path()));
      }
      describe(*target, visit);
    };
    if (attempt(path, examine, &level.group) && is_there) pass_on(visit);
  }

  // Groups are entered ahead only once the walk has shown that it enters any.
  void prefetch_from(const std::shared_ptr<const File>& file, Address first) {
    if (prefetched_file_ == file && prefetched_.contains(first)) return;
    std::vector<Address> ahead{first};
    for (auto level = levels_.rbegin(); level != levels_.rend() && level->group.file == file;
         ++level) {
      for (const Link& link : std::span(level->links).subspan(level->next)) {
        if (ahead.size() == kMostPrefetchedObjects) break;
        if (link.kind == LinkKind::hard) ahead.push_back(link.address);
      }
    }
    prefetched_ = prefetch_objects(file->container(), ahead, levels_.size() > 1);
    prefetched_file_ = file;
  }

  void describe(const Object& object, Visit& visit) {
    const FileAccess access(object, Purpose::inquire);
    in_context([&] { return object.name_in_messages(); },
               [&] {
                 const ObjectHeader header = current_header(*object.file, object.address);
                 visit.kind = header.kind();
                 visit.link_count = header.link_count();
               });
    visit.object = &object;
    visit.first_path = remember(object, visit.path);
  }

  // Returns the path of an earlier visit to the object, or null.
  const std::string* remember(const Object& object, const std::string& path) {
    const auto [place, is_new] =
        seen_.try_emplace(id_of(object), FirstVisit{path, object.opened_at});
    FirstVisit& first = place->second;
    if (is_new) return nullptr;
    if (!is_deleted({object.file, object.address, {}, first.opened_at})) return &first.path;
    first = {path, object.opened_at};  // A new object has the address of a deleted one.
    return nullptr;
  }

  void pass_on(const Visit& visit) {
    const VisitNext next = visit_(visit);
    is_stopped_ = next == VisitNext::stop;
    if (next == VisitNext::enter && visit.object == nullptr) {
      attempt(visit.path, [&] { follow(visit); }, visit.parent);
    } else if (visit.kind == ObjectKind::group &&
               (next == VisitNext::enter || (next == VisitNext::go_on && visit.is_new()))) {
      attempt(visit.path, [&] { enter(*visit.object, visit.path); }, visit.object);
    }
  }

  void follow(const Visit& visit) {
    const FileAccess access(*visit.parent, Purpose::inquire);
    const Object target = visit.parent->open(visit.link.name);
    Visit at_target{visit.path, visit.link};
    describe(target, at_target);
    if (at_target.kind == ObjectKind::group) enter(target, visit.path);
  }

  void enter(const Object& group, const std::string& path) {
    if (levels_.size() > kMaxGroupDepth) {
      fail(Cause::limit, "file {}: groups are nested more than {} deep", quote(group.file->path()),
           kMaxGroupDepth);
    }
    const FileAccess access(group, Purpose::read_object);
    std::vector<Link> links =
        in_context([&] { return group.name_in_messages(); },
                   [&] { return list_links(group.header(), options_.order); });
    if (options_.is_descending) std::ranges::reverse(links);
    levels_.push_back({group, path, version_of(*group.file), std::move(links)});
  }

  const VisitOptions& options_;
  FunctionRef<VisitNext(const Visit&)> visit_;
  std::deque<Level> levels_;  // A new level moves none of the others.
  std::map<ObjectId, FirstVisit> seen_;
  std::shared_ptr<const File> start_file_;
  std::shared_ptr<const File> prefetched_file_;
  std::set<Address> prefetched_;
  bool is_stopped_ = false;
};

}  // namespace

ObjectId id_of(const Object& object) {
  const FileAccess access(*object.file, Purpose::inquire);
  return {object.file->container().source().id(), object.address};
}

std::string child_path(const std::string& group, std::string_view name) {
  std::string path = group;
  if (!group.empty() && !group.ends_with('/')) path += '/';
  return path.append(name);
}

void visit_objects(const Object& start, const VisitOptions& options,
                   FunctionRef<VisitNext(const Visit&)> visit) {
  TreeWalk(options, visit).run(start);
}

}  // namespace slab
