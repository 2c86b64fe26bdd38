// In the C API a file stays open, and locked, until all that came from it is closed. In Python,
// closing it must be enough, whatever a variable or a traceback still holds. So a HandleOwner
// owns the handles, and Python's objects only refer to them.
#pragma once

#include <functional>
#include <unordered_map>

#include "gil.hpp"

namespace bindings {

// Owns every handle that came from one open file. Only a thread that holds the GIL may use it.
class HandleOwner {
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

// Closing such a handle waits for its read, which may wait for a callback or a server in Python.
template <class Handle>
constexpr bool kReadsAhead =
    std::is_same_v<Handle, h5slab::Batches> || std::is_same_v<Handle, h5slab::HitBatches>;

// Refers to a handle that a HandleOwner owns. Using it after the file was closed throws.
template <class Handle>
class HandleRef {
 public:
  HandleRef(std::shared_ptr<HandleOwner> owner, Handle handle) : owner_(std::move(owner)) {
    const auto shared = std::make_shared<Handle>(std::move(handle));
    owner_->adopt(shared.get(), shared);
    handle_ = shared;
  }
  HandleRef(HandleRef&&) noexcept = default;
  HandleRef& operator=(HandleRef&&) = delete;
  ~HandleRef() {
    auto handle = handle_.lock();
    if (!handle) return;
    owner_->forget(handle.get());
    if constexpr (kReadsAhead<Handle>) without_gil([&] { handle.reset(); });
  }

  [[nodiscard]] HandleOwner& owner() const { return *owner_; }

  // Keeps the handle open for the length of one call, even if the file is closed meanwhile.
  [[nodiscard]] std::shared_ptr<Handle> hold() const {
    owner_->require_open();
    return handle_.lock();
  }

  // Passes the handle to `action`, without the GIL.
  template <class Action>
  auto call(const Action& action) const {  // NOLINT(modernize-use-nodiscard): it may be void.
    const auto handle = hold();
    return without_gil([&] { return action(*handle); });
  }

  // Gives a handle that came from this one to the same owner.
  template <class Other>
  [[nodiscard]] HandleRef<Other> sibling(Other handle) const {
    return {owner_, std::move(handle)};
  }

  // Works as call() does, and adopts the new handle that the action returns.
  template <class Action>
  [[nodiscard]] auto open(const Action& action) const {
    return sibling(call(action));
  }

 private:
  std::shared_ptr<HandleOwner> owner_;
  std::weak_ptr<Handle> handle_;
};

using File = HandleRef<h5slab::File>;
using Object = HandleRef<h5slab::Object>;
using Attribute = HandleRef<h5slab::Attribute>;
using Dataset = HandleRef<h5slab::Dataset>;
using Batches = HandleRef<h5slab::Batches>;

}  // namespace bindings
