// Turns s3://bucket/key into an HTTP URL and the keys to sign with, by the options, the environment
// and the profile files. It never asks an instance's metadata service.
#pragma once

#include <optional>
#include <string>

#include "io/http/storage_options.hpp"
#include "io/http/transport.hpp"
#include "io/http/url.hpp"

namespace slab {

// It never changes, so it is safe for many threads.
class S3Object {
 public:
  // Borrows the options. Fails as "bad argument" if the URL or a setting is unusable.
  S3Object(const std::string& url, const StorageOptions& options);

  // This is only a guess, which the server may correct.
  [[nodiscard]] const std::string& region() const { return region_; }
  [[nodiscard]] static bool is_region(std::string_view name);

  [[nodiscard]] std::string http_url(const std::string& region) const;
  [[nodiscard]] const std::string& ca_file() const { return ca_file_; }

  // Returns none for anonymous requests. Keys from a callback are renewed if they are `refused`.
  [[nodiscard]] std::optional<S3Keys> keys(const S3Keys* refused = nullptr) const;

  void sign(HttpRequest& request, const std::string& region,
            const std::optional<S3Keys>& keys) const;

 private:
  const StorageOptions& options_;
  S3Name name_;
  std::string endpoint_url_;
  std::string region_;
  std::string ca_file_;
  std::optional<S3Keys> keys_;
};

}  // namespace slab
