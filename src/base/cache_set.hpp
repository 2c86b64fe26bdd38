#pragma once

#include <atomic>
#include <memory>
#include <utility>

namespace slab {

// Holds at most one cache of each type, so that a higher layer can keep a cache with an object of a
// lower one, which need not know the type. A cache has a const member clear().
//
// It takes no lock, so it is safe for many threads and across a fork.
class CacheSet {
 public:
  CacheSet() = default;
  CacheSet(const CacheSet&) = delete;
  CacheSet& operator=(const CacheSet&) = delete;
  ~CacheSet() {
    for (const Node* node = first(); node != nullptr;) delete std::exchange(node, node->next);
  }

  // Returns the cache of this type, which the first call makes from the arguments.
  template <class Cache, class... Arguments>
  const Cache& get(const Arguments&... arguments) const {
    const Node* head = first();
    if (const auto* known = find<Cache>(head)) return *known;
    auto fresh = std::make_unique<Holder<Cache>>(arguments...);
    for (fresh->next = head; !first_.compare_exchange_weak(fresh->next, fresh.get());) {
      if (const auto* known = find<Cache>(fresh->next)) return *known;
    }
    return fresh.release()->cache;
  }

  // Empties every cache. References to them stay valid.
  void clear() const {
    for (const Node* node = first(); node != nullptr; node = node->next) node->clear();
  }

 private:
  struct Node {
    explicit Node(const void* type_tag) : tag(type_tag) {}
    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;
    virtual ~Node() = default;
    virtual void clear() const = 0;

    const void* tag;
    const Node* next = nullptr;
  };

  template <class Cache>
  struct Holder final : Node {
    template <class... Arguments>
    explicit Holder(const Arguments&... arguments) : Node(&type_tag), cache(arguments...) {}
    void clear() const override { cache.clear(); }

    static inline char type_tag = 0;  // Its address stands for the type.
    Cache cache;
  };

  [[nodiscard]] const Node* first() const { return first_.load(std::memory_order_acquire); }

  template <class Cache>
  static const Cache* find(const Node* node) {
    while (node != nullptr && node->tag != &Holder<Cache>::type_tag) node = node->next;
    return node != nullptr ? &static_cast<const Holder<Cache>*>(node)->cache : nullptr;
  }

  mutable std::atomic<const Node*> first_ = nullptr;
};

}  // namespace slab
