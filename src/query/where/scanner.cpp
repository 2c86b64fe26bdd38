#include "query/where/scanner.hpp"

#include <algorithm>
#include <bit>
#include <cfenv>

namespace slab {
namespace {

// A program, or any library that was linked with -ffast-math, can make the processor take subnormal
// numbers for 0. The bound of x > 0 is such a number, and the index must hold for other programs.
class DefaultFloatModes {
 public:
  DefaultFloatModes() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultFloatModes(const DefaultFloatModes&) = delete;
  DefaultFloatModes& operator=(const DefaultFloatModes&) = delete;
  ~DefaultFloatModes() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

void set_bits(std::span<MaskWord> mask, Interval bits) {
  for (Index at = bits.begin; at < bits.end;) {
    const Index within = at % kMaskWordBits;
    const Index count = std::min(bits.end - at, kMaskWordBits - within);
    mask[at / kMaskWordBits] |= ~MaskWord{0} >> (kMaskWordBits - count) << within;
    at += count;
  }
}

Index count_elements(const Piece& piece) {
  Index size = 0;
  piece.for_each_pattern([&](const Pattern& pattern) { size += pattern.size(); });
  return size;
}

}  // namespace

ScanSetup::Input::Input(std::size_t number, const Dataset& now)
    : dataset(number),
      whole(now.header().extent),
      plan(now, whole, whole.selected_count()),
      tiling(now.header()) {}

ScanSetup::ScanSetup(const ScanRequest& given) : request(given) {
  for (const Operand& operand : request.predicate.operands()) {
    operands.push_back(extract_from(operand.dataset, *operand.memory_type));
  }
  for (const Projection& pick : request.picks) {
    picks.push_back(extract_from(pick.dataset, *pick.memory_type));
  }
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i].tiling.grid().tile_size() > inputs[lead].tiling.grid().tile_size()) lead = i;
  }
}

ScanSetup::Extract ScanSetup::extract_from(std::size_t dataset, const Datatype& memory_type) {
  const Dataset& now = request.table[dataset];
  return in_context([&] { return now.name_in_messages(); },
                    [&] {
                      const std::size_t input =
                          std::ranges::find(inputs, dataset, &Input::dataset) - inputs.begin();
                      if (input == inputs.size()) inputs.emplace_back(dataset, now);
                      return Extract{input, {*now.header().type, memory_type}};
                    });
}

Scanner::Scanner(const ScanSetup& setup)
    : setup_(setup),
      predicate_(setup.request.predicate),
      lead_(setup.inputs[setup.lead].tiling),
      last_touched_(setup.inputs.size(), -1),
      extremes_(setup.operands.size()),
      strip_(setup.operands.size()) {
  for (const ScanSetup::Input& input : setup.inputs) {
    stores_.emplace_back(input.plan, input.tiling);
  }
  for (const ScanSetup::Extract& operand : setup.operands) {
    rooms_.emplace_back(kStripSize * operand.conversion.to_size());
  }
  for (const Operand& operand : predicate_.operands()) {
    auto& bits = validities_.emplace_back();
    if (operand.mask != nullptr) bits = ValidityBits{setup.request.table.cursor_of(*operand.mask)};
  }
}

void Scanner::scan(const PieceList& pieces, PartialHits* finds) {
  zones_.clear();
  shifts_.clear();
  for (TileStore& store : stores_) store.clear();
  for (std::size_t i = 0; i < pieces.size(); ++i) consider({pieces, i});
  for (TileStore& store : stores_) {
    store.load();
    counts_.tiles_read += store.wanted().size();
  }
  const DefaultFloatModes modes;
  for (std::size_t operand = 0; operand < setup_.operands.size(); ++operand) learn(operand);
  if (finds != nullptr) finds->picked.resize(setup_.picks.size());
  for (const Zone& zone : zones_) test(zone, finds);
}

