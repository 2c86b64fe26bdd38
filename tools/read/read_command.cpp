#include <fmt/core.h>

#include <functional>

#include "tools/commands.hpp"
#include "tools/common/numbers.hpp"
#include "tools/common/output_type.hpp"
#include "tools/common/overwriting.hpp"
#include "tools/common/printer.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/query.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/read/csv.hpp"
#include "tools/read/destination.hpp"
#include "tools/read/value_text.hpp"

namespace h5slab::tools {
namespace {

struct ReadArguments : QueryArguments {
  Destination destination;
};

using ConsumeBatch = std::function<void(const h5slab_batch&)>;

void read_through_device(const Query& query, const Type& type, Progress& progress,
                         const ConsumeBatch& consume) {
  auto whole = defaults<h5slab_batch>();
  whole.count = query.space.selected_count();
  if (__builtin_mul_overflow(whole.count, type.nbytes(), &whole.data_nbytes)) {
    throw std::bad_alloc();
  }
  const DeviceBuffer buffer(whole.data_nbytes);
  const h5slab_read_options options = progress.watching(query.options);
  query.dataset.read_device(buffer.get(), buffer.nbytes(), nullptr,
                            {&type, nullptr, &query.space, &options});
  std::vector<char> elements(buffer.nbytes());
  buffer.copy_to(elements.data());
  whole.data = elements.data();
  consume(whole);
}

void read_elements(const Query& query, const Type& type, const ReadArguments& arguments,
                   bool shows_progress, const ConsumeBatch& consume) {
  Progress progress(arguments.dataset, static_cast<double>(query.space.selected_count()),
                    shows_progress);
  if (arguments.device) return read_through_device(query, type, progress, consume);
  Batches batches = query.dataset.batches(choose_batch_nbytes(query.dataset, type, query.axes),
                                          query.read_as(type));
  while (const auto batch = batches.next()) {
    consume(*batch);
    progress.advance(batch->count);
  }
}

// It writes one line for each row of the last axis, or for each element of a 1-D result. In CSV,
// each record has a line.
void write_text(const Query& query, const ReadArguments& arguments) {
  const Type type = output_type(query.dataset.type(), OutputFormat::text);
  const bool is_csv = arguments.destination.format() == DataFormat::csv;
  const bool has_header = is_csv && type.info().type_class == H5SLAB_CLASS_COMPOUND;
  const std::uint64_t per_line =
      query.result_shape.size() > 1 && !has_header ? query.result_shape.back() : 1;
  const auto append = is_csv ? append_csv : append_value;
  const char separator = is_csv ? ',' : ' ';
  Printer out(arguments.destination.path());
  if (has_header) out.print("{}\n", csv_header(type));
  std::string text;
  read_elements(query, type, arguments, !out.may_be_on_screen(), [&](const h5slab_batch& batch) {
    const Column column = Column::of_batch(type, batch);
    for (std::uint64_t i = 0; i < batch.count; ++i) {
      text.clear();
      append(column, column.element(i), text);
      text += (batch.first + i + 1) % per_line == 0 ? '\n' : separator;
      out.write(text);
    }
  });
  out.finish();
}

void write_binary(const Query& query, const ReadArguments& arguments) {
  const Type type = output_type(query.dataset.type(), OutputFormat::npy);
  const std::string header =
      binary_header(arguments.destination.format(), type, query.result_shape);
  OutputFile out(arguments.destination.path());
  refuse_binary_on_terminal(out.is_terminal());
  out.write(header);
  read_elements(query, type, arguments, true, [&](const h5slab_batch& batch) {
    out.write({static_cast<const char*>(batch.data), batch.data_nbytes});
  });
  out.commit();
}

}  // namespace

int run_read(CommandLine& line) {
  ReadArguments arguments;
  arguments.destination.declare(line);
  arguments.declare_device(line);
  arguments.declare(line);
  line.parse(R"(
  h5slab read run.h5 /x 1::10 -o out.npy    every 10th element, into a NumPy file
  h5slab read run.h5 /cube '::2,5,:'        as text, a line for each row
  h5slab read run.h5 /events -o out.csv     a table, with its field names on top
  h5slab read run.h5 /x 1::10 --device      by way of the GPU)");
  arguments.check_device();

  const Query query(arguments);
  refuse_to_overwrite(arguments.file, arguments.destination.path());
  refuse_to_overwrite(query.dataset.object(), arguments.destination.path());
  (arguments.destination.is_binary() ? write_binary : write_text)(query, arguments);
  return 0;
}

}  // namespace h5slab::tools
