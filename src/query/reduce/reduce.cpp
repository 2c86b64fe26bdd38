#include "query/reduce/reduce.hpp"

#include <algorithm>

#include "device/gpus.hpp"
#include "query/reduce/partial.hpp"
#include "query/reduce/workers.hpp"
#include "query/table.hpp"
#include "select/selection_part.hpp"

namespace slab {
namespace {

// A record of one field stands for that field.
TypePtr innermost_of(TypePtr type) {
  while (type->fields.size() == 1 && type->fields[0].type->size == type->size) {
    type = type->fields[0].type;
  }
  return type;
}

bool is_pair_of_doubles(const Datatype& type) {
  const auto is_double = [](const TypePtr& part) {
    return part->type_class == TypeClass::floating && part->number == kFloat64;
  };
  if (type.type_class == TypeClass::complex) return is_double(type.base);
  return type.size == 2 * sizeof(double) && type.fields.size() == 2 &&
         std::ranges::all_of(type.fields, is_double, &Datatype::Field::type);
}

// Scalar::other stands for magnitudes.
Scalar checked_scalar(const TypePtr& memory_type, bool takes_magnitudes) {
  const TypePtr innermost = innermost_of(memory_type);
  const Datatype& type = *innermost;
  if (takes_magnitudes) {
    if (is_pair_of_doubles(type)) return Scalar::other;
    fail(Cause::bad_argument, "magnitudes need a pair of float64 as the memory type, found {}",
         to_text(type));
  }
  const Datatype& number = type.type_class == TypeClass::enumeration ? *type.base : type;
  const TypePtr comparable = comparable_type(number);
  if (comparable != nullptr && comparable->number == number.number) return scalar_of(*comparable);
  fail(Cause::bad_argument,
       "expected a native integer, float32 or float64 to reduce, or one such field; found {}",
       to_text(type));
}

// Returns the validity bits that a merge has stored for the column, if there are any.
std::optional<Dataset> row_mask_of(const Reduction& reduction) {
  const Dataset& dataset = reduction.dataset;
  if (!reduction.skipping.invalid || dataset.is_part_of_header() ||
      dataset.header().extent.shape.size() != 1) {
    return std::nullopt;
  }
  const Table table(dataset.object());
  const bool names_field =
      reduction.memory_type != nullptr && !reduction.memory_type->fields.empty();
  const Dataset* const mask = table.mask_of(names_field ? reduction.memory_type->fields[0].name
                                                        : std::string(Table::kElementName));
  return mask != nullptr ? std::optional(*mask) : std::nullopt;
}

// Returns a length for each axis of the cell grid. Something must be selected.
Shape fitted_to_selection(const Shape& result_shape, const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  if (product == nullptr) {
    if (element_count(result_shape) == 1) return {1};
    fail(Cause::bad_argument, "points and unions of hyperslabs can be reduced only over all axes");
  }
  const Shape sizes = sizes_of(*product);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (result_shape[axis] >= 1 && result_shape[axis] <= sizes[axis]) continue;
    fail(Cause::bad_argument, "a result of the shape {} cannot come from a selection of {}",
         to_text(result_shape), to_text(sizes));
  }
  return result_shape;
}

bool is_binned(const Shape& lengths, const Selection& selection) {
  const auto* product = std::get_if<Product>(&selection);
  return product != nullptr &&
         !std::ranges::equal(lengths, sizes_of(*product), [](Index length, Index size) {
           return length == 1 || length == size;
         });
}

void write_results_of_nothing(const Recipe& recipe, Index output_count) {
  Partial partial(recipe);
  partial.reset({{0, std::min(output_count, kMaxLanes)}});
  for (Index first = 0; first < output_count; first += kMaxLanes) {
    FixedVector<OffsetPair, kMaxLanes> numbers;
    for (Index i = first; i < std::min(first + kMaxLanes, output_count); ++i)
      numbers.push_back({0, i});
    recipe.write(partial.tallies(), 0, numbers);
  }
}

// Holds all that follows from the arguments alone.
struct CheckedReduction {
  CheckedReduction(const Reduction& reduction, const DatasetHeader& header, const Space& space)
      : memory_type(reduction.memory_type != nullptr ? reduction.memory_type
                                                     : comparable_type(*header.type)) {
    if (memory_type == nullptr) memory_type = header.type;
    scalar = checked_scalar(memory_type, reduction.takes_magnitudes);
    const Conversion possible(*header.type, *memory_type);
    const Index count = count_selected(space, header.extent);
    lengths = reduction.result_shape != nullptr
                  ? checked_shape({reduction.result_shape, space.shape().size()})
                  : Shape(space.shape().size(), 1);
    if (count > 0) lengths = fitted_to_selection(lengths, space.selection());
    has_bins = is_binned(lengths, space.selection());
    const bool has_positions = std::ranges::any_of(reduction.statistics, [](const Statistic& it) {
      return it.kind == Statistic::Kind::argmin || it.kind == Statistic::Kind::argmax;
    });
    if (has_bins && has_positions) {
      fail(Cause::bad_argument, "argmin and argmax need each axis to be either kept or reduced");
    }
    const bool may_skip =
        reduction.skipping.invalid || (reduction.skipping.any() && scalar >= Scalar::f32);
    const Index outputs = element_count(lengths);
    const Index depth = count > 0 ? count / outputs : 0;
    recipe.emplace(reduction.statistics, scalar, outputs,
                   may_skip || has_bins ? std::nullopt : std::optional(depth));
  }

  TypePtr memory_type;
  Scalar scalar = Scalar::other;
  Shape lengths;
  bool has_bins = false;
  std::optional<Recipe> recipe;
};

}  // namespace

void reduce(const Reduction& reduction, const ReadOptions& options) {
  if (reduction.target) check_device_number(reduction.target->device);
  const std::optional<Dataset> row_mask = row_mask_of(reduction);
  const JointAccess turns({&reduction.dataset, row_mask ? &*row_mask : &reduction.dataset});
  const DatasetAccess now(reduction.dataset);
  std::optional<DatasetAccess> mask_now;
  if (row_mask) mask_now.emplace(*row_mask);

  std::optional<Space> whole;
  const Space& space =
      reduction.file_space != nullptr ? *reduction.file_space : whole.emplace(now->header().extent);
  const CheckedReduction checked =
      in_context([&] { return now->name_in_messages(); },
                 [&] {
                   if (mask_now)
                     require_bit_for_each_row(**mask_now, now->header().extent.shape[0]);
                   return CheckedReduction(reduction, now->header(), space);
                 });
  const Recipe& recipe = checked.recipe.value();
  if (space.selected_count() == 0) {
    return write_results_of_nothing(recipe, element_count(checked.lengths));
  }
  if (reduction.statistics.empty()) return;

  const bool has_booleans =
      checked.memory_type->size == 1 && is_boolean_enum(*innermost_of(checked.memory_type));
  const bool suits_gpu =
      reduction.target && !checked.has_bins && !row_mask && !reduction.takes_magnitudes &&
      std::ranges::all_of(reduction.statistics,
                          [](const auto& it) { return it.chosen_edges.empty(); });
  run_reduction({.dataset = *now,
                 .memory_type = *checked.memory_type,
                 .scalar = checked.scalar,
                 .has_booleans = has_booleans,
                 .space = space,
                 .result_shape = checked.lengths,
                 .recipe = recipe,
                 .skipping = reduction.skipping,
                 .row_mask = mask_now ? &**mask_now : nullptr,
                 .target = suits_gpu ? &*reduction.target : nullptr},
                options);
}

}  // namespace slab
