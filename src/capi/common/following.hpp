// The handle of an object or a dataset, which a refresh of its file moves on.
#pragma once

#include <variant>

#include "capi/common/open_file.hpp"
#include "ops/way_back.hpp"

namespace slab {

// Says which open a handle has come from, and in which edition. A handle without one never moves:
// that of a file which this process writes is always current.
struct Lineage {
  std::shared_ptr<OpenFile> open;
  std::shared_ptr<const OpenFile::Edition> edition;
};

// This is what a new handle is made from.
template <class Value>
struct Derived {
  Value value;
  Lineage lineage;
};

template <class Value>
Derived(Value, Lineage) -> Derived<Value>;

// A handle that is made with this stays in its edition. Those that come from it do move on.
struct Staying {};

// A State has a `value`, which is an Object or a Dataset, then a `lineage`, and then whatever is
// worked out from them.
template <class State>
class Following {
 public:
  using Value = decltype(State::value);
  using Pointer = std::shared_ptr<const State>;

  Following(Derived<Value> derived)  // NOLINT(google-explicit-constructor)
      : open_(derived.lineage.open), slot_(entry_for(std::move(derived))) {
    if (open_ != nullptr) open_->add(hook_);
  }
  explicit Following(Value value) : Following(Derived<Value>{std::move(value), {}}) {}
  Following(Staying /*tag*/, Derived<Value> derived) : slot_(entry_for(std::move(derived))) {}
  Following(Staying /*tag*/, const Following& other) : slot_(other.current_entry()) {}
  Following(const Following&) = delete;
  Following& operator=(const Following&) = delete;
  ~Following() {
    if (open_ != nullptr) open_->remove(hook_);
  }

  // Fails as "stale" if the file's present edition lacks the object.
  [[nodiscard]] Pointer now() const {
    std::shared_ptr<const Entry> entry = current_entry();
    const State* const state = &std::get<State>(*entry);
    return {std::move(entry), state};
  }

  // Returns null for a handle that never moves.
  [[nodiscard]] OpenFile* open_file() const { return open_.get(); }

  void replace(Derived<Value> derived) { slot_.store(entry_for(std::move(derived))); }

 private:
  using Entry = std::variant<State, WayBack>;

  // As a base it would change its type while it is listed, as the handle is made and destroyed.
  class Hook final : public Follower {
   public:
    explicit Hook(const Following& owner) : owner_(owner) {}
    void let_go() const override { owner_.let_go(); }

   private:
    const Following& owner_;
  };

  static std::shared_ptr<const Entry> entry_for(Derived<Value> derived) {
    return std::make_shared<Entry>(std::in_place_type<State>, std::move(derived.value),
                                   std::move(derived.lineage));
  }

  static WayBack way_back_from(const Entry& entry) {
    const State* const state = std::get_if<State>(&entry);
    return state != nullptr ? WayBack(state->value, *state->lineage.edition->file)
                            : std::get<WayBack>(entry);
  }

  [[nodiscard]] bool is_current(const State& state) const {
    return open_ == nullptr || state.lineage.edition->number >= open_->edition_number();
  }

  [[nodiscard]] std::shared_ptr<const Entry> current_entry() const {
    std::shared_ptr<const Entry> entry = slot_.load();
    const State* const state = std::get_if<State>(entry.get());
    if (state != nullptr && is_current(*state)) return entry;
    const WayBack way = way_back_from(*entry);
    const Lineage lineage{open_, open_->edition()};
    if constexpr (std::is_same_v<Value, Object>) {
      entry = entry_for({way.object_in(lineage.edition->file), lineage});
    } else {
      entry = entry_for({way.dataset_in(lineage.edition->file), lineage});
    }
    slot_.store(entry);
    return entry;
  }

  void let_go() const {
    const std::shared_ptr<const Entry> entry = slot_.load();
    const State* const state = std::get_if<State>(entry.get());
    if (state != nullptr && !is_current(*state)) {
      slot_.store(std::make_shared<Entry>(way_back_from(*entry)));
    }
  }

  std::shared_ptr<OpenFile> open_;
  SharedSlot<Entry> slot_;
  Hook hook_{*this};
};

}  // namespace slab
