#include "query/reduce/cell_reader.hpp"

#include <algorithm>

#include "device/memory.hpp"
#include "device/read.hpp"
#include "query/validity_masks.hpp"
#include "select/mapping/boxes.hpp"
#include "select/selection_part.hpp"

namespace slab {

void make_true_bytes_one(MutableBytes booleans) {
  for (Byte& it : booleans) it = std::min(it, Byte{1});
}

Byte* CellReader::room_for(std::size_t nbytes) {
  if (source_.target == nullptr) return on_host_.reset(nbytes).data();
  if (nbytes > device_nbytes_) {
    on_device_.reset();
    on_device_ = allocate_for_cell(source_.target->device, nbytes);
    device_nbytes_ = nbytes;
  }
  return on_device_.get();
}

Excerpt CellReader::excerpt_of(std::span<const Box> cells) const {
  Excerpt excerpt(source_.grid.space().shape());
  for (const Box& cell : cells) {
    const Index first = excerpt.size();
    for_each_box(std::get<Product>(source_.grid.selection_of(cell)), [&](NumberedBox box) {
      box.origin += first;
      excerpt.add_box(box);
    });
  }
  return excerpt;
}

void CellReader::clear_missing_rows(const Space& part, std::span<std::uint32_t> validity) const {
  MaskCursor mask(*source_.row_mask);
  for (Index i = 0; i < part.selected_count(); ++i) {
    const Index row = selected_element(part.selection(), part.shape(), i)[0];
    if (!mask.is_valid(row)) validity[i / Validity::kWordBits] &= ~(1U << i % Validity::kWordBits);
  }
}

CellElements CellReader::read(std::span<const Box> cells) {
  Index count = 0;
  for (const Box& cell : cells) count += element_count(sizes_of(cell));
  const std::size_t nbytes = count * source_.memory_type.size;
  const std::size_t mask_offset = round_up(nbytes, sizeof(std::uint32_t));
  const std::size_t word_count = source_.wants_validity ? ceil_div(count, Validity::kWordBits) : 0;
  Byte* const data = room_for(mask_offset + word_count * sizeof(std::uint32_t));
  const std::span words(reinterpret_cast<std::uint32_t*>(data + mask_offset), word_count);

  Space part(source_.grid.space().extent());
  const ReadRequest request{
      .dataset = source_.dataset,
      .memory_type = source_.memory_type,
      .memory_space = nullptr,
      .file_space = part,
      .buffer = data,
      .buffer_nbytes = nbytes,
      .validity = source_.wants_validity ? std::optional(words) : std::nullopt,
      .caching = source_.grid.cell_count() == 1 ? Caching::if_it_fits : Caching::never,
      .threads = source_.options != nullptr ? source_.options->threads : 1};
  std::optional<Excerpt> excerpt;
  const Transfer transfer =
      in_context([&] { return source_.dataset.name_in_messages(); },
                 [&] {
                   if (cells.size() > 1)
                     return Transfer(request, excerpt.emplace(excerpt_of(cells)));
                   part.select(source_.grid.selection_of(cells[0]));
                   return Transfer(request);
                 });
  const Transfer* const only = &transfer;
  if (source_.target != nullptr) {
    read_to_device({&only, 1}, *source_.options, source_.target->options);
    return {data, source_.wants_validity ? words.data() : nullptr, 0, source_.has_booleans};
  }
  if (source_.options != nullptr) {
    read_to_host({&only, 1}, *source_.options);
  } else {
    serial_.read(transfer);
  }
  if (source_.has_booleans) make_true_bytes_one({data, nbytes});
  if (!source_.wants_validity) return {data, nullptr, 0};
  if (source_.row_mask != nullptr) clear_missing_rows(part, words);
  const bool are_all_valid =
      words.back() == transfer.result().validity()->last_word() &&
      std::ranges::all_of(words.first(word_count - 1), [](std::uint32_t it) { return it == ~0U; });
  return {data, are_all_valid ? nullptr : words.data(), 0};
}

}  // namespace slab
