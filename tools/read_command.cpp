#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "tools/npy.hpp"
#include "tools/output_file.hpp"
#include "tools/output_type.hpp"
#include "tools/query.hpp"
#include "tools/text.hpp"
#include "tools/value_text.hpp"

namespace h5slab::tools {
namespace {

using ConsumeBatch = std::function<void(const h5slab_batch&)>;

void read_through_device(const Query& query, const Type& type, const ConsumeBatch& consume) {
  auto whole = defaults<h5slab_batch>();
  whole.count = query.space.selected_count();
  if (__builtin_mul_overflow(whole.count, type.nbytes(), &whole.data_nbytes)) {
    throw std::bad_alloc();
  }
  const DeviceBuffer buffer(whole.data_nbytes);
  query.dataset.read_device(buffer.get(), buffer.nbytes(), nullptr, query.read_as(type));
  std::vector<char> elements(buffer.nbytes());
  buffer.copy_to(elements.data());
  whole.data = elements.data();
  consume(whole);
}

// Room for a whole row of chunks, within reason, so that none is decoded twice.
std::size_t choose_batch_nbytes(const Query& query, const Type& type) {
  constexpr double kLeast = 64 << 20;
  constexpr double kMost = 1 << 30;
  const h5slab_dataset_info info = query.dataset.info();
  if (info.filter_count == 0 || query.axes.empty() || query.axes[0].count == 0) {
    return static_cast<std::size_t>(kLeast);
  }
  const h5slab_axis& outer = query.axes[0];
  const std::uint64_t rows =
      std::min(outer.count, (info.chunk_shape[0] - 1) / std::abs(outer.step) + 1);
  const std::uint64_t count = query.space.selected_count() / outer.count * rows;
  return static_cast<std::size_t>(
      std::clamp(static_cast<double>(count) * static_cast<double>(type.nbytes()), kLeast, kMost));
}

void read_elements(const Query& query, const Type& type, bool device, const ConsumeBatch& consume) {
  if (device) return read_through_device(query, type, consume);
  Batches batches = query.dataset.batches(choose_batch_nbytes(query, type), query.read_as(type));
  while (const auto batch = batches.next()) consume(*batch);
}

// One line for each row of the last axis, or for each element of a 1-D result.
void write_text(const Query& query, bool device) {
  const Type type = output_type(query.dataset.type(), OutputFormat::text);
  const std::uint64_t per_line = query.result_shape.size() > 1 ? query.result_shape.back() : 1;
  OutputFile out("-");
  std::string text;
  read_elements(query, type, device, [&](const h5slab_batch& batch) {
    const ValuePrinter print = batch.values != nullptr
                                   ? make_value_printer(Values::copy_of(batch.values))
                                   : make_value_printer(type, batch.data);
    for (std::uint64_t i = 0; i < batch.count; ++i) {
      print(i, text);
      text += (batch.first + i + 1) % per_line == 0 ? '\n' : ' ';
      if (text.size() < 65536) continue;
      out.write(text);
      text.clear();
    }
  });
  out.write(text);
  out.commit();
}

void write_npy(const Query& query, bool device, const std::string& path) {
  const Type type = output_type(query.dataset.type(), OutputFormat::npy);
  const std::string header = npy_header(type, query.result_shape);
  OutputFile out(path);
  if (out.is_terminal()) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "a .npy file is not for a terminal");
  }
  out.write(header);
  read_elements(query, type, device, [&](const h5slab_batch& batch) {
    out.write({static_cast<const char*>(batch.data), batch.data_nbytes});
  });
  out.commit();
}

}  // namespace

void run_read(const QueryArguments& arguments, const std::string& output) {
  const Query query(arguments);
  if (output.empty()) return write_text(query, arguments.device);
  if (std::error_code ignored; std::filesystem::equivalent(arguments.file, output, ignored)) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("the output {} is the input", quote(output)));
  }
  write_npy(query, arguments.device, output);
}

}  // namespace h5slab::tools
