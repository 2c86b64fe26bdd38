#include "query/table.hpp"

#include "capi/common/changing.hpp"
#include "capi/common/read_settings.hpp"
#include "capi/common/storage.hpp"
#include "query/merge/device_merge.hpp"
#include "query/merge/merge_into.hpp"
#include "query/merge/merger.hpp"
#include "query/searchsorted.hpp"

using namespace slab;

namespace {

const Table& table_of(const h5slab_table* handle) {
  return *required(handle, "the table")->table;
}

SortKey to_sort_key(const h5slab_sort_key& key) {
  return {required(key.column, "a key's column"), key.is_descending != 0};
}

struct MergeArguments {
  MergeArguments(std::span<const h5slab_table* const> given_tables,
                 std::span<const h5slab_sort_key> given_keys,
                 const h5slab_merge_options* given_options) {
    for (const h5slab_table* table : given_tables) {
      tables.push_back(required(table, "a table")->table);
    }
    for (const h5slab_sort_key& key : given_keys) keys.push_back(to_sort_key(key));
    const h5slab_merge_options own = import_struct(given_options, "the merge options");
    require_zero(own.reserved);
    options = work_options(own.threads, own.memory_nbytes != 0 ? own.memory_nbytes : 256 * kMiB,
                           own.progress, own.progress_context);
  }

  std::vector<std::shared_ptr<const Table>> tables;
  std::vector<SortKey> keys;
  WorkOptions options;
};

}  // namespace

h5slab_status h5slab_table_open(const h5slab_object* object, h5slab_table** table) {
  return open_handle(table, [&] { return std::make_shared<Table>(object_of(object)); });
}

h5slab_status h5slab_table_type(const h5slab_table* table, h5slab_type** type) {
  return open_handle(type, [&] { return table_of(table).type(); });
}

h5slab_status h5slab_table_space(const h5slab_table* table, h5slab_space** space) {
  return open_handle(space, [&] { return Space(TableAccess(table_of(table)).extent()); });
}

h5slab_status h5slab_table_close(h5slab_table* table) {
  return close_handle(table);
}

h5slab_status h5slab_table_searchsorted(const h5slab_table* table, const h5slab_sort_key* key,
                                        h5slab_side side, const h5slab_type* type, size_t count,
                                        const void* numbers, uint64_t* rows) {
  return guarded([&] {
    const Datatype& given = *required(type, "the type")->type;
    const TypePtr comparable = comparable_type(given);
    if (comparable == nullptr || *comparable != given) {
      fail(Cause::bad_argument, "expected native integers, float32 or float64, found {}",
           to_text(given));
    }
    const Bytes first = items(static_cast<const Byte*>(numbers), count, "the numbers");
    items(rows, count, "the place for the rows");
    searchsorted(table_of(table), to_sort_key(*required(key, "the key")),
                 checked_enum(side, Side::right, "side"),
                 {scalar_of(given), first.data(), static_cast<Index>(count)}, {rows, count});
  });
}

h5slab_status h5slab_merge(const h5slab_table* const* tables, size_t table_count,
                           const h5slab_sort_key* keys, size_t key_count,
                           const h5slab_merge_options* options, h5slab_values** values) {
  return open_handle(values, [&] {
    const MergeArguments given(items(tables, table_count, "the tables"),
                               items(keys, key_count, "the keys"), options);
    return std::make_shared<Column>(merge(given.tables, given.keys, given.options));
  });
}

h5slab_status h5slab_merge_device(const h5slab_table* const* tables, size_t table_count,
                                  const h5slab_sort_key* keys, size_t key_count, int device,
                                  const h5slab_merge_options* options, h5slab_values** values) {
  return open_handle(values, [&] {
    const MergeArguments given(items(tables, table_count, "the tables"),
                               items(keys, key_count, "the keys"), options);
    return std::make_shared<Column>(
        merge_to_device(given.tables, given.keys, given.options, {device, {}}));
  });
}

h5slab_status h5slab_merge_into(const h5slab_table* const* tables, size_t table_count,
                                const h5slab_sort_key* keys, size_t key_count,
                                const h5slab_object* group, const char* path,
                                const h5slab_dataset_options* storage,
                                const h5slab_merge_options* options) {
  return guarded([&] {
    const MergeArguments given(items(tables, table_count, "the tables"),
                               items(keys, key_count, "the keys"), options);
    DatasetSpec spec{.stored = {}, .extent = {{0}, {0}}};
    set_storage(import_struct(storage, "the dataset options"), spec);
    merge_into(given.tables, given.keys, object_of(group, "the group"), required(path, "the path"),
               storage != nullptr ? &spec : nullptr, given.options);
  });
}
