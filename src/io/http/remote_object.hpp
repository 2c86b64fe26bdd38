// Knows what to ask a server for a range of one object, and what to make of each reply. It follows
// redirects, renews what has expired, retries, and holds every reply to the first one's version.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "base/per_process.hpp"
#include "io/byte_source.hpp"
#include "io/http/s3_object.hpp"

namespace slab {

// What has been tried for one range so far.
struct Attempt {
  ByteRange range{};
  std::string url{};           // The latest request went here, or was redirected here.
  bool keeps_url = false;      // The next request goes to `url` too.
  bool took_shortcut = false;  // It went where an earlier request was redirected to.
  bool has_started_over = false;
  int redirect_count = 0;
  int failure_points = 0;
  std::chrono::duration<double> delay{};
  std::string region{};
  std::optional<S3Keys> keys{};
};

// Once it has accepted a first reply, it is safe for many threads.
class RemoteObject {
 public:
  // Sends nothing. Fails if the URL or the options are unusable.
  RemoteObject(std::string url, std::shared_ptr<const StorageOptions> options);

  [[nodiscard]] HttpRequest request_for(Attempt& attempt);

  // Returns the bytes at the start of the attempt's range that the reply holds, which only for an
  // empty object are none. Returns nothing if the attempt is to go on with another request.
  [[nodiscard]] std::optional<Bytes> judge(Attempt& attempt, const HttpReply& reply);

  // These two need a first reply. Another URL or another version has another id.
  [[nodiscard]] std::uint64_t size() const { return version_.value().nbytes; }
  [[nodiscard]] FileId id() const;

  [[nodiscard]] Traffic traffic() const { return {request_count_, fetched_nbytes_}; }

 private:
  struct Version {
    std::uint64_t nbytes;
    std::string etag;
    std::string last_modified;

    [[nodiscard]] bool has_strong_etag() const { return etag.starts_with('"'); }
  };

  // What replies have taught. A forked child learns it anew.
  struct Lessons {
    std::mutex mutex;
    std::string shortcut;
    std::string region;
    std::vector<std::string> cookies;
  };

  [[nodiscard]] std::string first_url(const std::string& region) const;
  void retry(Attempt& attempt, const HttpReply& reply, int points);
  void drop_shortcut(const std::string& url);
  bool learn_region(Attempt& attempt, const HttpReply& reply);
  static void follow(Attempt& attempt, const HttpReply& reply);
  bool start_over(Attempt& attempt, const HttpReply& reply);
  [[noreturn]] void fail_by_status(const Attempt& attempt, const HttpReply& reply) const;
  [[nodiscard]] Bytes accept(const Attempt& attempt, const HttpReply& reply);
  void require_version(std::uint64_t nbytes, const HttpReply& reply);

  std::string url_;
  std::shared_ptr<const StorageOptions> options_;
  std::optional<S3Object> s3_;
  bool gets_headers_;
  std::string ca_file_;
  std::optional<Version> version_;
  bool serves_ranges_ = false;  // The first reply was one.
  PerProcess<Lessons> lessons_;
  std::atomic<std::uint64_t> request_count_ = 0;
  std::atomic<std::uint64_t> fetched_nbytes_ = 0;
};

}  // namespace slab
