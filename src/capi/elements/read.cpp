#include <deque>
#include <limits>

#include "capi/common/opened_dataset.hpp"
#include "capi/common/read_settings.hpp"
#include "device/gpus.hpp"
#include "device/read.hpp"
#include "device/route.hpp"
#include "ops/explain.hpp"
#include "read/host_read.hpp"
#include "read/waves.hpp"

using namespace slab;

namespace {

enum class Mode : std::uint8_t { read, explain };

std::optional<std::span<std::uint32_t>> validity_of(const h5slab_read_request& request) {
  if (request.validity == nullptr) return std::nullopt;
  if (reinterpret_cast<std::uintptr_t>(request.validity) % sizeof(std::uint32_t) != 0) {
    fail(Cause::bad_argument, "the validity mask is not aligned to 4 bytes");
  }
  return std::span(request.validity, request.validity_nbytes / sizeof(std::uint32_t));
}

// A transfer, and all that it borrows.
class PreparedTransfer {
 public:
  PreparedTransfer(const h5slab_read_request& request, Mode mode, int threads)
      : dataset_(request.dataset) {
    in_context([&] { return dataset_->name_in_messages(); },
               [&] { prepare(request, mode, threads); });
  }

  [[nodiscard]] const Transfer* transfer() const { return &transfer_.value(); }

 private:
  void prepare(const h5slab_read_request& request, Mode mode, int threads) {
    type_ = dataset_.type_or_native(request.memory_type);
    if (mode == Mode::explain && type_->has_variable_part()) type_ = dataset_->header().type;
    if (mode == Mode::read && type_->has_variable_part()) {
      fail(Cause::bad_argument, "elements of {} have no fixed size, so they must be read as values",
           to_text(*type_));
    }
    const Transfer& transfer = transfer_.emplace(ReadRequest{
        .dataset = *dataset_,
        .memory_type = *type_,
        .memory_space = request.memory_space != nullptr ? &request.memory_space->space : nullptr,
        .file_space = dataset_.space_or_whole(request.file_space, whole_),
        .buffer = static_cast<Byte*>(request.buffer),
        .buffer_nbytes = request.buffer_nbytes,
        .validity = validity_of(request),
        .threads = threads});
    if (mode == Mode::read && transfer.element_count() > 0) required(request.buffer, "the buffer");
  }

