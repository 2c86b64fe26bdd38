#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "io/byte_range.hpp"

namespace slab {

// A set of bytes, kept as ranges that neither overlap nor touch.
class RangeSet {
 public:
  void add(ByteRange range) {
    auto next = ends_.upper_bound(range.begin);
    auto grown = next;
    if (next == ends_.begin() || (--grown)->second < range.begin) {
      grown = ends_.emplace_hint(next, range.begin, range.end);
    }
    for (; next != ends_.end() && next->first <= range.end; next = ends_.erase(next)) {
      range.end = std::max(range.end, next->second);
    }
    grown->second = std::max(grown->second, range.end);
  }

  // Calls visit(part, is_in_set) for the consecutive parts of `range`.
  template <class Visit>
  void split(ByteRange range, const Visit& visit) const {
    auto member = ends_.upper_bound(range.begin);
    if (member != ends_.begin() && std::prev(member)->second > range.begin) --member;
    for (; member != ends_.end() && member->first < range.end; ++member) {
      const ByteRange shared = range.within({member->first, member->second});
      if (range.begin < shared.begin) visit(ByteRange{range.begin, shared.begin}, false);
      visit(shared, true);
      range.begin = shared.end;
    }
    if (!range.empty()) visit(range, false);
  }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [begin, end] : ends_) visit(ByteRange{begin, end});
  }

  void clear() { ends_.clear(); }

 private:
  std::map<std::uint64_t, std::uint64_t> ends_;  // The keys are the beginnings.
};

}  // namespace slab
