// In the C API a file stays open, and locked, until all that came from it is closed. In Python,
// closing it must be enough, whatever a variable or a traceback still holds. So the file's family
// owns the handles, and Python's objects only refer to them.
#pragma once

#include <functional>
#include <unordered_map>

#include "gil.hpp"

namespace bindings {

// It is used only under the GIL.
class Family {
 public:
  void require_open() const {
    if (is_closed_) throw h5slab::Error(H5SLAB_ERROR_STALE, "the file is closed");
  }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

  // A call that is under way on another thread keeps its handle until it returns.
  void close() {
    is_closed_ = true;
    auto leaving = std::exchange(handles_, {});
    without_gil([&] { leaving.clear(); });
  }

  void adopt(const void* key, std::shared_ptr<void> handle) {
    require_open();
    handles_.emplace(key, std::move(handle));
  }
  void forget(const void* key) { handles_.erase(key); }

 private:
  std::unordered_map<const void*, std::shared_ptr<void>> handles_;
  bool is_closed_ = false;
};

template <class Handle>
class Member {
 public:
  Member(std::shared_ptr<Family> family, Handle handle) : family_(std::move(family)) {
    const auto owner = std::make_shared<Handle>(std::move(handle));
    family_->adopt(owner.get(), owner);
    handle_ = owner;
  }
  Member(Member&&) noexcept = default;
  Member& operator=(Member&&) = delete;
  ~Member() {
    if (const auto handle = handle_.lock()) family_->forget(handle.get());
  }

  [[nodiscard]] Family& family() const { return *family_; }

  // For the length of one call.
  [[nodiscard]] std::shared_ptr<Handle> hold() const {
    family_->require_open();
    return handle_.lock();
  }

  // Passes the handle to `action`, without the GIL.
  template <class Action>
  auto call(const Action& action) const {  // NOLINT(modernize-use-nodiscard): it may be void.
    const auto handle = hold();
    return without_gil([&] { return action(*handle); });
  }

  template <class Other>
  [[nodiscard]] Member<Other> relative(Other handle) const {
    return {family_, std::move(handle)};
  }

  // The same as call(), for an action that returns a new handle.
  template <class Action>
  [[nodiscard]] auto open(const Action& action) const {
    return relative(call(action));
  }

 private:
  std::shared_ptr<Family> family_;
  std::weak_ptr<Handle> handle_;
};

using File = Member<h5slab::File>;
using Object = Member<h5slab::Object>;
using Attribute = Member<h5slab::Attribute>;
using Dataset = Member<h5slab::Dataset>;
using Batches = Member<h5slab::Batches>;

}  // namespace bindings
