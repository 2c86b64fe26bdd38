#include "ops/join.hpp"

#include <map>

#include "base/parallel.hpp"
#include "format/whole_file/virtual_image.hpp"
#include "io/memory_file.hpp"
#include "types/native_type.hpp"
#include "write/session/opening.hpp"

namespace slab {
namespace {

constexpr std::string_view kJoinedName = "joined";

// This is all that is kept of an input once its file is closed again.
struct InputShape {
  std::vector<Index> lengths;
  bool may_grow = false;

  [[nodiscard]] bool still_fits(Coordinates now) const {
    return may_grow ? std::ranges::equal(lengths, now, std::less_equal())
                    : std::ranges::equal(lengths, now);
  }
};

Dataset open_input(const JoinInput& input, const FileOptions& options) {
  const std::shared_ptr<const File> file = open_file(input.file, options);
  if (file->writer() != nullptr) {
    fail(Cause::locked, "file {}: this process has it open for writing; close it first",
         quote(file->path()));
  }
  return Dataset(Object::root(file).open(input.dataset));
}

bool differ_at_most_in_byte_order(const Datatype& one, const Datatype& other) {
  return one == other ||
         *with_byte_order(one, ByteOrder::little) == *with_byte_order(other, ByteOrder::little);
}

std::string with_percent_signs_doubled(std::string_view name) {
  std::string doubled;
  for (const char c : name) doubled.append(c == '%' ? 2 : 1, c);
  return doubled;
}

StoredSelection box_at(Coordinates start, Coordinates lengths) {
  if (lengths.empty()) return {StoredSelection::Kind::all, 0, {}};
  std::vector<std::uint64_t> numbers;
  for (std::size_t axis = 0; axis < lengths.size(); ++axis) {
    for (const Index number : {start[axis], Index{1}, Index{1}, lengths[axis]}) {
      numbers.push_back(number);
    }
  }
  return {StoredSelection::Kind::regular, lengths.size(), numbers};
}

// A JoinModel holds what the first input sets for all the others, and for the result.
class JoinModel {
 public:
  JoinModel(const Dataset& first, JoinKind kind, int axis)
      : kind_(kind),
        name_(first.name_in_messages()),
        shape_(first.header().extent.shape),
        type_(first.header().type),
        fill_value_(first.header().fill.bytes) {
    in_context([&] { return name_; },
               [&] {
                 require_joinable_type(first);
                 axis_ = checked_axis(axis);
                 const Block message = first.object().header().require(MessageType::datatype);
                 datatype_message_.assign(message.bytes.begin(), message.bytes.end());
               });
  }

  [[nodiscard]] std::size_t axis() const { return axis_; }
  [[nodiscard]] const TypePtr& type() const { return type_; }
  [[nodiscard]] Bytes datatype_message() const { return datatype_message_; }
  [[nodiscard]] Bytes fill_value() const { return fill_value_; }

  // A fill value of variable length points into its own file, so it cannot be shared.
  [[nodiscard]] bool shares_fill_value(const DatasetHeader& input) const {
    return input.fill.bytes == fill_value_ && *input.type == *type_ && !type_->has_variable_part();
  }

  // Fails unless the input fits.
  [[nodiscard]] InputShape examine(const Dataset& input) const {
    const DatasetHeader& header = input.header();
    in_context([&] { return input.name_in_messages(); },
               [&] {
                 require_fitting_shape(header.extent);
                 require_fitting_type(*header.type);
               });
    return {{header.extent.shape.begin(), header.extent.shape.end()},
            input.file().container().is_live() || input.file().pin() != nullptr};
  }

  // Returns the shape of the place that an input takes in the result.
  [[nodiscard]] std::vector<Index> place_of(const InputShape& input) const {
    std::vector<Index> place = input.lengths;
    if (kind_ == JoinKind::stack) place.insert(place.begin() + static_cast<Index>(axis_), 1);
    return place;
  }

 private:
  void require_joinable_type(const Dataset& first) const {
    if (type_->has_references()) {
      fail(Cause::unsupported,
           "references cannot be joined, since they hold only in their own file");
    }
    if (type_->has_variable_part() && first.file().container().widths().address != 8) {
      fail(Cause::unsupported,
           "variable-length data cannot be joined from a file with short addresses");
    }
  }

  [[nodiscard]] std::size_t checked_axis(int axis) const {
    const Index rank = std::ssize(shape_) + (kind_ == JoinKind::stack ? 1 : 0);
    if (rank == 0) fail(Cause::bad_argument, "it has no axis along which to concatenate");
    if (std::cmp_greater(rank, kMaxRank)) {
      fail(Cause::limit, "a stack cannot have more than {} axes", kMaxRank);
    }
    if (axis < -rank || axis >= rank) {
      fail(Cause::out_of_range, "expected an axis from {} to {}, found {}", -rank, rank - 1, axis);
    }
    return axis < 0 ? axis + rank : axis;
  }

  void require_fitting_shape(const Extent& extent) const {
    if (extent.is_null) fail(Cause::bad_argument, "it is empty, and has no shape");
    Shape expected = shape_;
    if (kind_ == JoinKind::concatenation && extent.shape.size() == shape_.size()) {
      expected[axis_] = extent.shape[axis_];
    }
    if (std::ranges::equal(extent.shape, expected)) return;
    fail(Cause::bad_argument, "its shape {} does not fit the shape {} of the first input, {}",
         to_text(extent.shape), to_text(shape_), name_);
  }

  void require_fitting_type(const Datatype& type) const {
    if (differ_at_most_in_byte_order(type, *type_)) return;
    fail(Cause::bad_argument, "its type, {}, differs from the {} of the first input, {}",
         to_text(type), to_text(*type_), name_);
  }

