// How to reach a URL. h5slab_storage_options describes each choice.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/per_process.hpp"

namespace slab {

struct S3Keys {
  std::string key;
  std::string secret;
  std::string token{};
  std::optional<std::chrono::system_clock::time_point> expires_at{};

  bool operator==(const S3Keys&) const = default;
};

// Keeps the keys that a callback gave, for all files that share the options. It is safe for many
// threads, and calls back on one at a time.
class RenewedKeys {
 public:
  explicit RenewedKeys(std::function<S3Keys()> renew) : renew_(std::move(renew)) {}

  // Returns keys that are not about to expire. If those are still `refused`, it asks for new ones.
  [[nodiscard]] S3Keys get(const S3Keys* refused = nullptr) const;

 private:
  struct Latest {
    std::mutex mutex;
    std::optional<S3Keys> keys;
    std::chrono::steady_clock::time_point asked_at;
  };

  std::function<S3Keys()> renew_;
  PerProcess<Latest> latest_;
};

// An empty string stands for the default.
struct StorageOptions {
  std::string endpoint_url;
  std::string region;
  std::string profile;
  std::optional<S3Keys> keys;
  std::shared_ptr<const RenewedKeys> renewed_keys;
  bool is_anonymous = false;
  bool requester_pays = false;

  std::vector<std::string> headers;
  // The headers are for the origin of this URL, which the user named. If it is empty, for none.
  std::string given_url;

  std::string ca_file;
  std::chrono::duration<double> timeout{30};
};

// Returns the value of the first of these variables that is set and not empty, or "".
std::string first_setting(std::initializer_list<const char*> variables);

}  // namespace slab
