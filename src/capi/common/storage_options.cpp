#include "capi/common/storage_options.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "capi/common/boundary.hpp"

namespace slab {
namespace {

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

S3Keys to_keys(const char* key, const char* secret, const char* token) {
  S3Keys keys{text_or_empty(key), text_or_empty(secret), text_or_empty(token)};
  if (keys.key.empty() || keys.secret.empty()) {
    fail(Cause::bad_argument, "expected both an S3 key and its secret");
  }
  return keys;
}

S3Keys ask_for_keys(h5slab_credentials_fn callback, void* context) {
  constexpr std::int64_t kLatestSecond = std::int64_t{1} << 33;  // The clock ends soon after.
  h5slab_credentials given{};
  given.struct_size = sizeof given;
  if (callback(&given, context) != 0) fail(Cause::denied, "the credentials callback failed");
  S3Keys keys = to_keys(given.key, given.secret, given.token);
  if (given.expires_at > 0 && given.expires_at < kLatestSecond) {
    keys.expires_at = std::chrono::system_clock::from_time_t(given.expires_at);
  }
  return keys;
}

// A message must not repeat the line, which may hold a secret.
std::string checked_header(const char* given) {
  std::string line = required(given, "a header");
  const std::string_view name = std::string_view(line).substr(0, line.find(':'));
  const auto is_control = [](unsigned char c) { return std::iscntrl(c) != 0 && c != '\t'; };
  if (name.empty() || name.size() == line.size() || name.find(' ') != std::string_view::npos ||
      std::ranges::any_of(line, is_control)) {
    fail(Cause::bad_argument, "expected each header as \"Name: value\", with no line break");
  }
  return line;
}

}  // namespace

std::shared_ptr<const StorageOptions> to_storage_options(const h5slab_storage_options* given) {
  const h5slab_storage_options options = import_struct(given, "the storage options");
  const std::shared_ptr<void> context(options.credentials_context,
                                      [release = options.release_context](void* held) {
                                        if (release != nullptr) release(held);
                                      });
  auto result = std::make_shared<StorageOptions>();
  if (options.credentials != nullptr) {
    result->renewed_keys = std::make_shared<RenewedKeys>([context, callback = options.credentials] {
      return ask_for_keys(callback, context.get());
    });
  }
  if (options.key != nullptr || options.secret != nullptr || options.token != nullptr) {
    result->keys = to_keys(options.key, options.secret, options.token);
  }
  result->endpoint_url = text_or_empty(options.endpoint_url);
  result->region = text_or_empty(options.region);
  result->profile = text_or_empty(options.profile);
  result->is_anonymous = options.anon != 0;
  result->requester_pays = options.requester_pays != 0;
  for (const char* line : items(options.headers, options.header_count, "the headers")) {
    result->headers.push_back(checked_header(line));
  }
  result->ca_file = text_or_empty(options.ca_file);
  if (std::isnan(options.timeout) || options.timeout < 0) {
    fail(Cause::bad_argument, "expected a timeout of more than 0 seconds, found {}",
         options.timeout);
  }
  if (options.timeout > 0) result->timeout = std::chrono::duration<double>(options.timeout);
  return result;
}

}  // namespace slab
