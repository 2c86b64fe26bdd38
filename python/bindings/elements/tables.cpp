// where, merge and searchsorted.

#include "conversions.hpp"
#include "gil.hpp"
#include "handle_owner.hpp"

namespace bindings {
namespace {

using Table = HandleRef<h5slab::Table>;

// The arguments and the report of one scan. The library keeps pointers to it.
class Scan {
 public:
  // With a folder, even an empty one, there is a side file.
  Scan(const nb::bytes& condition, const h5slab::Space& space,
       const std::optional<nb::bytes>& side_file_folder, int threads)
      : condition_(c_string(condition)),
        folder_(side_file_folder ? c_string(*side_file_folder) : ""),
        space_(space.copy()) {
    read_.threads = threads;
    read_.progress_context = this;
    read_.progress = [](std::uint64_t done, std::uint64_t total, void* self) {
      return SignalWatch::on_progress(done, total, static_cast<Scan*>(self)->watch_);
    };
    options_.read = &read_;
    options_.minmax = side_file_folder ? H5SLAB_MINMAX_IN_SIDE_FILE : H5SLAB_MINMAX_IN_MEMORY;
    options_.side_file_folder = folder_.c_str();
    options_.report = &report_;
  }
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;
  ~Scan() = default;

  [[nodiscard]] const h5slab_where_report& report() const { return report_; }

  std::uint64_t count(const Table& table) {
    std::uint64_t count = 0;
    run(table, [&](const h5slab::Table& it) { count = it.count_where(condition_, how(nullptr)); });
    return count;
  }

  std::optional<h5slab::Hits> find_all(const Table& table, const h5slab::Type& type,
                                       std::optional<int> device) {
    std::optional<h5slab::Hits> hits;
    run(table, [&](const h5slab::Table& it) {
      hits = device ? it.where_device(condition_, *device, how(&type))
                    : it.where(condition_, how(&type));
    });
    return hits;
  }

  void open_batches(const Table& table, const h5slab::Type& type, std::size_t nbytes) {
    batches_.emplace(table.open(
        [&](const h5slab::Table& it) { return it.where_batches(condition_, nbytes, how(&type)); }));
  }

  std::optional<h5slab::Hits> next_batch() {
    std::optional<h5slab::Hits> hits;
    run(batches_.value(), [&](h5slab::HitBatches& it) { hits = it.next(); });
    return hits;
  }

 private:
  h5slab::Where how(const h5slab::Type* type) const { return {type, &space_, &options_}; }

  template <class Handle, class Action>
  void run(const HandleRef<Handle>& ref, const Action& action) {
    const auto handle = ref.hold();
    interruptibly<h5slab_read_options>(0, [&](const h5slab_read_options* watched) {
      watch_ = watched->progress_context;
      action(*handle);
    });
  }