void Scanner::consider(const Piece& piece) {
  const Interval extent = piece.chunk_extent();
  Zone zone{piece, lead_.tile_at(piece.chunk(), extent.begin), extent, {}, shifts_.size()};
  for (std::size_t input = 0; input < stores_.size(); ++input) {
    const Interval tiles = tiles_under(zone, input);
    const Index last = std::exchange(last_touched_[input], tiles.end - 1);
    counts_.tiles_touched += tiles.size() - (tiles.begin == last ? 1 : 0);
  }
  zone.verdict = judge(zone);
  if (zone.verdict == Verdict::none) return;
  if (zone.verdict == Verdict::unknown || !setup_.picks.empty()) want_tiles(zone);
  zones_.push_back(zone);
}

// Only a 1-D table has masks, or inputs besides the lead.
Index Scanner::first_row_of_chunk(const Zone& zone) const {
  return zone.piece.chunk()[0] * lead_.grid()[0].chunk_extent;
}

Interval Scanner::tiles_under(const Zone& zone, std::size_t input) const {
  if (input == setup_.lead) return {zone.tile, zone.tile + 1};
  const Tiling& tiling = setup_.inputs[input].tiling;
  const Index row = first_row_of_chunk(zone);
  return {tiling.tile_at_row(row + zone.extent.begin),
          tiling.tile_at_row(row + zone.extent.end - 1) + 1};
}

Verdict Scanner::judge(const Zone& zone) {
  for (std::size_t operand = 0; operand < extremes_.size(); ++operand) {
    const MinMaxIndex* const index = setup_.request.indexes[operand].get();
    const Interval tiles = tiles_under(zone, setup_.operands[operand].input);
    Extremes all;
    for (Index tile = tiles.begin; tile < tiles.end; ++tile) {
      const Extremes own =
          (index != nullptr ? index->find(tile) : std::nullopt).value_or(Predicate::kAnyExtremes);
      all = {std::min(all.min, own.min), std::max(all.max, own.max),
             std::max(all.nan_count, own.nan_count)};
    }
    // The index is of the stored numbers alone, and any of them may stand for a missing value.
    if (validities_[operand]) all.nan_count = std::max<Index>(all.nan_count, 1);
    extremes_[operand] = all;
  }
  return predicate_.judge(extremes_);
}

void Scanner::want_tiles(const Zone& zone) {
  for (std::size_t input = 0; input < stores_.size(); ++input) {
    const Tiling& tiling = setup_.inputs[input].tiling;
    const Interval tiles = tiles_under(zone, input);
    const Index first_offset = input == setup_.lead
                                   ? tiling.tile(tiles.begin).stretch.begin
                                   : tiling.first_row_of(tiles.begin) - first_row_of_chunk(zone);
    shifts_.push_back(stores_[input].want(tiles.begin) - first_offset);
    for (Index tile = tiles.begin + 1; tile < tiles.end; ++tile) stores_[input].want(tile);
    stores_[input].need(zone.piece, input == setup_.lead ? 0 : first_row_of_chunk(zone),
                        shifts_.back());
  }
}

Numbers Scanner::numbers_at(std::size_t operand, Interval places) {
  const ScanSetup::Extract& extract = setup_.operands[operand];
  return {predicate_.operands()[operand].scalar,
          stores_[extract.input].elements(places, extract.conversion, rooms_[operand].data()),
          places.size()};
}

const StripMask* Scanner::validity_at(std::size_t operand, const Zone& zone, Interval offsets) {
  std::optional<ValidityBits>& bits = validities_[operand];
  if (!bits) return nullptr;
  const Index row = first_row_of_chunk(zone) + offsets.begin;
  for (Index done = 0; done < offsets.size(); done += kMaskWordBits) {
    bits->strip[done / kMaskWordBits] = bits->cursor.word_at(row + done);
  }
  return &bits->strip;
}

