#include "dropin/cost_model.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "dropin/borrowed_object.hpp"
#include "dropin/driver.hpp"
#include "dropin/spaces.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab::hdf5 {
namespace {

// These are nanoseconds. What we save is put low, and what we spend high.
constexpr double kSavedPerChunk = 1000;
constexpr double kSavedPerPoint = 50;
constexpr double kSavedPerRun = 4;  // A run is of elements that are neighbours in the file.
constexpr double kSavedPerRunInChunks = 12;
constexpr double kSavedPerDecodedByte = 1;
constexpr double kSavedPerCopiedByte = 0.005;
constexpr double kSpentPerRead = 50'000;  // That is enough to open the dataset for ourselves.
constexpr double kSpentPerBlock = 1000;   // We build an irregular selection anew, block by block.
constexpr double kSpentPerFetchedByte = 0.05;  // This counts where libhdf5 has the byte cached.

// With fewer elements than this, their arrangement cannot tip the scale.
constexpr Index kFewestToArrange = 1024;

double times(std::integral auto count, double each) {
  return static_cast<double>(count) * each;
}

struct ChunkSpan {
  // This is the fewest chunks that the bounding box could touch, wherever it lay. An exact count
  // would make a loop of reads change sides at each chunk's edge, and decode those chunks twice.
  Index count = 1;
  Size first = 0;  // This number identifies the first chunk.
};

ChunkSpan span_of(const Api& api, const DatasetProfile& profile, Hid space) {
  const std::size_t rank = profile.chunk_shape.size();
  ChunkSpan span;
  if (rank == 0) return span;
  const auto [low, high] = Bounds(api, space, profile.shape);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const Index chunk = profile.chunk_shape[axis];
    const auto length = static_cast<Index>(high[axis] - low[axis] + 1);
    span.count = saturating_multiply(span.count, ceil_div(length, chunk));
    span.first = span.first * profile.shape[axis] + low[axis] / chunk;
  }
  return span;
}

double saved_in_gathering(const Api& api, const DatasetProfile& profile, Hid space, Index count) {
  const std::size_t rank = profile.shape.size();
  if (space == kWholeSpace || rank == 0 || count < kFewestToArrange) return 0;
  const SelectionType type = api.selection_type(space);
  if (type == SelectionType::points) return times(count, kSavedPerPoint);
  if (type != SelectionType::hyperslabs || api.is_regular(space) <= 0) return 0;
  PerAxis strides{};
  PerAxis counts{};
  PerAxis blocks{};
  api.hyperslab.checked(space, nullptr, strides.data(), counts.data(), blocks.data());
  const std::size_t last = rank - 1;
  const bool has_gaps = counts[last] > 1 && strides[last] > blocks[last];
  const double each = profile.chunk_shape.empty() ? kSavedPerRun : kSavedPerRunInChunks;
  return has_gaps ? times(count / blocks[last], each) : 0;
}

double spent_in_importing(const Api& api, Hid space) {
  const bool is_irregular = api.type_of_id(space) == IdType::dataspace &&
                            api.selection_type(space) == SelectionType::hyperslabs &&
                            api.is_regular(space) == 0;
  return is_irregular ? times(api.block_count.checked(space), kSpentPerBlock) : 0;
}

std::size_t chunk_cache_nbytes(const Api& api, Hid dataset) {
  // The access list may hold a communicator for external links, and copying that is collective. So
  // we assume the default of libhdf5 2.
  if (api.may_use_mpi()) return 8 * kMiB;
  std::size_t nbytes = 0;
  api.chunk_cache.checked(OwnedId(api, api.dataset_access.checked(dataset)), nullptr, &nbytes,
                          nullptr);
  return nbytes;
}

}  // namespace

DatasetProfile::DatasetProfile(const Api& api, Hid dataset) {
  const QuietErrors quiet(api);
  is_shared = may_be_shared(api, dataset);
  is_shared ? parse_header(api, dataset) : ask_libhdf5(api, dataset);
  // Once MPI has started, libhdf5 cannot be asked where it looks for sources.
  if (is_virtual && api.may_use_mpi()) obstacle = Verdict::layout;
  if (is_virtual || !chunk_shape.empty()) cache_nbytes = chunk_cache_nbytes(api, dataset);
}

void DatasetProfile::ask_libhdf5(const Api& api, Hid dataset) {
  if (api.dataset_offset(dataset) < 0) {  // Only contiguous data has one, and it is quick to ask.
    const OwnedId creation(api, api.dataset_creation.checked(dataset));
    const LayoutType layout = api.layout.checked(creation);
    is_virtual = layout == LayoutType::virtual_dataset;
    if (layout == LayoutType::chunked) {
      PerAxis extents;
      const int rank = api.chunk_shape.checked(creation, kMaxRank, extents.data());
      chunk_shape = checked_shape(std::span(extents).first(rank));
      is_filtered = api.filter_count.checked(creation) > 0;
    }
  }
  if (!is_virtual) shape = extent_of(api, OwnedId(api, api.dataset_space.checked(dataset))).shape;
  element_nbytes =
      static_cast<Index>(api.type_size(OwnedId(api, api.dataset_type.checked(dataset))));
}

// libhdf5 is not asked, since the ranks that share a file may have to read its metadata together.
void DatasetProfile::parse_header(const Api& api, Hid dataset) try {
  const auto found = BorrowedObject::find(api, dataset, {});
  if (const Verdict* verdict = std::get_if<Verdict>(&found)) {
    obstacle = *verdict;
    return;
  }
  const DatasetHeader header(std::get<BorrowedObject>(found).object.header(ObjectKind::dataset));
  is_virtual = header.is_virtual();
  shape = header.extent.shape;
  element_nbytes = header.type->size;
  if (header.layout.layout_class == LayoutClass::chunked) chunk_shape = header.chunk_shape;
  is_filtered = !header.pipeline.empty();
} catch (const Error&) {
  obstacle = Verdict::driver;
}

bool CostModel::favours_us(const Api& api, const DatasetProfile& profile, const ReadCall& call,
                           Index count) {
  const ChunkSpan span = span_of(api, profile, call.file_space);
  const Index chunks = std::min(count, span.count);
  const double touched_nbytes = times(chunks, static_cast<double>(profile.chunk_nbytes()));
  const double result_nbytes = times(count, static_cast<double>(profile.element_nbytes));

  // Once a read has begun in the same chunk as the one before, we expect more of that, and leave
  // what fits in libhdf5's cache to it, unless the read is worth it for itself.
  constexpr auto kRelaxed = std::memory_order_relaxed;
  if (last_first_chunk_.load(kRelaxed) == span.first) has_revisited_.store(true, kRelaxed);
  last_first_chunk_.store(span.first, kRelaxed);
  const bool expects_hits =
      has_revisited_.load(kRelaxed) && touched_nbytes <= static_cast<double>(profile.cache_nbytes);

  double saved = times(chunks, kSavedPerChunk) + result_nbytes * kSavedPerCopiedByte +
                 saved_in_gathering(api, profile, call.file_space, count) - kSpentPerRead;
  if (profile.is_filtered) {
    saved += (expects_hits ? result_nbytes : touched_nbytes) * kSavedPerDecodedByte;
  } else if (expects_hits) {
    saved -= touched_nbytes * kSpentPerFetchedByte;
  }
  return saved > 0 && saved > spent_in_importing(api, call.file_space) +
                                  spent_in_importing(api, call.memory_space);
}

}  // namespace slab::hdf5
