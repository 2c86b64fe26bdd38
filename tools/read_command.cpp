#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "tools/npy.hpp"
#include "tools/output_file.hpp"
#include "tools/query.hpp"
#include "tools/text.hpp"
#include "tools/value_text.hpp"

namespace h5slab::tools {
namespace {

// NumPy has no bfloat16, and there is no standard way to print either 16-bit float.
Type choose_memory_type(const Dataset& dataset, bool as_text) {
  Type type = dataset.type().to_native();
  const h5slab_native native = type.info().native;
  if (native == H5SLAB_BFLOAT16 || (native == H5SLAB_FLOAT16 && as_text)) {
    return Type(H5SLAB_FLOAT32);
  }
  return type;
}

// Passes the selected elements to `consume`.
void read_elements(const Query& query, const Type& type, bool device,
                   const std::function<void(std::string_view)>& consume) {
  std::size_t nbytes = 0;
  if (__builtin_mul_overflow(query.space.selected_count(), type.nbytes(), &nbytes)) {
    throw std::bad_alloc();
  }
  const auto elements = std::make_unique_for_overwrite<char[]>(nbytes);
  if (device) {
    const DeviceBuffer buffer(nbytes);
    query.dataset.read_device(buffer.get(), nbytes, nullptr, query.read_as(type));
    buffer.copy_to(elements.get());
  } else {
    query.dataset.read(elements.get(), nbytes, query.read_as(type));
  }
  consume({elements.get(), nbytes});
}

// One line for each row of the last axis, or for each element of a 1-D result.
void write_text(const Query& query, const Type& type, bool device) {
  const ValuePrinter print = make_value_printer(type);
  const std::uint64_t per_line = query.result_shape.size() > 1 ? query.result_shape.back() : 1;
  const std::size_t size = type.nbytes();
  OutputFile out("-");
  std::string text;
  std::uint64_t printed = 0;
  read_elements(query, type, device, [&](std::string_view elements) {
    for (std::size_t at = 0; at < elements.size(); at += size) {
      print(&elements[at], text);
      text += ++printed % per_line == 0 ? '\n' : ' ';
      if (text.size() < 65536) continue;
      out.write(text);
      text.clear();
    }
  });
  out.write(text);
  out.commit();
}

void write_npy(const Query& query, const Type& type, bool device, const std::string& path) {
  std::string header = npy_header(type, query.result_shape);
  OutputFile out(path);
  if (out.is_terminal()) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT, "a .npy file is not for a terminal");
  }
  out.write(header);
  read_elements(query, type, device, [&](std::string_view elements) { out.write(elements); });
  out.commit();
}

}  // namespace

void run_read(const QueryArguments& arguments, const std::string& output) {
  const Query query(arguments);
  const Type type = choose_memory_type(query.dataset, output.empty());
  if (output.empty()) return write_text(query, type, arguments.device);
  if (std::error_code ignored; std::filesystem::equivalent(arguments.file, output, ignored)) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("the output {} is the input", quote(output)));
  }
  write_npy(query, type, arguments.device, output);
}

}  // namespace h5slab::tools
