#include "query/where/device_where.hpp"

#include <numeric>

#include "device/gpus.hpp"
#include "device/memory.hpp"
#include "device/query.hpp"
#include "device/read.hpp"
#include "query/where/device_scan_plan.hpp"
#include "select/selection_part.hpp"
#include "values/device_values.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

constexpr std::uint64_t kMaxDevicePartSize = std::uint64_t{1} << 32;

// The marks and the counts take a little more than a bit for each.
constexpr std::uint64_t kElementsPerScratchByte = 4;

class DeviceWhere {
 public:
  DeviceWhere(const Table& table, std::string_view condition, const TypePtr& memory_type,
              const Space* space, const ReadOptions& options, const DeviceTarget& target)
      : table_(table),
        predicate_(condition, table),
        now_(table),
        space_(space_to_scan(table, now_, space)),
        memory_type_(memory_type),
        options_(options),
        target_(target) {
    if (memory_type != nullptr) projections_ = checked_projections(table, now_, memory_type);
    for (const Operand& operand : predicate_.operands()) {
      row_nbytes_ += operand.memory_type->size;
      stored_row_nbytes_ += operand.stored->size;
    }
    if (memory_type != nullptr && table.form() == Table::Form::elements &&
        *memory_type == *predicate_.operands()[0].memory_type) {
      picked_size_ = memory_type->size;
    }
    if (options.progress) {
      part_options_.progress = [this](std::uint64_t, std::uint64_t) { return report_progress(); };
    }
  }

  HitColumns run() {
    for (bool in_place = true; scanned_ < space_.selected_count();) {
      if (options_.progress && !report_progress()) fail_cancelled();
      in_place = in_place && scan_in_place();
      if (!in_place) scan_copies();
    }
    if (options_.progress) std::ignore = report_progress();  // It is too late to cancel.

    HitColumns result{joined(index_type(), &DeviceHits::indices), {}};
    if (picked_size_ > 0) {
      result.values = joined(memory_type_, &DeviceHits::values);
    } else if (memory_type_ != nullptr) {
      result.values = read_at(result.indices);
    }
    return result;
  }

 private:
  [[nodiscard]] bool report_progress() const {
    return options_.progress(saturating_multiply(stored_row_nbytes_, scanned_),
                             saturating_multiply(stored_row_nbytes_, space_.selected_count()));
  }

  [[nodiscard]] Space next_part(std::uint64_t max_size) const {
    Space part(space_.extent());
    part.select(selection_part(
        space_.selection(), space_.shape(),
        now_[predicate_.operands()[0].dataset].header().chunk_shape, scanned_,
        static_cast<Index>(std::clamp<std::uint64_t>(max_size, 1, kMaxDevicePartSize))));
    return part;
  }

  bool scan_in_place() {
    const Space part =
        next_part(saturating_multiply(kElementsPerScratchByte, target_.options.scratch_nbytes));
    DeviceCache::Leases leases;
    const auto visit_tiles = [&](const Transfer& transfer, BufferOutput& output) {
      return visit_resident_tiles(transfer, output, leases, part_options_, target_);
    };
    std::vector<NumberRuns> operands;
    for (const Operand& operand : predicate_.operands()) {
      auto runs = find_resident_numbers(now_[operand.dataset], operand, part, visit_tiles);
      if (!runs) return false;
      operands.push_back(*std::move(runs));
    }
    scan(part, operands);
    return true;
  }

  void scan_copies() {
    const Space part = next_part(target_.options.scratch_nbytes / row_nbytes_);
    std::vector<std::shared_ptr<Byte>> copies;
    std::vector<NumberRuns> operands;
    for (const Operand& operand : predicate_.operands()) {
      copies.push_back(read_dense_to_device(now_[operand.dataset], *operand.memory_type, part,
                                            part_options_, target_));
      operands.push_back(
          {{{0, part.selected_count()}, {copies.back().get(), operand.memory_type->size}}});
    }
    scan(part, operands);
  }

  [[nodiscard]] Index flat_index(const Space& part, Index ordinal) const {
    const Shape at = selected_element(part.selection(), part.shape(), ordinal);
    return std::inner_product(at.begin(), at.end(), index_steps_.begin(), Index{0});
  }

