#include "bench/device/matrix_data.hpp"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <random>

namespace bench {
namespace {

using peer::ok;

struct Event {
  std::int64_t time;
  float x, y, z, energy;
  std::int32_t channel;
  std::uint32_t flags;
};

constexpr std::uint64_t kMeanVariableNbytes = 64;
constexpr std::uint64_t kChunkNbytes = 1 << 20;
constexpr std::uint64_t kVariableRowsPerChunk = 1 << 16;

std::uint64_t rows_of(TableKind kind) {
  if (kind == TableKind::fixed) return Table::kNbytes / sizeof(float);
  return Table::kNbytes / (kind == TableKind::compound ? sizeof(Event) : kMeanVariableNbytes);
}

}  // namespace

Table::Table(TableKind kind, const std::string& name)
    : kind_(kind), name_("table_" + name), rows_(rows_of(kind)) {
  generate();
  if (!std::filesystem::exists(path(0))) write_files();
}

std::string Table::path(std::size_t k) const {
  return data_folder() / fmt::format("{}_{}.h5", name_, k);
}

std::uint64_t Table::rows_in_file(std::size_t k) const {
  return rows_ / std::bit_ceil(k + 1);
}

void Table::generate() {
  if (kind_ == TableKind::string || kind_ == TableKind::list) {
    const std::uint64_t item_nbytes = kind_ == TableKind::list ? sizeof(float) : 1;
    std::minstd_rand engine(1);
    offsets_.resize(rows_ + 1);
    for (std::uint64_t row = 0; row < rows_; ++row) {
      offsets_[row + 1] =
          offsets_[row] + engine() % (2 * kMeanVariableNbytes / item_nbytes + 1) * item_nbytes;
    }
  }
  values_.resize((offset_of(rows_) + 3) / 4 * 4);
  generate_values(0, {reinterpret_cast<float*>(values_.data()), values_.size() / sizeof(float)});
  for_each_in_parallel(values_.size() / kChunkNbytes + 1, [&](int /*thread*/, std::size_t k) {
    const std::size_t end = std::min(values_.size(), (k + 1) * kChunkNbytes);
    for (std::size_t at = k * kChunkNbytes; kind_ == TableKind::string && at < end; ++at) {
      values_[at] = static_cast<std::uint8_t>('a' + values_[at] % 26);
    }
    for (std::size_t at = k * kChunkNbytes; kind_ == TableKind::compound && at < end;
         at += sizeof(Event)) {
      Event event{};
      std::memcpy(&event, &values_[at], sizeof event);
      event.time = static_cast<std::int64_t>(3 * at);
      event.channel = event.channel >> 9 & 63;
      event.flags = event.flags >> 9 & 1;
      std::memcpy(&values_[at], &event, sizeof event);
    }
  });
}

peer::Id Table::make_type() const {
  if (kind_ == TableKind::fixed) return peer::Id(H5Tcopy(H5T_NATIVE_FLOAT));
  if (kind_ == TableKind::list) return peer::Id(H5Tvlen_create(H5T_NATIVE_FLOAT));
  if (kind_ == TableKind::string) return peer::Id(H5Tcreate(H5T_STRING, H5T_VARIABLE));
  peer::Id type(H5Tcreate(H5T_COMPOUND, sizeof(Event)));
  ok(H5Tinsert(type, "time", offsetof(Event, time), H5T_NATIVE_INT64));
  for (std::size_t at = offsetof(Event, x); const char* name : {"x", "y", "z", "energy"}) {
    ok(H5Tinsert(type, name, std::exchange(at, at + sizeof(float)), H5T_NATIVE_FLOAT));
  }
  ok(H5Tinsert(type, "channel", offsetof(Event, channel), H5T_NATIVE_INT32));
  ok(H5Tinsert(type, "flags", offsetof(Event, flags), H5T_NATIVE_UINT32));
  return type;
}

// One file grows, and the shorter ones are copies of it.
void Table::write_files() const {
  const std::string growing = path(0) + ".partial";
  const peer::Id file = peer::create_file(growing);
  const peer::Id x = peer::create_dataset(
      file, "x",
      {.type = make_type(),
       .shape = {0},
       .chunks = {is_variable() ? kVariableRowsPerChunk : kChunkNbytes / offset_of(1)},
       .max_shape = {H5S_UNLIMITED},
       .tweak = is_variable() ? peer::Tweak() : shuffle_and_deflate});
  std::uint64_t written = 0;
  for (std::size_t k = kFiles; k-- > 0;) {
    ok(H5Dset_extent(x, peer::Sizes({rows_in_file(k)})));
    for (const std::uint64_t step = rows_ / 16; written < rows_in_file(k); written += step) {
      write_rows(x, written, step);
    }
    ok(H5Fflush(file, H5F_SCOPE_LOCAL));
    if (k > 0) {
      std::filesystem::copy_file(growing, path(k) + ".partial",
                                 std::filesystem::copy_options::overwrite_existing);
    }
    publish(path(k) + ".partial", path(k));
  }
}

void Table::write_rows(hid_t dataset, std::uint64_t first, std::uint64_t count) const {
  const auto bytes_of = [&](std::uint64_t row, std::uint64_t rows) {
    return std::span(values_).subspan(offset_of(row), offset_of(row + rows) - offset_of(row));
  };
  if (!is_variable()) {
    return write_compressed_chunks(dataset, first, bytes_of(first, count), offset_of(1),
                                   kChunkNbytes / offset_of(1));
  }
  ByteVector copy;
  copy.reserve(bytes_of(first, count).size() + count);
  std::vector<void*> strings;
  std::vector<hvl_t> lists;
  for (std::uint64_t row = first; row < first + count; ++row) {
    const auto bytes = bytes_of(row, 1);
    strings.push_back(copy.data() + copy.size());
    lists.push_back({bytes.size() / sizeof(float), strings.back()});
    copy.insert(copy.end(), bytes.begin(), bytes.end());
    if (kind_ == TableKind::string) copy.push_back(0);
  }
  peer::write_box(
      dataset, {first}, {count},
      kind_ == TableKind::string ? static_cast<const void*>(strings.data()) : lists.data(),
      make_type());
}

}  // namespace bench
