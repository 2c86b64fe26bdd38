#include "query/device_where.hpp"

#include <numeric>

#include "engine/device_query.hpp"
#include "engine/device_read.hpp"
#include "engine/device_values.hpp"
#include "engine/values.hpp"
#include "select/selection_part.hpp"

namespace slab {
namespace {

SplitNumber split(Exact number) {
  const auto nearest = static_cast<double>(number);
  return {nearest, nearest == number ? 0 : static_cast<double>(number - nearest)};
}

// Returns the step at which the test starts.
int add_steps(const Test& test, std::span<const DeviceNumbers> operands, int if_true, int if_false,
              std::vector<TestStep>& steps) {
  if (test.is_negated) std::swap(if_true, if_false);
  if (test.kind == Test::Kind::all || test.kind == Test::Kind::any) {
    int& rest = test.kind == Test::Kind::all ? if_true : if_false;
    for (auto part = test.parts.rbegin(); part != test.parts.rend(); ++part) {
      rest = add_steps(*part, operands, if_true, if_false, steps);
    }
    return rest;
  }
  const auto kind = test.kind == Test::Kind::within
                        ? TestStep::Kind::within
                        : static_cast<TestStep::Kind>(static_cast<int>(test.relation) + 1);
  steps.push_back({kind, operands[test.operand], operands[test.other_operand], split(test.low),
                   split(test.high), if_true, if_false});
  return static_cast<int>(steps.size()) - 1;
}

// Appends the flat indices of hits, whose places count in `part`.
void fetch_indices(const DeviceHits& hits, const Space& part, const Shape& shape,
                   std::vector<std::uint64_t>& indices) {
  if (hits.count == 0) return;
  indices.resize(indices.size() + hits.count);
  const std::span own = std::span(indices).last(hits.count);
  copy_with_device(own.data(), hits.places.get(), own.size_bytes());
  const Shape steps = row_major_steps(shape);
  const auto flat_index = [&](Index place) {
    const Shape at = selected_element(part.selection(), part.shape(), place);
    return std::inner_product(at.begin(), at.end(), steps.begin(), Index{0});
  };
  const Index first = flat_index(0);
  const Index last_place = part.selected_count() - 1;
  const bool is_one_run = flat_index(last_place) == first + last_place;
  for (std::uint64_t& index : own) {
    index = is_one_run ? first + index : flat_index(static_cast<Index>(index));
  }
}

Column joined_on_device(const TypePtr& type, const std::vector<DeviceHits>& parts, int device) {
  Index count = 0;
  for (const DeviceHits& part : parts) count += part.count;
  const auto memory =
      parts.size() == 1 ? parts[0].places : allocate_pooled(device, count * type->size);
  for (Byte* next = memory.get(); const DeviceHits& part : parts) {
    if (parts.size() > 1) copy_with_device(next, part.places.get(), part.count * type->size);
    next += part.count * type->size;
  }
  const Bytes data(memory.get(), count * type->size);
  return {.type = type,
          .count = count,
          .on_device = Column::OnDevice{device, {memory}, {data, {}, {}}}};
}

}  // namespace

std::vector<TestStep> steps_for(const Predicate& predicate, std::span<const Byte* const> operands) {
  std::vector<DeviceNumbers> numbers;
  for (const Operand& operand : predicate.operands()) {
    numbers.push_back({operand.scalar, operands[numbers.size()]});
  }
  std::vector<TestStep> steps;
  const int start =
      add_steps(predicate.root(), numbers, TestStep::kPasses, TestStep::kFails, steps);
  if (start < 0) return {{TestStep::Kind::within, numbers[0], numbers[0], {}, {}, start, start}};
  steps.resize(start + 1);  // Steps lead only to earlier ones.
  return steps;
}

HitColumns where_on_device(const Table& table, std::string_view condition,
                           const TypePtr& memory_type, const Space* space,
                           const ReadOptions& options, const DeviceTarget& target) {
  check_device_number(target.device);
  const Predicate predicate(condition, table);
  const std::vector<Operand>& operands = predicate.operands();
  const TableAccess now(table);
  Space whole(space != nullptr ? space->extent() : now.extent());
  if (space != nullptr) whole.select(ascending(space->selection()));
  const Index total = in_context([&] { return table.where(); },
                                 [&] { return count_selected(whole, now.extent()); });
  const bool picks_values = memory_type != nullptr && *memory_type == *operands[0].memory_type &&
                            table.form() == Table::Form::elements;

  std::size_t row_nbytes = 0;
  for (const Operand& operand : operands) row_nbytes += operand.memory_type->size;
  const auto part_size = static_cast<Index>(
      std::clamp<std::size_t>(target.options.scratch_nbytes / row_nbytes, 1, std::size_t{1} << 32));
  ReadOptions quiet = options;
  quiet.progress = nullptr;
  std::vector<std::uint64_t> indices;
  std::vector<DeviceHits> picked;  // With elements in the place of places.
  Space part(whole.extent());
  for (Index done = 0; done < total; done += part.selected_count()) {
    if (options.progress && !options.progress(done * row_nbytes, total * row_nbytes)) {
      fail_cancelled();
    }
    part.select(selection_part(whole.selection(), whole.shape(),
                               now[operands[0].dataset].header().chunk_shape, done, part_size));
    std::vector<std::shared_ptr<Byte>> memory;
    std::vector<const Byte*> numbers;
    for (const Operand& operand : operands) {
      memory.push_back(
          read_dense_to_device(now[operand.dataset], *operand.memory_type, part, quiet, target));
      numbers.push_back(memory.back().get());
    }
    const DeviceHits hits =
        find_on_device(target.device, steps_for(predicate, numbers), part.selected_count());
    fetch_indices(hits, part, now.extent().shape, indices);
    if (picks_values && hits.count > 0) {
      picked.push_back(
          {hits.count, pick_on_device(target.device, numbers[0], memory_type->size, hits)});
    }
  }
  if (options.progress) options.progress(total * row_nbytes, total * row_nbytes);

  const TypePtr index_type =
      make_number_type(NumberFormat::integer(NumberFormat::Kind::unsigned_integer, 8));
  const Bytes index_bytes(reinterpret_cast<const Byte*>(indices.data()),
                          indices.size() * sizeof(Index));
  HitColumns result{make_column({index_type, std::ssize(indices), index_bytes, nullptr, nullptr}),
                    {}};
  move_to_device(result.indices, target, options.threads);
  if (picks_values) {
    result.values = joined_on_device(memory_type, picked, target.device);
  } else if (memory_type != nullptr) {
    Space at_hits(now.extent());
    at_hits.select_offsets(indices);
    std::vector<Column> columns;
    for (const auto& [number, type] : table.shares_of(memory_type)) {
      columns.push_back(read_values(now[number], type, at_hits, quiet, target));
    }
    result.values = table.join(memory_type, std::ssize(indices), std::move(columns));
    if (!result.values->on_device) {
      result.values->on_device = Column::OnDevice{target.device, {}, {}};
    }
  }
  return result;
}

}  // namespace slab
