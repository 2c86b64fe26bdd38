// Compares objects, with all that is in them.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "tools/common/input.hpp"
#include "tools/diff/report.hpp"

namespace h5slab::tools {

struct DiffOptions : ReportOptions {
  Tolerance tolerance;
  std::uint64_t most_differences = UINT64_MAX;  // This limit is for each dataset or attribute.
  bool follows_links = false;
  bool refuses_dangling = false;
  std::vector<std::string> excluded_paths;
  std::vector<std::string> without_attributes;
  std::size_t memory_nbytes = 0;  // It holds a block of each dataset.
  InputOptions input;
};

// It borrows its arguments. A failure on one object is reported to `out`, and the rest are
// compared.
class Comparison {
 public:
  Comparison(const DiffOptions& options, Report& report, Printer& out)
      : options_(options), report_(report), out_(out) {}

  // The paths must be absolute.
  void compare(const File& first, const std::string& first_path, const File& second,
               const std::string& second_path);

  [[nodiscard]] bool is_equal() const { return is_equal_; }

 private:
  // Either a link that is not followed, or an object.
  struct Item {
    Entry link;
    std::optional<Object> object;

    [[nodiscard]] bool is_group() const {
      return object && object->info().kind == H5SLAB_OBJECT_GROUP;
    }
  };

  // Orders the paths below a group as a walk meets them.
  struct WalkOrder {
    bool operator()(const std::string& a, const std::string& b) const;
  };
  using Members = std::map<std::string, Entry, WalkOrder>;
  using FirstPaths = std::map<ObjectId, std::string>;
  using Pairs = std::set<std::pair<ObjectId, ObjectId>>;

  [[nodiscard]] Item open_item(const Object& group, const std::string& path,
                               const Entry& link) const;
  Members list_members(const Object& group, FirstPaths& first_paths);
  void compare_aliases(Subject groups, const Item& first, const Item& second);
  void compare_members(const Subject& groups, const Item& first, const Item& second);
  void compare_items(Subject subject, const std::string& name, const Item& first,
                     const Item& second);
  void compare_attributes(const Subject& owners, const Object& first, const Object& second);
  void compare_attribute(const Subject& subject, const Object& first, const Object& second,
                         std::uint64_t& count);
  void compare_datasets(const Subject& subject, const Dataset& first, const Dataset& second,
                        std::uint64_t& count);
  bool are_comparable(const Subject& subject, const Type& first_type, const Space& first_space,
                      const Type& second_type, const Space& second_space);
  bool have_equal_fill(const Dataset& first, const Dataset& second);
  void compare_elements(Side first, Side second, const Space& space, std::uint64_t& count);
  void judge(const Subject& subject, const std::function<void(std::uint64_t& count)>& compare_it);
  void note_incomparable(const std::string& reason);
  [[nodiscard]] bool has_seen_enough() const { return options_.is_quiet && !is_equal_; }

  const DiffOptions& options_;
  Report& report_;
  Printer& out_;
  Catalog catalog_;
  std::shared_ptr<Pairs> aliases_ = std::make_shared<Pairs>();  // These have been compared.
  std::size_t alias_depth_ = 0;
  bool is_equal_ = true;
};

}  // namespace h5slab::tools
