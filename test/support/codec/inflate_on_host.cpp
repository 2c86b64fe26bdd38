#include <algorithm>
#include <memory>

#include "codec/device/inflate/inflater.hpp"
#include "support/codec/inflate_checks.hpp"

namespace test {
namespace {

using slab::inflation::SerialTeam;

Inflated inflate_in_order(const StoredChunk& chunk, SerialTeam::Order order, int leftovers) {
  ByteVector in(chunk.misalignment + chunk.bytes.size());
  std::ranges::copy(chunk.bytes, in.data() + chunk.misalignment);
  ByteVector out(chunk.decoded_nbytes, static_cast<std::uint8_t>(leftovers));
  const auto workspace = std::make_unique<slab::inflation::Workspace>();
  std::memset(workspace.get(), leftovers, sizeof *workspace);

  const slab::InflateJob job{in.data() + chunk.misalignment, out.data(),
                             static_cast<std::uint32_t>(chunk.bytes.size()),
                             static_cast<std::uint32_t>(out.size()), chunk.has_fletcher32};
  const SerialTeam team(order);
  const slab::InflateStatus status = slab::inflation::Inflater(team, *workspace, job).run();
  return {status, std::move(out)};
}

}  // namespace

// Twice, to show a step in which lanes depend on each other, or a read of memory not yet written.
Inflated inflate_on_host(const StoredChunk& chunk) {
  Inflated first = inflate_in_order(chunk, SerialTeam::Order::ascending, 0);
  const Inflated second = inflate_in_order(chunk, SerialTeam::Order::descending, 0xa5);
  REQUIRE(first.status == second.status);
  if (first.status == slab::InflateStatus::ok) require_same(second.data, first.data);
  return first;
}

}  // namespace test
