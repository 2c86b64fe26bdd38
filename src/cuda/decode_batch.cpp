#include "cuda/decode_batch.hpp"

#include <algorithm>

#include "cuda/kernels/collect_kernel.hpp"
#include "cuda/kernels/inflate_kernel.hpp"
#include "cuda/kernels/lz4_kernel.hpp"
#include "cuda/trace.hpp"

namespace slab {
namespace {

// Each job has a byte for its status.
constexpr std::size_t kMaxJobsPerLaunch =
    UploadBatch::kJobTableNbytes / (std::max(sizeof(InflateJob), sizeof(Lz4Job)) + 1);
static_assert(kMaxLz4JobsPerChunk <= kMaxJobsPerLaunch);

// A union of hyperslabs can have any number of patterns in a chunk, and they wait in host memory.
constexpr std::size_t kMaxWaitingPatterns = 2048;

bool may_be_short(const Dataset& dataset, Coordinates chunk) {
  return dataset.header().needed_nbytes(chunk) < dataset.header().chunk_nbytes;
}

void check_status(InflateStatus status, const InflateJob& job, const Filter& filter) {
  switch (status) {
    case InflateStatus::ok: return;
    case InflateStatus::wrong_fletcher32: fail(Cause::corrupt, "fletcher32: the checksum is wrong");
    case InflateStatus::wrong_size:
      fail(Cause::corrupt, "deflate: the stream does not give the expected {} bytes",
           job.out_nbytes);
    default: in_context([&] { return to_text(filter); }, fail_damaged_stream);
  }
}

// The kernel touches each job and status once, so it does that in pinned memory.
template <class Job, class Status>
const Status* launch_jobs(const std::vector<Job>& jobs, Status failure, Byte* table,
                          cudaError_t (*kernel)(const Job*, Status*, std::uint32_t, cudaStream_t),
                          cudaStream_t stream) {
  if (jobs.empty()) return nullptr;
  auto* const pinned_jobs = reinterpret_cast<Job*>(table);
  auto* const statuses = reinterpret_cast<Status*>(pinned_jobs + jobs.size());
  std::ranges::copy(jobs, pinned_jobs);
  std::fill_n(statuses, jobs.size(), failure);  // Only the kernel reports success.
  check_cuda(kernel(pinned_jobs, statuses, static_cast<std::uint32_t>(jobs.size()), stream),
             "launch the decoder");
  return statuses;
}

}  // namespace

bool DecodeBatch::is_full(const Transfer& current) const {
  const std::size_t more = lz4_jobs_.empty() ? 1 : most_lz4_jobs(current.plan().tile_nbytes());
  return std::max(job_count(), chunks_.size()) + more > kMaxJobsPerLaunch ||
         pieces_.pattern_count() >= kMaxWaitingPatterns;
}

void DecodeBatch::add(const Transfer& current, const Piece& piece, const ChunkInTransit& chunk,
                      const CompressedForm& form, bool has_landed) {
  const Dataset& dataset = current.dataset();
  Chunk added{&dataset, {chunk.out, form.arrangement}, form.filter, has_landed};
  const std::size_t lz4_job_count = lz4_jobs_.size();
  try {
    added.planes = in_context([&] { return dataset.header().describe_chunk(piece.chunk()); },
                              [&] { return add_jobs(chunk, form, dataset.header().type->size); });
  } catch (const Error& error) {
    if (error.cause() != Cause::unsupported && !may_be_short(dataset, piece.chunk())) throw;
    lz4_jobs_.resize(lz4_job_count);
    added.needs_host = true;
  }
  added.jobs_end = job_count();
  chunks_.push_back(added);
  pieces_.append(piece.list, piece.number);
}

std::optional<BlockPlanes> DecodeBatch::add_jobs(ChunkInTransit chunk, const CompressedForm& form,
                                                 std::size_t element_nbytes) {
  if (form.method == CompressedForm::Method::deflate) {
    inflate_jobs_.push_back({chunk.in, chunk.out.data(),
                             static_cast<std::uint32_t>(chunk.stored.size()),
                             static_cast<std::uint32_t>(chunk.out.size()), form.has_fletcher32});
    return std::nullopt;
  }
  // The host reads the framing, so it is the one to verify the bytes.
  if (form.has_fletcher32) {
    chunk.stored = in_context([] { return std::string("fletcher32"); },
                              [&] { return kFletcher32.decode({}, chunk.stored, {}); });
  }
  return in_context(
      [&] { return to_text(*form.filter); },
      [&] { return add_lz4_jobs(form.filter->id, chunk, element_nbytes, lz4_jobs_); });
}

void DecodeBatch::launch(Byte* table, cudaStream_t stream) {
  const TraceRange range("decode");
  inflate_statuses_ =
      launch_jobs(inflate_jobs_, InflateStatus::damaged, table, launch_inflate, stream);
  lz4_statuses_ = launch_jobs(lz4_jobs_, false, table, launch_lz4, stream);
}

void DecodeBatch::finish(const Transfer& current, Sink& sink, UploadBatch& uploads,
                         MutableBytes room) {
  for (std::size_t number = 0; number < chunks_.size(); ++number) {
    in_context([&] { return describe_chunk(number, current); },
               [&] {
                 check_statuses(number);
                 if (chunks_[number].needs_host) decode_on_host(number, uploads.stream());
               });
  }
  std::vector<std::size_t> landed;
  for (std::size_t number = 0; number < chunks_.size(); ++number) {
    const Chunk& chunk = chunks_[number];
    if (!chunk.has_landed) {
      gather(number, chunk.decoded.bytes.data(), sink);
    } else if (chunk.planes || chunk.decoded.arrangement != Arrangement::plain ||
               current.result().validity() != nullptr) {
      landed.push_back(number);
    }
  }
  uploads.queue();
  gather_landed(landed, sink, uploads, room);
}

void DecodeBatch::check_statuses(std::size_t number) {
  Chunk& chunk = chunks_[number];
  try {
    for (std::size_t job = number == 0 ? 0 : chunks_[number - 1].jobs_end; job < chunk.jobs_end;
         ++job) {
      if (inflate_statuses_ != nullptr) {
        check_status(inflate_statuses_[job], inflate_jobs_[job], *chunk.filter);
      } else if (!lz4_statuses_[job]) {
        in_context([&] { return to_text(*chunk.filter); }, fail_damaged_stream);
      }
    }
  } catch (const Error&) {
    if (!may_be_short(*chunk.dataset, pieces_.chunk(number))) throw;
    chunk.needs_host = true;
  }
}

// The device takes only whole chunks. The host tells a short one from a damaged one.
void DecodeBatch::decode_on_host(std::size_t number, const StagingStream& stream) {
  Chunk& chunk = chunks_[number];
  const DatasetHeader& header = chunk.dataset->header();
  const Container& file = chunk.dataset->file().container();
  const Coordinates place = pieces_.chunk(number);
  const ChunkLocation location = chunk.dataset->locate(*open_chunk_index(file, header), place);
  CodecScratch scratch;
  Buffer elements(header.chunk_nbytes);
  file.read(location.address, scratch[0].reset(location.nbytes));
  header.pipeline.decode_whole(scratch[0].bytes(), location.skipped_filters,
                               header.needed_nbytes(place), scratch, nullptr, elements.bytes());
  check_cuda(cudaMemcpyAsync(const_cast<Byte*>(chunk.decoded.bytes.data()), elements.data(),
                             elements.size(), cudaMemcpyDefault, stream.get()),
             "send a chunk");
  stream.drain();
  chunk.decoded.arrangement = Arrangement::plain;
  chunk.planes.reset();
}

void DecodeBatch::gather(std::size_t number, const Byte* decoded, Sink& sink) const {
  const Chunk& chunk = chunks_[number];
  ChunkView view = view_of({{decoded, chunk.decoded.bytes.size()}, chunk.decoded.arrangement},
                           chunk.dataset->header().type->size);
  BitLayout layout;
  if (chunk.planes) {
    layout.planes = *chunk.planes;
    view = {decoded, 0, 1, 1, &layout};
  }
  view.is_on_device = true;
  pieces_.for_each_pattern(number, [&](const Pattern& pattern) { sink.deliver(view, pattern); });
}

// A gather cannot work in place, so these chunks first move out of its way, a few at a time.
void DecodeBatch::gather_landed(std::span<const std::size_t> numbers, Sink& sink,
                                UploadBatch& uploads, MutableBytes room) const {
  const std::size_t nbytes = chunks_[0].decoded.bytes.size();
  const std::size_t most = std::min(room.size() / nbytes, kMaxCollected);
  std::vector<const Byte*> sources;
  for (; !numbers.empty(); numbers = numbers.subspan(sources.size())) {
    sources.clear();
    for (const std::size_t number : numbers.first(std::min(most, numbers.size()))) {
      sources.push_back(chunks_[number].decoded.bytes.data());
    }
    check_cuda(launch_collect(sources, nbytes, room.data(), uploads.stream().get()),
               "move decoded chunks");
    for (std::size_t k = 0; k < sources.size(); ++k) {
      gather(numbers[k], room.data() + k * nbytes, sink);
    }
    uploads.queue();
  }
}

std::string DecodeBatch::describe_chunk(std::size_t number, const Transfer& current) const {
  const Dataset& dataset = *chunks_[number].dataset;
  std::string chunk = dataset.header().describe_chunk(pieces_.chunk(number));
  if (&dataset == &current.dataset()) return chunk;
  return fmt::format("decoded together with {}, whose {}", dataset.name_in_messages(), chunk) +
         " is at fault";
}

}  // namespace slab
