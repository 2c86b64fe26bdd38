#include "io/http/range_fetch.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "base/thread_pool.hpp"

namespace slab {
namespace {

// The threads that fetch share so many requests, but each may have a few.
constexpr std::size_t kRequestsInFlight = 40;
constexpr std::size_t kLeastRequestsInFlight = 2;

constinit ProcessGlobal<std::atomic<std::size_t>> fetch_count;

class RangeFetch {
 public:
  RangeFetch(RemoteObject& object, std::span<const ByteRange> ranges)
      : object_(object), ranges_(ranges) {
    ++count_of_all_;
  }
  RangeFetch(const RangeFetch&) = delete;
  RangeFetch& operator=(const RangeFetch&) = delete;
  ~RangeFetch() { --count_of_all_; }

  void run(TakePart take) {
    auto polled_at = std::chrono::steady_clock::now();
    for (start_more(); !parts_.empty();) {
      const Mailbox::Delivery delivery = mailbox_.receive();
      const auto place = parts_.find(delivery.tag);
      const std::size_t range = place->second.range;
      const ByteRange asked = place->second.attempt.range;
      const std::optional<Bytes> bytes = object_.judge(place->second.attempt, delivery.reply);
      if (!bytes) {
        mailbox_.send(delivery.tag, object_.request_for(place->second.attempt));
      } else {
        parts_.erase(place);
        // A server may send less than it was asked for.
        if (bytes->size() < asked.size()) start(range, {asked.begin + bytes->size(), asked.end});
        start_more();
        take(range, asked.begin, *bytes);
      }
      if (const auto now = std::chrono::steady_clock::now();
          now > polled_at + kInterruptionInterval) {
        polled_at = now;
        poll_interruption();
      }
    }
  }

 private:
  struct Part {
    std::size_t range;
    Attempt attempt;
  };

  void start_more() {
    const std::size_t most = std::max(kRequestsInFlight / count_of_all_, kLeastRequestsInFlight);
    while (parts_.size() < most && next_range_ < ranges_.size()) {
      const ByteRange range = ranges_[next_range_];
      const std::uint64_t begin = range.begin + started_nbytes_;
      const std::uint64_t end = std::min(range.end, begin + kMostRequestNbytes);
      start(next_range_, {begin, end});
      started_nbytes_ = end < range.end ? end - range.begin : 0;
      if (end == range.end) ++next_range_;
    }
  }

  void start(std::size_t range, ByteRange bytes) {
    const std::size_t tag = next_tag_++;
    Part& part = parts_[tag] = {range, {.range = bytes}};
    mailbox_.send(tag, object_.request_for(part.attempt));
  }

  std::atomic<std::size_t>& count_of_all_ = fetch_count.get();
  RemoteObject& object_;
  std::span<const ByteRange> ranges_;
  std::size_t next_range_ = 0;
  std::uint64_t started_nbytes_ = 0;  // So much of the next range has been asked for.
  std::size_t next_tag_ = 0;
  std::map<std::size_t, Part> parts_;  // These are under way.
  Mailbox mailbox_;
};

}  // namespace

void fetch_ranges(RemoteObject& object, std::span<const ByteRange> ranges, TakePart take) {
  RangeFetch(object, ranges).run(take);
}

Buffer fetch_head(RemoteObject& object, std::uint64_t nbytes) {
  Mailbox mailbox;
  for (Attempt attempt{.range = {0, nbytes}};;) {
    mailbox.send(0, object.request_for(attempt));
    const Mailbox::Delivery delivery = mailbox.receive();
    if (const std::optional<Bytes> bytes = object.judge(attempt, delivery.reply)) {
      Buffer head(bytes->size());
      std::ranges::copy(*bytes, head.data());
      return head;
    }
  }
}

}  // namespace slab
