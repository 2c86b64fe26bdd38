#include "dropin/server.hpp"

#include "device/copy.hpp"
#include "device/gpus.hpp"
#include "device/read.hpp"
#include "dropin/spaces.hpp"
#include "dropin/types.hpp"
#include "read/host_read.hpp"

namespace slab::hdf5 {
namespace {

// Makes only two quick calls, since libhdf5 serves one cached element in under a microsecond.
bool selects_few(const Api& api, const Call& call) {
  const Hid space = call.file_space != kWholeSpace ? call.file_space : call.memory_space;
  return space != kWholeSpace && api.type_of_id(space) == IdType::dataspace &&
         api.selected_count(space) < kMinServedElements;
}

// A failure becomes a verdict, so that it is remembered.
template <class Opened>
std::variant<Opened, Verdict> try_to_open(const auto&... arguments) {
  try {
    return Opened::open(arguments...);
  } catch (const Error& error) {
    return error.cause() == Cause::locked ? Verdict::changing : Verdict::error;
  }
}

// H5Dread_multi refuses datasets of several files.
bool are_in_one_file(const Api& api, std::span<const ReadCall> calls) {
  const auto file_of = [&](const ReadCall& call) {
    std::uint64_t number = 0;
    api.file_number.checked(OwnedId(api, api.file_of.checked(call.dataset)), &number);
    return number;
  };
  const std::uint64_t first = file_of(calls[0]);
  return std::ranges::all_of(calls, [&](const ReadCall& call) { return file_of(call) == first; });
}

void read_with_libhdf5(const Api& api, const Call& call, void* buffer) {
  api.read.checked(call.dataset, call.memory_type, call.memory_space, call.file_space,
                   call.transfer_list, buffer);
}

}  // namespace

Verdict Server::offer_read(const ReadCall& call) const {
  if (small_calls_ == SmallCalls::pass && selects_few(api_, call)) {
    first_reads_.note(call.dataset);
    return Verdict::small;
  }
  return serve(call, small_calls_, [](const Transfer& transfer) {
    const Transfer* const only = &transfer;
    read_to_host({&only, 1}, {});
  });
}

// A collective transfer is passed for every dataset, so the ranks cannot part ways here.
Verdict Server::offer_reads(std::span<const ReadCall> calls) const {
  std::optional<Verdict> first_verdict;
  std::vector<const ReadCall*> passed;
  for (const ReadCall& call : calls) {
    const Verdict verdict = offer_read(call);
    if (verdict == Verdict::error) return verdict;
    if (verdict != Verdict::served) passed.push_back(&call);
    if (!first_verdict) first_verdict = verdict;
  }
  if (passed.size() == calls.size()) return first_verdict.value_or(Verdict::small);
  const QuietErrors quiet(api_);
  if (!are_in_one_file(api_, calls)) return Verdict::error;
  for (const ReadCall* call : passed) read_with_libhdf5(api_, *call, call->buffer);
  return Verdict::served;
}

Verdict Server::offer_write(const WriteCall& call) const {
  if (small_calls_ == SmallCalls::pass && selects_few(api_, call)) return Verdict::small;
  if (!is_well_formed(call, call.buffer)) return Verdict::error;
  const std::shared_ptr<KnownDataset> dataset = known_.get(call.dataset);
  const DatasetProfile& profile = dataset->profile;
  if (profile.is_shared) return Verdict::driver;
  if (profile.is_virtual) return Verdict::layout;
  if (!profile.is_filtered) return Verdict::unfiltered;
  if (small_calls_ == SmallCalls::pass && writes_little(call, profile)) return Verdict::small;

  const QuietErrors quiet(api_);
  const auto& target =
      dataset->target.get([&] { return try_to_open<WriteTarget>(api_, call.dataset, profile); });
  if (const Verdict* obstacle = std::get_if<Verdict>(&target)) return *obstacle;
  return std::get<WriteTarget>(target).write(api_, converters_, call, small_calls_);
}

void Server::read_to_device(const ReadCall& call, void* stream) const {
  count_devices();
  const Verdict verdict = serve(call, SmallCalls::serve, [stream](const Transfer& transfer) {
    const Transfer* const only = &transfer;
    slab::read_to_device({&only, 1}, {}, {.stream = stream});
  });
  if (verdict == Verdict::served) return;

  const Bytes target(static_cast<const Byte*>(call.buffer), reach_nbytes(call));
  Buffer copy(target.size());
  if (!target.empty()) {
    check_device_source(target, stream);
    download(target, copy.bytes(), stream);  // For the bytes that libhdf5 leaves alone.
  }
  read_with_libhdf5(api_, call, copy.data());
  if (!target.empty()) copy_with_device(call.buffer, copy.data(), copy.size());
}

Verdict Server::serve(const ReadCall& call, SmallCalls small_calls, Deliver deliver) const {
  const auto note_read = [this](const ReadCall* done) { first_reads_.note(done->dataset); };
  const std::unique_ptr<const ReadCall, decltype(note_read)> reading(&call, note_read);
  if (!is_well_formed(call, call.buffer)) return Verdict::error;
  const std::shared_ptr<KnownDataset> dataset = known_.get(call.dataset);
  if (dataset->profile.obstacle) return *dataset->profile.obstacle;
  if (small_calls == SmallCalls::pass && !is_worthwhile(call, *dataset)) return Verdict::small;

  const QuietErrors quiet(api_);
  const auto& shadow = dataset->shadow.get([&] {
    return try_to_open<ShadowDataset>(api_, call.dataset, dataset->profile, first_reads_);
  });
  if (const Verdict* obstacle = std::get_if<Verdict>(&shadow)) return *obstacle;
  return std::get<ShadowDataset>(shadow).read(api_, converters_, call, small_calls, deliver);
}

// None of these calls can fail, nor after them can those of the cost model. So a small read does
// not have to pay for silencing errors.
bool Server::is_well_formed(const Call& call, const void* buffer) const {
  return buffer != nullptr && api_.type_of_id(call.dataset) == IdType::dataset &&
         (call.file_space == kWholeSpace ||
          (api_.type_of_id(call.file_space) == IdType::dataspace &&
           api_.is_within_shape(call.file_space) > 0));
}

bool Server::is_worthwhile(const ReadCall& call, KnownDataset& dataset) const {
  if (dataset.profile.is_virtual) {  // Its shadow has the last word.
    return call.file_space == kWholeSpace ||
           saturating_multiply<std::uint64_t>(api_.selected_count(call.file_space),
                                              dataset.profile.element_nbytes) >=
               kMinServedVirtualNbytes;
  }
  const Index count = call.file_space == kWholeSpace ? element_count(dataset.profile.shape)
                                                     : api_.selected_count(call.file_space);
  return count >= kMinServedElements &&
         dataset.cost_model.favours_us(api_, dataset.profile, call, count);
}

// The profile's shape will not do, since a dataset that is being written may have grown.
bool Server::writes_little(const WriteCall& call, const DatasetProfile& profile) const {
  const Index count =
      call.file_space != kWholeSpace
          ? api_.selected_count(call.file_space)
          : api_.selected_count(OwnedId(api_, api_.dataset_space.checked(call.dataset)));
  return saturating_multiply<std::uint64_t>(count, profile.element_nbytes) < kMinServedWriteNbytes;
}

std::size_t Server::reach_nbytes(const ReadCall& call) const {
  const QuietErrors quiet(api_);
  const TypePtr type = import_type(api_, call.memory_type);
  if (!is_self_contained(*type)) {
    fail(Cause::unsupported, "elements of {} cannot be used in device memory", to_text(*type));
  }
  return checked_multiply(reach_of(api_, call), type->size, Cause::no_memory, "the buffer's size");
}

}  // namespace slab::hdf5
