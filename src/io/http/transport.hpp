// Carries single GET requests to their servers, and their replies back. One thread does that for
// the whole process, on connections that it keeps open. It follows no redirect and retries nothing.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/arithmetic.hpp"
#include "base/bytes.hpp"
#include "io/byte_range.hpp"

namespace slab {

struct HttpRequest {
  std::string url;
  ByteRange range{};
  std::vector<std::string> headers{};
  std::vector<std::string> cookies{};  // They are in libcurl's form, which names each one's host.
  bool uses_netrc = false;

  // If there is a region, the request is signed for S3.
  std::string region{};
  std::string key{};
  std::string secret{};

  std::string ca_file{};
  std::chrono::duration<double> timeout{};  // The server may be silent for so long.
  std::chrono::duration<double> delay{};    // The request waits so long before it is sent.
};

struct HttpReply {
  // A body is cut off after the range's size, or after this if that is more.
  static constexpr std::size_t kLeastRoomNbytes = 256 * kKiB;

  enum class Failure : std::uint8_t {
    none,
    broken,       // The connection failed, and another may well succeed.
    unreachable,  // The server could not be reached, or fell silent.
    lasting,
  };

  Failure failure = Failure::none;
  std::string failure_text;

  int status = 0;
  std::string redirect_url;
  std::vector<std::string> cookies;

  // Each of these headers is empty if the reply lacks it.
  std::string bucket_region;
  std::string content_encoding;
  std::string content_range;
  std::string content_type;
  std::string etag;
  std::string last_modified;
  std::string retry_after;

  Buffer room;
  Bytes body;  // It lies in the room.
  bool is_cut_off = false;
};

// Collects the replies to one thread's requests. Destroying it gives up those that are under way.
class Mailbox {
 public:
  struct Delivery {
    std::size_t tag;
    HttpReply reply;
  };

  // The transport's thread shares this.
  struct Shared {
    std::mutex mutex;
    std::condition_variable has_delivery;
    std::deque<Delivery> deliveries;
    std::atomic<bool> is_abandoned = false;
  };

  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox() { shared_->is_abandoned = true; }

  void send(std::size_t tag, HttpRequest request);

  // Waits for the reply to any request that was sent. Fails as poll_interruption() does.
  Delivery receive();

 private:
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace slab
