// A URL is http://, https:// or s3://. After the bucket, an S3 URL holds the key as it is, with
// nothing escaped and no query. The functions after the first three need libcurl, and their errors
// never repeat the URL.
#pragma once

#include <string>
#include <string_view>

namespace slab {

bool is_url(std::string_view path);

// Such text is a space, a quotation mark or a byte order mark that was pasted with the URL.
bool is_url_after_stray_text(std::string_view path);

// Returns a URL without its user, password and query, any of which may be a secret. Any other path
// stays as it is.
std::string without_secrets(std::string_view path);

struct S3Name {
  std::string bucket;
  std::string key;
};

bool is_s3_url(std::string_view url);
S3Name split_s3_url(std::string_view url);

// Returns the scheme, host and port in one form, or "s3://" and the bucket. Fails as "bad argument"
// if the URL is malformed.
std::string url_origin(const std::string& url);

// Escapes all but the slashes of a path, as both HTTP and S3's signatures want it.
std::string escape_path(std::string_view path);

// Returns the URL that a relative path names, from the folder of `url`. It has the same origin.
std::string url_beside(const std::string& url, const std::string& relative_path);

}  // namespace slab