  OpenedDataset dataset_;
  TypePtr type_;
  std::optional<Space> whole_;
  std::optional<Transfer> transfer_;
};

h5slab_read_report make_report(Transfers transfers, const ReadSummary& summary,
                               const Explanation& explanation) {
  const std::optional<DeviceRoute>& route = explanation.route;
  h5slab_read_report report{};
  report.chunks_total = explanation.chunks.total;
  report.chunks_touched = explanation.chunks.touched;
  report.chunks_unwritten = explanation.chunks.unwritten;
  report.uses_libhdf5 = explanation.uses_libhdf5;
  for (const Transfer* transfer : transfers) report.returned_nbytes += transfer->nbytes();
  report.chunks_cached = summary.counts.cache_hits;
  report.pieces = summary.counts.pieces;
  report.reads = summary.counts.reads;
  report.fetched_nbytes = summary.counts.fetched_nbytes;
  report.threads = summary.threads;
  report.chunks_decoded_on_device = summary.counts.decoded_by_sink;
  report.peak_staging_nbytes = summary.peak_memory.staging_nbytes;
  report.peak_scratch_nbytes = summary.peak_memory.scratch_nbytes;
  report.gather = static_cast<h5slab_gather>(route ? route->gather : RunsOn::host);
  report.decode = static_cast<h5slab_decode>(route ? route->decode : RunsOn::host);
  explanation.path.copy(report.path, sizeof report.path - 1);
  return report;
}

void run(Transfers transfers, Mode mode, h5slab_location location, const ReadSettings& settings) {
  const bool is_for_device = location == H5SLAB_DEVICE && !transfers.empty();
  std::optional<DeviceRoute> route;
  ReadSummary summary;
  if (mode == Mode::explain) {
    summary = rehearse_read(transfers, settings.read);
  } else if (is_for_device) {
    const DeviceSummary done = read_to_device(transfers, settings.read, settings.device);
    summary = done.read;
    route = done.route;
  } else {
    summary = read_to_host(transfers, settings.read);
  }
  if (settings.report == nullptr) return;
  const auto choose = [&](Transfers wave) -> std::optional<DeviceRoute> {
    if (route || !is_for_device) return route;
    return choose_route(leader_of(wave), with_host_threads(wave, settings.read, settings.device));
  };
  export_struct(make_report(transfers, summary, explain(transfers, settings.read, choose)),
                settings.report, "the report");
}

void run_one(const h5slab_read_request& request, Mode mode, h5slab_location location,
             const ReadSettings& settings) {
  // "No device" comes first: a caller without a GPU has no buffer to pass either.
  if (mode == Mode::read && location == H5SLAB_DEVICE) count_devices();
  const PreparedTransfer prepared(request, mode, settings.read.threads);
  const Transfer* transfer = prepared.transfer();
  run({&transfer, 1}, mode, location, settings);
}

void run_many(const h5slab_read_request* requests, std::size_t count, h5slab_location location,
              const ReadSettings& settings) {
  if (location == H5SLAB_DEVICE) count_devices();
  std::vector<std::shared_ptr<const Dataset>> held;
  std::vector<const Dataset*> datasets;
  for_each_struct(requests, count, "request", [&](const h5slab_read_request& request) {
    datasets.push_back(held.emplace_back(dataset_of(request.dataset)).get());
  });
  const JointAccess access(std::move(datasets));
  std::deque<PreparedTransfer> prepared;
  std::vector<const Transfer*> transfers;
  for_each_struct(requests, count, "request", [&](const h5slab_read_request& request) {
    transfers.push_back(
        prepared.emplace_back(request, Mode::read, settings.read.threads).transfer());
  });
  run(transfers, Mode::read, location, settings);
}

}  // namespace

h5slab_status h5slab_dataset_read(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                                  const h5slab_space* memory_space, const h5slab_space* file_space,
                                  void* buffer, size_t buffer_nbytes,
                                  const h5slab_read_options* options) {
  return guarded([&] {
    run_one({0, dataset, memory_type, memory_space, file_space, buffer, buffer_nbytes, nullptr, 0},
            Mode::read, H5SLAB_HOST, {options, nullptr});
  });
}

h5slab_status h5slab_dataset_read_device(const h5slab_dataset* dataset,
                                         const h5slab_type* memory_type,
                                         const h5slab_space* memory_space,
                                         const h5slab_space* file_space, void* buffer,
                                         size_t buffer_nbytes, void* stream,
                                         const h5slab_read_options* options) {
  return guarded([&] {
    run_one({0, dataset, memory_type, memory_space, file_space, buffer, buffer_nbytes, nullptr, 0},
            Mode::read, H5SLAB_DEVICE, {options, stream});
  });
}

h5slab_status h5slab_read_many(const h5slab_read_request* requests, size_t count,
                               const h5slab_read_options* options) {
  return guarded([&] { run_many(requests, count, H5SLAB_HOST, {options, nullptr}); });
}

h5slab_status h5slab_read_many_device(const h5slab_read_request* requests, size_t count,
                                      void* stream, const h5slab_read_options* options) {
  return guarded([&] { run_many(requests, count, H5SLAB_DEVICE, {options, stream}); });
}

h5slab_status h5slab_dataset_explain(const h5slab_dataset* dataset, const h5slab_type* memory_type,
                                     const h5slab_space* memory_space,
                                     const h5slab_space* file_space, h5slab_location location,
                                     const h5slab_read_options* options,
                                     h5slab_read_report* report) {
  return guarded([&] {
    checked_enum(location, H5SLAB_DEVICE, "location");
    ReadSettings settings(options, nullptr);
    settings.report = required(report, "the report");
    run_one({0, dataset, memory_type, memory_space, file_space, nullptr,
             std::numeric_limits<size_t>::max(), nullptr, 0},
            Mode::explain, location, settings);
  });
}
