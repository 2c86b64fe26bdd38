#include "dropin/read_server.hpp"

#include "device/copy.hpp"
#include "device/gpus.hpp"
#include "device/read.hpp"
#include "dropin/spaces.hpp"
#include "dropin/types.hpp"
#include "read/host_read.hpp"

namespace slab::hdf5 {
namespace {

// Makes only two quick calls, since libhdf5 serves one cached element in under a microsecond.
bool selects_few(const Api& api, const ReadCall& call) {
  const Hid space = call.file_space != kWholeSpace ? call.file_space : call.memory_space;
  return space != kWholeSpace && api.type_of_id(space) == IdType::dataspace &&
         api.selected_count(space) < kMinServedElements;
}

std::variant<ShadowDataset, Verdict> try_to_open(const Api& api, Hid dataset,
                                                 const DatasetProfile& profile) {
  try {
    return ShadowDataset::open(api, dataset, profile);
  } catch (const Error& error) {
    return error.cause() == Cause::locked ? Verdict::changing : Verdict::error;
  }
}

}  // namespace

Verdict ReadServer::offer_read(const ReadCall& call) const {
  if (small_reads_ == SmallReads::pass && selects_few(api_, call)) return Verdict::small;
  return serve(call, small_reads_,
               [](const Transfer& transfer) { HostOutput(transfer).read_all({}); });
}

void ReadServer::read_to_device(const ReadCall& call, void* stream) const {
  count_devices();
  const Verdict verdict = serve(call, SmallReads::serve, [stream](const Transfer& transfer) {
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
  api_.read.checked(call.dataset, call.memory_type, call.memory_space, call.file_space,
                    call.transfer_list, copy.data());
  if (!target.empty()) copy_with_device(call.buffer, copy.data(), copy.size());
}

Verdict ReadServer::serve(const ReadCall& call, SmallReads small_reads, Deliver deliver) const {
  if (!is_well_formed(call)) return Verdict::error;
  const std::shared_ptr<KnownDataset> dataset = known_.get(call.dataset);
  if (dataset->profile.obstacle) return *dataset->profile.obstacle;
  if (small_reads == SmallReads::pass && !is_worthwhile(call, *dataset)) return Verdict::small;

  const QuietErrors quiet(api_);
  const auto& shadow =
      dataset->shadow.get([&] { return try_to_open(api_, call.dataset, dataset->profile); });
  if (const Verdict* obstacle = std::get_if<Verdict>(&shadow)) return *obstacle;
  return std::get<ShadowDataset>(shadow).read(api_, converters_, call, deliver);
}

// None of these calls can fail, nor after them can those of the cost model. So a small read does
// not have to pay for silencing errors.
bool ReadServer::is_well_formed(const ReadCall& call) const {
  return call.buffer != nullptr && api_.type_of_id(call.dataset) == IdType::dataset &&
         (call.file_space == kWholeSpace ||
          (api_.type_of_id(call.file_space) == IdType::dataspace &&
           api_.is_within_shape(call.file_space) > 0));
}

bool ReadServer::is_worthwhile(const ReadCall& call, KnownDataset& dataset) const {
  const Index count = call.file_space == kWholeSpace ? element_count(dataset.profile.shape)
                                                     : api_.selected_count(call.file_space);
  return count >= kMinServedElements &&
         dataset.cost_model.favours_us(api_, dataset.profile, call, count);
}

std::size_t ReadServer::reach_nbytes(const ReadCall& call) const {
  const QuietErrors quiet(api_);
  const TypePtr type = import_type(api_, call.memory_type);
  if (!is_self_contained(*type)) {
    fail(Cause::unsupported, "elements of {} cannot be used in device memory", to_text(*type));
  }
  return checked_multiply(reach_of(api_, call), type->size, Cause::no_memory, "the buffer's size");
}

}  // namespace slab::hdf5