  // Returns none unless the part's indices are evenly spaced.
  [[nodiscard]] std::optional<Index> index_step_of(const Space& part) const {
    const Index last = part.selected_count() - 1;
    if (flat_index(part, last) == flat_index(part, 0) + last) return 1;
    const auto* product = std::get_if<Product>(&part.selection());
    if (product == nullptr || product->axes.size() != 1) return std::nullopt;
    const auto* slice = std::get_if<Slice>(product->axes.data());
    return slice != nullptr && slice->block == 1 ? std::optional(slice->stride) : std::nullopt;
  }

  void scan(const Space& part, std::span<const NumberRuns> operands) {
    const std::optional<Index> step = index_step_of(part);
    DeviceHits hits =
        find_on_device(target_, DeviceScanPlan(predicate_, operands).view(),
                       {step ? flat_index(part, 0) : 0, step.value_or(1), picked_size_});
    scanned_ += part.selected_count();
    if (hits.count == 0) return;
    if (!step) {  // They are ordinals so far.
      std::vector<std::uint64_t> indices = fetch_indices(hits.indices.get(), hits.count);
      for (std::uint64_t& index : indices) index = flat_index(part, static_cast<Index>(index));
      copy_for_query(target_, hits.indices.get(), indices.data(), hits.count * sizeof(Index));
    }
    hit_count_ += hits.count;
    parts_.push_back(std::move(hits));
  }

  [[nodiscard]] std::vector<std::uint64_t> fetch_indices(const Byte* on_device, Index count) const {
    std::vector<std::uint64_t> indices(count);
    copy_for_query(target_, indices.data(), on_device, count * sizeof(Index));
    return indices;
  }

  // Joins one array of all parts into a column, and frees the parts' own memory.
  Column joined(const TypePtr& type, std::shared_ptr<Byte> DeviceHits::* which) {
    if (parts_.size() == 1) {
      return column_on_device(type, hit_count_, target_.device, std::move(parts_[0].*which));
    }
    const auto memory = allocate_pooled(target_.device, hit_count_ * type->size);
    for (Byte* next = memory.get(); DeviceHits & part : parts_) {
      copy_for_query(target_, next, std::exchange(part.*which, nullptr).get(),
                     part.count * type->size);
      next += part.count * type->size;
    }
    return column_on_device(type, hit_count_, target_.device, memory);
  }

  [[nodiscard]] Column read_at(const Column& indices) const {
    Space at_hits(now_.extent());
    at_hits.select_offsets(fetch_indices(indices.buffers().data.data(), hit_count_));
    ReadOptions options = options_;
    options.progress = nullptr;
    std::vector<Column> columns;
    columns.reserve(projections_.size());
    for (const auto& [number, type] : projections_) {
      columns.push_back(read_values(now_[number], type, at_hits, options, target_));
    }
    Column values = table_.join(memory_type_, hit_count_, std::move(columns));
    if (!values.on_device) values.on_device = Column::OnDevice{target_.device, {}, {}};
    return values;
  }

  const Table& table_;
  const Predicate predicate_;
  const TableAccess now_;
  const Space space_;
  const TypePtr& memory_type_;
  const ReadOptions& options_;
  const DeviceTarget& target_;

  const Shape index_steps_ = row_major_steps(now_.extent().shape);
  ReadOptions part_options_ = options_;
  std::vector<Projection> projections_;
  std::uint64_t row_nbytes_ = 0;  // The operands of a row take so much as they are tested.
  std::uint64_t stored_row_nbytes_ = 0;
  Index picked_size_ = 0;  // A value has this size if the scan itself gives the values; else 0.

  Index scanned_ = 0;  // So many of the selected elements are done.
  Index hit_count_ = 0;
  std::vector<DeviceHits> parts_;
};

}  // namespace

HitColumns where_on_device(const std::shared_ptr<const Table>& table, std::string_view condition,
                           const TypePtr& memory_type, const Space* space,
                           const ReadOptions& options, const DeviceTarget& target) {
  check_device_number(target.device);
  if (table->masks().empty()) {
    return DeviceWhere(*table, condition, memory_type, space, options, target).run();
  }
  HitColumns hits =
      Where(table, condition, memory_type, space, {options, MinMaxUse::off, {}}).find_all();
  move_to_device(hits.indices, target, options.threads);
  if (hits.values) move_to_device(*hits.values, target, options.threads);
  return hits;
}

}  // namespace slab