  std::string condition_;
  std::string folder_;
  h5slab::Space space_;
  void* watch_ = nullptr;  // That of the call that is under way.
  h5slab_read_options read_ = h5slab::defaults<h5slab_read_options>();
  h5slab_where_options options_ = h5slab::defaults<h5slab_where_options>();
  h5slab_where_report report_ = h5slab::defaults<h5slab_where_report>();
  std::optional<HandleRef<h5slab::HitBatches>> batches_;
};

void search_sorted(const Table& table, const nb::bytes& column, bool is_descending, bool is_right,
                   const h5slab::Type& type, nb::handle numbers, nb::handle out) {
  const h5slab_sort_key key{c_string(column), is_descending ? 1 : 0};
  const Memory sought(numbers);
  const Memory memory(out, Memory::Access::write);
  const std::span rows = memory.as<std::uint64_t>();
  if (sought.nbytes() != rows.size() * type.nbytes()) throw nb::value_error("the sizes differ");
  table.call([&](const h5slab::Table& it) {
    h5slab::check(h5slab_table_searchsorted(it.get(), &key,
                                            is_right ? H5SLAB_SIDE_RIGHT : H5SLAB_SIDE_LEFT,
                                            type.get(), rows.size(), sought.data(), rows.data()));
  });
}

using Keys = std::vector<std::pair<nb::bytes, bool>>;

// Passes the tables, the keys and the options to `call`, without the GIL.
template <class Call>
void merging(const std::vector<const Object*>& inputs, const Keys& keys, int threads,
             const Call& call) {
  std::vector<std::shared_ptr<h5slab::Object>> objects;
  objects.reserve(inputs.size());
  for (const Object* input : inputs) objects.push_back(input->hold());
  std::vector<h5slab_sort_key> plain_keys;
  for (const auto& [name, is_descending] : keys) {
    plain_keys.push_back({c_string(name), is_descending ? 1 : 0});
  }
  interruptibly<h5slab_merge_options>(threads, [&](const h5slab_merge_options* options) {
    std::vector<h5slab::Table> tables;
    tables.reserve(objects.size());
    for (const auto& object : objects) tables.emplace_back(*object);
    call(tables, plain_keys, *options);
  });
}

std::optional<h5slab::Values> merge_in_memory(const std::vector<const Object*>& inputs,
                                              const Keys& keys, int threads,
                                              std::optional<int> device) {
  std::optional<h5slab::Values> merged;
  merging(inputs, keys, threads, [&](auto& tables, auto& by, const h5slab_merge_options& options) {
    merged = device ? h5slab::merge_device(tables, by, *device, &options)
                    : h5slab::merge(tables, by, &options);
  });
  return merged;
}

using StoredAs =
    std::pair<h5slab::Extents, std::vector<std::pair<int, std::vector<std::uint32_t>>>>;

void merge_to_file(const std::vector<const Object*>& inputs, const Keys& keys, int threads,
                   const Object& group, const nb::bytes& path,
                   const std::optional<StoredAs>& stored_as, std::size_t memory_nbytes) {
  h5slab::Storage storage;
  if (stored_as) {
    storage.chunk_shape = stored_as->first;
    for (const auto& [id, parameters] : stored_as->second) {
      storage.filters.push_back({id, parameters});
    }
  }
  const auto parent = group.hold();
  const char* const name = c_string(path);
  merging(inputs, keys, threads, [&](auto& tables, auto& by, h5slab_merge_options options) {
    options.memory_nbytes = memory_nbytes;
    h5slab::merge_into(tables, by, *parent, name, stored_as ? &storage : nullptr, &options);
  });
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<h5slab::Hits> hits(module, "Hits");
  close_without_gil<[](const h5slab::Hits& it) { return it.indices.info().device >= 0; }>(hits);
  hits.def_ro("indices", &h5slab::Hits::indices).def_ro("values", &h5slab::Hits::values);
  nb::class_<Table>(module, "Table")
      .def_static("open",
                  [](const Object& object) {
                    return object.open([](const h5slab::Object& it) { return h5slab::Table(it); });
                  })
      .def("type", [](const Table& table) { return table.call(std::mem_fn(&h5slab::Table::type)); })
      .def("space",
           [](const Table& table) { return table.call(std::mem_fn(&h5slab::Table::space)); })
      .def("searchsorted", search_sorted);
  nb::class_<Scan>(module, "Scan")
      .def(nb::init<const nb::bytes&, const h5slab::Space&, const std::optional<nb::bytes>&, int>(),
           nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("warning", [](const Scan& scan) { return to_bytes(scan.report().warning); })
      .def("count", &Scan::count)
      .def("find_all", &Scan::find_all, nb::arg(), nb::arg(), nb::arg().none())
      .def("open_batches", &Scan::open_batches)
      .def("next_batch", &Scan::next_batch);
  module.def("merge", merge_in_memory, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("merge_into", merge_to_file, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none(), nb::arg());
}

}  // namespace bindings
