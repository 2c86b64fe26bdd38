#include "support/device_reads.hpp"

#include "capi/common/handles.hpp"
#include "device/cached_read.hpp"
#include "file/access.hpp"
#include "read/host_read.hpp"

namespace test {

h5slab_read_options decoding_on(h5slab_decode decode) {
  auto options = h5slab::defaults<h5slab_read_options>();
  options.decode = decode;
  return options;
}

h5slab_read_report read_by_way_of_device(const h5slab::Dataset& dataset, h5slab::Read how,
                                         h5slab_read_options options, ByteVector& buffer) {
  auto report = h5slab::defaults<h5slab_read_report>();
  options.report = &report;
  how.options = &options;
  const h5slab::DeviceBuffer device(buffer.size());
  device.copy_from(buffer.data());
  const std::span<std::uint32_t> validity = how.validity;
  const h5slab::DeviceBuffer mask(validity.size_bytes());
  mask.copy_from(validity.data());
  how.validity = {static_cast<std::uint32_t*>(mask.get()), validity.size()};
  dataset.read_device(device.get(), buffer.size(), nullptr, how);
  device.copy_to(buffer.data());
  mask.copy_to(validity.data());
  return report;
}

bool device_accepts_chunk(const h5slab::Dataset& line, std::uint64_t first,
                          const h5slab::Space& space, ByteVector& found) try {
  read_by_way_of_device(line, {.file_space = &space}, decoding_on(H5SLAB_DECODE_DEVICE), found);
  return true;
} catch (const h5slab::Error& error) {
  INFO(error.what());
  REQUIRE(error.status() == H5SLAB_ERROR_CORRUPT);
  REQUIRE(std::string(error.what()).find(fmt::format("chunk at ({})", first)) != std::string::npos);
  return false;
}

ByteVector download(const void* device_memory, std::size_t nbytes) {
  ByteVector bytes(nbytes);
  h5slab::check(h5slab_device_copy(bytes.data(), device_memory, nbytes));
  return bytes;
}

void require_same_values(const h5slab::Values& on_device, const h5slab::Values& on_host) {
  const h5slab_values_info& found = on_device.info();
  const h5slab_values_info& expected = on_host.info();
  REQUIRE(found.location == H5SLAB_DEVICE);
  REQUIRE(found.device == 0);
  REQUIRE(h5slab_type_equal(found.type, expected.type) == 1);
  REQUIRE(found.count == expected.count);
  REQUIRE(found.null_count == expected.null_count);
  REQUIRE(found.data_nbytes == expected.data_nbytes);
  REQUIRE(found.child_count == expected.child_count);
  const auto compare = [](const void* device_part, const void* host_part, std::size_t nbytes) {
    if (nbytes == 0) return;
    REQUIRE((device_part == nullptr) == (host_part == nullptr));
    const auto* bytes = static_cast<const std::uint8_t*>(host_part);
    if (bytes != nullptr) require_same(download(device_part, nbytes), {bytes, bytes + nbytes});
  };
  compare(found.data, expected.data, found.data_nbytes);
  compare(found.offsets, expected.offsets, (found.count + 1) * sizeof(std::int64_t));
  compare(found.validity, expected.validity, (found.count + 7) / 8);
  for (std::size_t i = 0; i < found.child_count; ++i) {
    require_same_values(on_device.child(i), on_host.child(i));
  }
}

h5slab::Dataset with_device_cache(const h5slab::Dataset& dataset, std::size_t budget_nbytes) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.chunk_cache_nbytes = H5SLAB_NO_CACHE;
  options.device_cache_nbytes = budget_nbytes;
  const h5slab::Object object = dataset.object();
  return h5slab::File(object.info().file_path, &options).dataset(object.info().path);
}

std::optional<slab::ReadSummary> deliver_from_cache_on_host(const slab::Transfer& transfer,
                                                            slab::BufferOutput& output,
                                                            slab::DeviceCache::Leases* leases) {
  const auto allocate = [](std::size_t nbytes) {
    const auto memory = std::make_shared<ByteVector>(nbytes, 0xee);
    return std::shared_ptr<slab::Byte>(memory, memory->data());
  };
  const auto load = [](const slab::Transfer& tiles, const slab::ReadOptions& options) {
    const slab::Transfer* const only = &tiles;
    return slab::read_to_host({&only, 1}, options);
  };
  return slab::read_through_cache(transfer, {0, output, allocate, load, leases}, {});
}

std::optional<std::uint64_t> read_through_cache_on_host(const h5slab::Dataset& dataset,
                                                        const h5slab::Read& how,
                                                        ByteVector& buffer) {
  const h5slab::Type native = dataset.type().to_native();
  const h5slab::Space whole = dataset.space();
  const slab::DatasetAccess now(dataset.get()->now()->value);
  const slab::Transfer transfer(
      {*now, *(how.memory_type != nullptr ? *how.memory_type : native).get()->type,
       how.memory_space != nullptr ? &how.memory_space->get()->space : nullptr,
       (how.file_space != nullptr ? *how.file_space : whole).get()->space, buffer.data(),
       buffer.size(), how.validity.empty() ? std::nullopt : std::optional(how.validity)});
  if (transfer.element_count() == 0) return std::nullopt;
  slab::HostOutput output(transfer);
  if (const auto summary = deliver_from_cache_on_host(transfer, output, nullptr)) {
    return summary->counts.cache_hits;
  }
  const slab::Transfer* const only = &transfer;
  slab::read_to_host({&only, 1}, {});
  return std::nullopt;
}

}  // namespace test
