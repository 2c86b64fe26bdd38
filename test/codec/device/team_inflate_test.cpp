// The GPU's inflater, with one host thread playing all of its lanes.

#include "support/codec/inflate_checks.hpp"

namespace test {

TEST_CASE("a team inflates what zlib and libdeflate write") {
  check_sound_streams(inflate_on_host, 200, 300000);
}

TEST_CASE("a team inflates sizes around those of its strips and windows") {
  check_sizes_at_boundaries(inflate_on_host);
}

TEST_CASE("a team inflates the longest codewords and distances") {
  check_longest_tokens(inflate_on_host);
}

TEST_CASE("a team accepts the unusual codes that zlib does") {
  check_unusual_codes(inflate_on_host);
}

TEST_CASE("a team tells why a stream fails") {
  check_statuses(inflate_on_host);
}

TEST_CASE("a team verifies libhdf5's Fletcher32") {
  check_fletcher32(inflate_on_host);
}

TEST_CASE("a team gives zlib's verdict on damaged streams") {
  check_damaged_streams(inflate_on_host, 1000);
}

}  // namespace test
