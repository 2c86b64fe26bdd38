// A writer and its readers tell each other of themselves by locks on bytes far past the end of the
// file. Such a lock needs no right to write, leaves no trace, and ends with the last descriptor of
// its open. docs/live-protocol.md says which bytes mean what.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "io/descriptor.hpp"

namespace slab {

// A writer takes one step when a commit begins to count, and another when it is in place.
struct WriterSign {
  std::uint64_t nonce;  // It is never 0.
  std::uint64_t steps;

  // Makes a sign with a nonce that no writer has had.
  static WriterSign fresh();

  [[nodiscard]] bool is_in_commit() const { return steps % 2 == 1; }

  // Names the commit that counts, given whether the file has the mark. The name is never 0.
  [[nodiscard]] std::uint64_t commit(bool is_marked) const;

  bool operator==(const WriterSign&) const = default;
};

// A reader must know this much of a writer to share memory with it.
struct WriterIdentity {
  std::uint32_t user;
  std::uint32_t ipc_namespace;

  static WriterIdentity of_this_process();
};

// It borrows the descriptor. No query sees the locks of that same open.
class Signals {
 public:
  // Each kind holds the file's flock for a moment without being known by a sign.
  enum class Passer : std::uint8_t { writer, reader };

  // Tells others for as long as it lives that a refused flock is worth another try.
  class Passage {
   public:
    Passage(Signals signals, Passer passer);
    Passage(const Passage&) = delete;
    Passage& operator=(const Passage&) = delete;
    ~Passage();

   private:
    DescriptorView file_;
    Passer passer_;
  };

  // A stopped process can stay in its passage, or in a commit, for good.
  static constexpr std::chrono::seconds kLongestWait{10};

  // Returns none unless only this kernel can write to the file.
  static std::optional<Signals> on(DescriptorView file);

  [[nodiscard]] DescriptorView file() const { return file_; }

  [[nodiscard]] bool has_passer(Passer passer) const;

  // Returns whether another open has the flock of a writer. This one must have none.
  [[nodiscard]] bool has_exclusive_flock() const;

  // Calls attempt() until that succeeds, or has failed a few times with no such passer in sight.
  [[nodiscard]] bool keep_trying(Passer passer, FunctionRef<bool()> attempt) const;

  // These are for a writer. The first two return false if another program's lock is in the way.
  [[nodiscard]] bool show(WriterIdentity identity) const;
  [[nodiscard]] bool show(WriterSign sign) const;
  void hide(WriterSign sign) const;
  void hide_writer() const;

  [[nodiscard]] std::optional<WriterSign> writer() const;
  [[nodiscard]] std::optional<WriterIdentity> writer_identity() const;
  [[nodiscard]] bool has_writer(std::uint64_t nonce) const;

  // A pin says that a reader needs the pages of a store from one block on.
  void pin(int store, std::uint64_t block) const;
  void unpin(int store, std::uint64_t block) const;
  [[nodiscard]] bool is_pinned(int store, std::uint64_t block) const;

  // Lists up to `most` of the stores that have a pin, in ascending order.
  [[nodiscard]] std::vector<int> pinned_stores(std::size_t most) const;

 private:
  explicit Signals(DescriptorView file) : file_(file) {}

  DescriptorView file_;
};

// Sleeps between two looks at the signals. It fails as poll_interruption() does.
void pause_briefly();

}  // namespace slab