// From whole tiles, whatever is selected of them.
void Scanner::learn(std::size_t operand) {
  const MinMaxIndex* const index = setup_.request.indexes[operand].get();
  if (index == nullptr) return;
  const std::size_t input = setup_.operands[operand].input;
  for (const TileStore::Wanted& wanted : stores_[input].wanted()) {
    if (index->find(wanted.number)) continue;
    const Tiling::Tile tile = setup_.inputs[input].tiling.tile(wanted.number);
    const Index shift = wanted.place - tile.stretch.begin;
    Extremes extremes;
    for_each_chunk_run(tile.inside.pattern(), [&](Interval run) {
      for (Index first = run.begin; first < run.end; first += kStripSize) {
        const Index end = std::min(run.end, first + kStripSize);
        include_numbers(numbers_at(operand, {first + shift, end + shift}), extremes);
      }
    });
    index->learn(wanted.number, extremes);
  }
}

void Scanner::mark_selected(const Zone& zone) {
  selected_.assign(ceil_div(zone.extent.size(), kMaskWordBits), 0);
  zone.piece.for_each_pattern([&](const Pattern& pattern) {
    for_each_chunk_run(pattern, [&](Interval run) {
      set_bits(selected_, {run.begin - zone.extent.begin, run.end - zone.extent.begin});
    });
  });
}

void Scanner::test(const Zone& zone, PartialHits* finds) {
  if (zone.verdict == Verdict::all && finds == nullptr) {
    counts_.hits += count_elements(zone.piece);
    return;
  }
  mark_selected(zone);
  line_.end = 0;
  for (Index first = zone.extent.begin; first < zone.extent.end; first += kStripSize) {
    const Index count = std::min(kStripSize, zone.extent.end - first);
    const std::span mask = std::span(selected_).subspan((first - zone.extent.begin) / kMaskWordBits,
                                                        ceil_div(count, kMaskWordBits));
    if (std::ranges::all_of(mask, [](MaskWord word) { return word == 0; })) continue;
    if (zone.verdict == Verdict::unknown) {
      for (std::size_t operand = 0; operand < strip_.size(); ++operand) {
        const Index place = first + shifts_[zone.first_shift + setup_.operands[operand].input];
        strip_[operand] = {numbers_at(operand, {place, place + count}),
                           validity_at(operand, zone, {first, first + count})};
      }
      StripMask passed;
      predicate_.mark(strip_, passed);
      for (std::size_t w = 0; w < mask.size(); ++w) mask[w] &= passed[w];
    }
    if (finds != nullptr) {
      collect(zone, first, mask, *finds);
    } else {
      for (const MaskWord word : mask) counts_.hits += word != 0 ? std::popcount(word) : 0;
    }
  }
}

// The mask starts at the chunk's element `first`.
void Scanner::collect(const Zone& zone, Index first, std::span<const MaskWord> mask,
                      PartialHits& finds) {
  offsets_.clear();
  for (MaskWord word : mask) {
    for (; word != 0; word &= word - 1) offsets_.push_back(first + std::countr_zero(word));
    first += kMaskWordBits;
  }
  if (offsets_.empty()) return;
  counts_.hits += std::ssize(offsets_);
  for (const Index offset : offsets_) {
    if (offset >= line_.end) {
      line_ = lead_.line_at(zone.piece.chunk(), offset);
      finds.sequence_starts.push_back(std::ssize(finds.indices));
    }
    finds.indices.push_back(offset + line_.shift);
  }
  for (std::size_t i = 0; const ScanSetup::Extract& pick : setup_.picks) {
    std::vector<Byte>& picked = finds.picked[i++];
    const std::size_t before = picked.size();
    picked.resize(before + offsets_.size() * pick.conversion.to_size());
    stores_[pick.input].pick(offsets_, shifts_[zone.first_shift + pick.input], pick.conversion,
                             &picked[before]);
  }
}

}  // namespace slab
