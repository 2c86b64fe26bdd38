#include "query/where/where.hpp"

#include "capi/common/changing.hpp"
#include "capi/common/read_settings.hpp"
#include "query/where/device_where.hpp"
#include "types/native_type.hpp"

using namespace slab;

struct h5slab_hits {
  Where query;
  h5slab_where_report* report;
  std::size_t batch_nbytes = 0;

  void fill_report() const {
    if (report == nullptr) return;
    const WhereSummary& summary = query.summary();
    h5slab_where_report result{};
    result.chunks_touched = summary.counts.tiles_touched;
    result.chunks_read = summary.counts.tiles_read;
    result.threads = summary.counts.threads;
    result.saved_side_file = summary.saved_side_file ? 1 : 0;
    summary.warning.copy(result.warning, sizeof result.warning - 1);
    export_struct(result, report, "the report");
  }
};

namespace {

// `memory_type` is null if no values are wanted.
h5slab_hits start_where(const h5slab_table* table, const char* condition, TypePtr memory_type,
                        const h5slab_space* file_space, const h5slab_where_options* given,
                        std::size_t batch_nbytes = 0) {
  const h5slab_where_options options = import_struct(given, "the where options");
  require_zero(options.reserved);
  if (options.report != nullptr) struct_size_of(options.report, "the report");
  return {{required(table, "the table")->table,
           required(condition, "the condition"),
           std::move(memory_type),
           file_space != nullptr ? &file_space->space : nullptr,
           {ReadSettings(options.read, nullptr).read,
            checked_enum(options.minmax, MinMaxUse::off, "minmax option"),
            options.side_file_folder != nullptr ? options.side_file_folder : ""}},
          options.report,
          batch_nbytes};
}

TypePtr type_of_hits(const h5slab_table* table, const h5slab_type* given) {
  return given != nullptr ? given->type : native_type(required(table, "the table")->table->type());
}

// Sets each of the two that is not NULL to its part of what `find` returns, or to NULL.
template <class Find>
h5slab_status hand_out_hits(h5slab_values** indices, h5slab_values** values, const Find& find) {
  if (indices != nullptr) *indices = nullptr;
  if (values != nullptr) *values = nullptr;
  return guarded([&] {
    std::optional<HitColumns> found = find();
    if (!found) return;
    const auto handle_for = [](Column& column) {
      return std::make_unique<h5slab_values>(
          h5slab_values{std::make_shared<Column>(std::move(column))});
    };
    auto first = handle_for(found->indices);
    if (values != nullptr) *values = handle_for(*found->values).release();
    if (indices != nullptr) *indices = first.release();
  });
}

}  // namespace

h5slab_status h5slab_table_where(const h5slab_table* table, const char* condition,
                                 const h5slab_type* memory_type, const h5slab_space* file_space,
                                 const h5slab_where_options* options, h5slab_values** indices,
                                 h5slab_values** values) {
  return hand_out_hits(indices, values, [&] {
    h5slab_hits hits = start_where(table, condition,
                                   values != nullptr ? type_of_hits(table, memory_type) : nullptr,
                                   file_space, options);
    HitColumns found = hits.query.find_all();
    hits.fill_report();
    return found;
  });
}

h5slab_status h5slab_table_where_device(const h5slab_table* table, const char* condition,
                                        const h5slab_type* memory_type,
                                        const h5slab_space* file_space, int device,
                                        const h5slab_where_options* options,
                                        h5slab_values** indices, h5slab_values** values) {
  return hand_out_hits(indices, values, [&] {
    const h5slab_where_options own = import_struct(options, "the where options");
    require_zero(own.reserved);
    const ReadSettings settings(own.read, nullptr);
    return where_on_device(required(table, "the table")->table,
                           required(condition, "the condition"),
                           values != nullptr ? type_of_hits(table, memory_type) : nullptr,
                           file_space != nullptr ? &file_space->space : nullptr, settings.read,
                           {device, settings.device});
  });
}

h5slab_status h5slab_table_count_where(const h5slab_table* table, const char* condition,
                                       const h5slab_space* file_space,
                                       const h5slab_where_options* options, uint64_t* count) {
  return guarded([&] {
    required(count, "the place for the count");
    h5slab_hits hits = start_where(table, condition, nullptr, file_space, options);
    *count = hits.query.count();
    hits.fill_report();
  });
}

h5slab_status h5slab_hits_open(const h5slab_table* table, const char* condition,
                               const h5slab_type* memory_type, const h5slab_space* file_space,
                               size_t batch_nbytes, const h5slab_where_options* options,
                               h5slab_hits** hits) {
  return open_handle(hits, [&] {
    return start_where(table, condition, type_of_hits(table, memory_type), file_space, options,
                       batch_nbytes != 0 ? batch_nbytes : 64 * kMiB);
  });
}

h5slab_status h5slab_hits_next(h5slab_hits* hits, h5slab_values** indices, h5slab_values** values) {
  return hand_out_hits(indices, values, [&] {
    required(indices, "the place for the indices");
    auto batch =
        required(hits, "the hits")->query.next_batch(hits->batch_nbytes, values != nullptr);
    if (!batch) hits->fill_report();
    return batch;
  });
}

h5slab_status h5slab_hits_close(h5slab_hits* hits) {
  const std::unique_ptr<h5slab_hits> owned(hits);
  return guarded([&] {
    if (hits != nullptr) hits->query.save_indexes();
  });
}