  JoinKind kind_;
  std::string name_;
  Shape shape_;
  TypePtr type_;
  std::vector<Byte> fill_value_;
  std::vector<Byte> datatype_message_;
  std::size_t axis_ = 0;
};

struct ExaminedInputs {
  std::vector<InputShape> shapes;
  bool share_fill_value;
};

// Each thread has one file open at a time.
ExaminedInputs examine_inputs(std::span<const JoinInput> inputs, const JoinModel& model,
                              const FileOptions& options, const WorkOptions& work) {
  // Opening a file takes about as long as reading this much.
  constexpr std::uint64_t kNbytesPerOpen = 32 * kKiB;
  std::vector<InputShape> shapes(inputs.size());
  std::atomic<bool> share_fill_value = true;
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  const auto examine = [&](std::size_t i) {
    const Dataset input = open_input(inputs[i], options);
    shapes[i] = model.examine(input);
    if (!model.shares_fill_value(input.header())) share_fill_value = false;
    ++done;
  };
  const auto report = [&] {
    if (work.progress && !work.progress(done, inputs.size())) {
      fail(Cause::cancelled, "the progress callback cancelled the join");
    }
  };
  report();
  run_workers(
      std::ranges::any_of(inputs, is_url, &JoinInput::file)
          ? threads_for_requests(inputs.size(), work.threads)
          : threads_for(inputs.size() * kNbytesPerOpen, inputs.size(), work.threads),
      [&](Worker& worker) { worker.take_numbered_tasks(next, inputs.size(), examine); }, report);
  report();
  return {std::move(shapes), share_fill_value};
}

// A mapping names the box that its input had, and not all of it, so no growth can shift a value.
std::vector<Byte> image_of_join(std::span<const JoinInput> inputs, const JoinModel& model,
                                const ExaminedInputs& examined) {
  const std::vector<Index> first_place = model.place_of(examined.shapes[0]);
  const Shape origin(first_place.size(), 0);
  Shape start = origin;
  std::vector<VirtualMapping> mappings;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<Index> place = model.place_of(examined.shapes[i]);
    if (element_count(place) > 0) {
      mappings.push_back({{with_percent_signs_doubled(inputs[i].file),
                           with_percent_signs_doubled(inputs[i].dataset)},
                          box_at(origin, examined.shapes[i].lengths),
                          box_at(start, place)});
    }
    start[model.axis()] =
        checked_add(start[model.axis()], place[model.axis()], Cause::limit, "the joined length");
  }
  std::vector<std::uint64_t> lengths(first_place.begin(), first_place.end());
  lengths[model.axis()] = start[model.axis()];
  return make_virtual_image({.name = kJoinedName,
                             .shape = checked_shape(lengths),
                             .datatype_message = model.datatype_message(),
                             .fill_value = examined.share_fill_value ? model.fill_value() : Bytes(),
                             .mappings = mappings});
}

// Renames the inputs whose URLs hold secrets, and returns those URLs by the new names.
std::map<std::string, std::string> take_out_secrets(std::span<JoinInput> inputs) {
  std::map<std::string, std::string> urls_by_name;
  for (JoinInput& input : inputs) {
    const std::string shown = without_secrets(input.file);
    if (shown == input.file) continue;
    // Two URLs may differ only in their queries.
    const std::string name = fmt::format("{}#{}", shown, urls_by_name.size());
    urls_by_name[name] = std::exchange(input.file, name);
  }
  return urls_by_name;
}

InputCheck check_of_inputs(std::vector<JoinInput> inputs, std::vector<InputShape> shapes,
                           TypePtr type) {
  std::map<JoinInput, InputShape> known;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    known.try_emplace(std::move(inputs[i]), std::move(shapes[i]));
  }
  return [known = std::move(known), type = std::move(type)](
             const std::string& file, const std::string& dataset, const DatasetHeader& now) {
    const InputShape& then = known.at({file, dataset});
    if (!now.extent.is_null && then.still_fits(now.extent.shape) &&
        differ_at_most_in_byte_order(*now.type, *type)) {
      return;
    }
    fail(Cause::stale,
         "the input {} in {} was joined as {} of {}, and is now {} of {}; join the inputs again",
         quote(dataset), quote(without_secrets(file)), to_text(then.lengths), to_text(*type),
         to_text(now.extent.shape), to_text(*now.type));
  };
}

}  // namespace

Dataset join_datasets(std::vector<JoinInput> inputs, JoinKind kind, int axis,
                      const FileOptions& options, const WorkOptions& work) {
  if (inputs.empty()) fail(Cause::bad_argument, "there is no input to join");
  if (options.mode != OpenMode::read) fail(Cause::bad_argument, "the inputs can only be read");
  for (JoinInput& input : inputs) {
    if (is_url(input.file)) continue;
    std::error_code error;
    const std::filesystem::path absolute = std::filesystem::absolute(input.file, error);
    if (error)
      fail(Cause::no_file, "cannot find the file {}: {}", quote(input.file), error.message());
    input.file = absolute;
  }
  const JoinModel model(open_input(inputs[0], options), kind, axis);
  ExaminedInputs examined = examine_inputs(inputs, model, options, work);
  auto urls_by_name = take_out_secrets(inputs);
  std::shared_ptr<const ByteSource> image =
      make_memory_file(image_of_join(inputs, model, examined));
  const auto file = std::make_shared<File>(
      kind == JoinKind::stack ? "<stack>" : "<concatenation>", std::move(image), options, nullptr,
      JoinedInputs{check_of_inputs(std::move(inputs), std::move(examined.shapes), model.type()),
                   std::move(urls_by_name)});
  return Dataset(Object::root(file).open(kJoinedName));
}

}  // namespace slab
