#include "support/offers.hpp"

#include <h5slab_hdf5.h>

#include "support/random_dataset.hpp"

namespace test {
namespace {

// After some unions, libhdf5 1.10 holds a regular hyperslab that is not the selection, and H5Dread
// overruns its buffers.
bool contradicts_itself(hid_t space, std::size_t rank) {
  if (H5Sis_regular_hyperslab(space) <= 0) return false;
  std::vector<hsize_t> counts(rank);
  std::vector<hsize_t> blocks(rank);
  ok(H5Sget_regular_hyperslab(space, nullptr, nullptr, counts.data(), blocks.data()));
  hsize_t described = 1;
  for (std::size_t axis = 0; axis < rank; ++axis) described *= counts[axis] * blocks[axis];
  return std::cmp_not_equal(described, H5Sget_select_npoints(space));
}

// The other helpers give libhdf5 a combination as points.
void add_random_boxes(Random& random, hid_t space, const Extents& shape) {
  for (std::uint64_t boxes = random.between(1, 4); boxes > 0; --boxes) {
    Extents start;
    Extents count;
    for (const std::uint64_t extent : shape) {
      start.push_back(random.below(extent));
      count.push_back(random.between(1, extent - start.back()));
    }
    peer::select(space, start, {}, count, {}, H5S_SELECT_OR);
    if (contradicts_itself(space, shape.size())) peer::select(space, start, {}, count);
  }
}

}  // namespace

ByteVector Offer::make_buffer() const {
  const Id whole(H5Dget_space(dataset));
  const hid_t space = H5Iget_type(memory_space) == H5I_DATASPACE ? memory_space : whole;
  return Random(1).bytes(H5Sget_simple_extent_npoints(space) * H5Tget_size(type) + 1);
}

ByteVector Offer::read_by_libhdf5(ByteVector buffer) const {
  ok(H5Dread(dataset, type, memory_space, file_space, transfer_list, buffer.data()));
  return buffer;
}

std::unique_ptr<slab::hdf5::Server> make_server(slab::hdf5::SmallCalls small_calls) {
  return std::make_unique<slab::hdf5::Server>(
      [](const char* name) { return h5slab_find_linked(name, nullptr); }, small_calls);
}

Verdict checked_verdict(const slab::hdf5::Server& server, const Offer& offer) {
  const ByteVector before = offer.make_buffer();
  ByteVector found = before;
  const Verdict verdict = server.offer_read(offer.into(found.data()));
  require_same(found, verdict == Verdict::served ? offer.read_by_libhdf5(before) : before);
  return verdict;
}

void for_random_offers(Random& random, const std::function<void(const Offer&)>& use) {
  with_random_sample(random, [&](const Sample& sample) {
    const Id dataset = sample.open_with_peer();
    const Id own_type(H5Dget_type(dataset));
    const Extents shape = peer::shape_of(dataset);
    for (int i = 0; i < 4; ++i) {
      const TwinSpace file = random_selection(random, shape);
      const bool is_combined = H5Sget_select_type(file.theirs) == H5S_SEL_HYPERSLABS &&
                               peer::product(shape) < 20000 && random.one_in(2);
      if (is_combined) add_random_boxes(random, file.theirs, shape);
      const TwinSpace memory = random_memory_selection(random, H5Sget_select_npoints(file.theirs));
      const NumberType other = number_types().at(random.below(10));
      const bool is_all = H5Sget_select_type(file.theirs) == H5S_SEL_ALL;
      // libhdf5 1.10 overruns its own buffer as it gives such a selection a higher rank.
      const bool is_one_point = H5Sget_select_type(memory.theirs) == H5S_SEL_POINTS &&
                                H5Sget_select_npoints(memory.theirs) == 1;
      INFO("file " << file.description << (is_combined ? " and more" : "") << ", memory "
                   << memory.description);
      use({dataset, random.one_of<hid_t>({own_type, own_type, other.little, other.big}),
           random.one_in(3) || is_one_point ? H5S_ALL : hid_t{memory.theirs},
           is_all && random.one_in(2) ? H5S_ALL : hid_t{file.theirs}});
    }
  });
}

}  // namespace test
