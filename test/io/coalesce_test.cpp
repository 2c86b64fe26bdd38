#include "io/coalesce.hpp"

#include <algorithm>
#include <vector>

#include "support/testing.hpp"

namespace test {
namespace {

using Wanted = std::span<const slab::WantedRange>;

struct JoinedRead {
  slab::ByteRange bytes;
  Wanted served;
};

std::vector<JoinedRead> reads_for(Wanted wanted, const slab::SourceProfile& profile) {
  std::vector<JoinedRead> reads;
  slab::coalesce(wanted, profile,
                 [&](slab::ByteRange bytes, Wanted served) { reads.push_back({bytes, served}); });
  return reads;
}

// Returns the beginning and the end of each read, with gaps of up to 8 bytes and reads of 100.
Extents bounds_for(const std::vector<slab::WantedRange>& wanted) {
  Extents bounds;
  for (const JoinedRead& read : reads_for(wanted, {8, 100})) {
    bounds.insert(bounds.end(), {read.bytes.begin, read.bytes.end});
  }
  return bounds;
}

std::vector<slab::WantedRange> random_ranges(Random& random, bool are_plain) {
  std::vector<slab::WantedRange> wanted(random.below(200));
  std::uint64_t begin = random.one_in(4) ? std::uint64_t{1} << 62 : 0;
  for (slab::WantedRange& range : wanted) {
    begin += random.skewed(2000) - 1;
    range.bytes = {begin, begin + random.skewed(2000) - 1};
    if (are_plain) {
      begin = range.bytes.end;
    } else {
      range.kind = random.one_in(10) ? 1 : 0;
      range.prefers_own_read = random.one_in(10);
      range.may_interleave = random.one_in(2);
    }
  }
  return wanted;
}

slab::SourceProfile random_profile(Random& random) {
  return {random.skewed(1000) - 1, random.skewed(20000)};
}

void require_within_limits(const JoinedRead& read, const slab::SourceProfile& profile) {
  const slab::WantedRange& first = read.served[0];
  REQUIRE(read.bytes.begin == first.bytes.begin);
  REQUIRE((!first.prefers_own_read || read.served.size() == 1));
  std::uint64_t end = first.bytes.end;
  for (const slab::WantedRange& range : read.served.subspan(1)) {
    const bool interleaves = range.may_interleave && range.bytes.begin < end;
    REQUIRE(range.kind == first.kind);
    REQUIRE(range.bytes.begin <= end + profile.max_gap_nbytes);
    REQUIRE((interleaves || !range.prefers_own_read));
    if (range.bytes.end <= end) continue;
    end = range.bytes.end;
    REQUIRE(end - read.bytes.begin <= (interleaves ? 2 : 1) * profile.max_joined_nbytes);
  }
  REQUIRE(read.bytes.end == end);
}

}  // namespace

TEST_CASE("coalescing joins ranges up to the very limits of the profile") {
  CHECK(bounds_for({}).empty());
  CHECK(bounds_for({{{0, 40}}, {{44, 90}}, {{95, 130}}, {{200, 210}}}) ==
        Extents{0, 90, 95, 130, 200, 210});
  CHECK(bounds_for({{{0, 10}}, {{18, 100}}}) == Extents{0, 100});
  CHECK(bounds_for({{{0, 10}}, {{19, 100}}}) == Extents{0, 10, 19, 100});
  CHECK(bounds_for({{{0, 10}}, {{18, 101}}}) == Extents{0, 10, 18, 101});
  CHECK(bounds_for({{{0, 500}}, {{10, 20}}}) == Extents{0, 500});
  CHECK(bounds_for({{{0, 90}}, {.bytes = {4, 200}, .may_interleave = true}}) == Extents{0, 200});
  CHECK(bounds_for({{{0, 90}}, {{4, 200}}}) == Extents{0, 90, 4, 200});
}

TEST_CASE("coalescing serves each range once, in reads that keep to the profile") {
  for_each_seed(100, [](Random& random) {
    const std::vector<slab::WantedRange> wanted = random_ranges(random, false);
    const slab::SourceProfile profile = random_profile(random);
    const slab::WantedRange* next = wanted.data();
    for (const JoinedRead& read : reads_for(wanted, profile)) {
      REQUIRE(!read.served.empty());
      REQUIRE(read.served.data() == next);
      next += read.served.size();
      require_within_limits(read, profile);
    }
    REQUIRE(next == wanted.data() + wanted.size());
  });
}

TEST_CASE("coalescing gives ranges that lie apart the fewest reads") {
  for_each_seed(100, [](Random& random) {
    const std::vector<slab::WantedRange> wanted = random_ranges(random, true);
    const slab::SourceProfile profile = random_profile(random);

    // fewest[n] reads serve the first n ranges. Every way to form the last read is tried.
    std::vector<std::size_t> fewest{0};
    for (std::size_t last = 0; last < wanted.size(); ++last) {
      std::size_t best = fewest[last];
      for (std::size_t first = last; first-- > 0;) {
        const slab::ByteRange bytes = wanted[first].bytes;
        const std::uint64_t end = wanted[last].bytes.end;
        if (wanted[first + 1].bytes.begin - bytes.end > profile.max_gap_nbytes ||
            (end > bytes.end && end - bytes.begin > profile.max_joined_nbytes)) {
          break;
        }
        best = std::min(best, fewest[first]);
      }
      fewest.push_back(best + 1);
    }
    REQUIRE(reads_for(wanted, profile).size() <= fewest.back());
  });
}

}  // namespace test
