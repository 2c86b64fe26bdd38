#include "io/http/storage_options.hpp"

#include <cstdlib>

namespace slab {

S3Keys RenewedKeys::get(const S3Keys* refused) const {
  using namespace std::chrono_literals;
  Latest& latest = latest_.get();
  const std::scoped_lock lock(latest.mutex);
  const auto now = std::chrono::steady_clock::now();
  // Keys that come with less than the margin to live are not asked for with every request.
  const bool expire_soon = latest.keys && latest.keys->expires_at && now > latest.asked_at + 1s &&
                           *latest.keys->expires_at < std::chrono::system_clock::now() + 1min;
  if (!latest.keys || expire_soon || (refused != nullptr && *refused == *latest.keys)) {
    latest.keys = renew_();
    latest.asked_at = now;
  }
  return *latest.keys;
}

std::string first_setting(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    const char* const value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace slab
