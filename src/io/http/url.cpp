#include "io/http/url.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <memory>

#include "base/error.hpp"
#include "io/http/libcurl.hpp"

namespace slab {
namespace {

constexpr std::string_view kS3Scheme = "s3://";

bool has_scheme(std::string_view path, std::string_view scheme) {
  return std::ranges::equal(path.substr(0, scheme.size()), scheme, [](char a, char b) {
    return a == b || (a >= 'A' && a <= 'Z' && a - 'A' + 'a' == b);
  });
}

#ifdef H5SLAB_WITH_CURL

std::string take_text(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owned(text, libcurl().free);
  if (text == nullptr) throw std::bad_alloc();
  return text;
}

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& url) { go_to(url); }

  // The reference may be relative.
  void go_to(const std::string& reference) {
    check(libcurl().url_set(handle_.get(), CURLUPART_URL, reference.c_str(), 0));
  }

  [[nodiscard]] std::string part(CURLUPart which, unsigned flags = 0) const {
    char* text = nullptr;
    check(libcurl().url_get(handle_.get(), which, &text, flags));
    return take_text(text);
  }

 private:
  static void check(CURLUcode code) {
    if (code == CURLUE_OK) return;
    fail(Cause::bad_argument, "the URL is malformed: {}; a space, for one, must be written as %20",
         libcurl().url_strerror(code));
  }

  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{libcurl().url(),
                                                              libcurl().url_cleanup};
};

std::string http_origin(const std::string& url) {
  const ParsedUrl parsed(url);
  std::string host = parsed.part(CURLUPART_HOST);
  std::ranges::transform(host, host.begin(), [](unsigned char c) { return std::tolower(c); });
  return fmt::format("{}://{}:{}", parsed.part(CURLUPART_SCHEME), host,
                     parsed.part(CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

std::string escape_name(const std::string& name) {
  return take_text(libcurl().easy_escape(nullptr, name.c_str(), 0));
}

std::string resolve_http(const std::string& url, const std::string& reference) {
  ParsedUrl parsed(url);
  parsed.go_to(reference);
  return parsed.part(CURLUPART_URL);
}

#else

template <class... Arguments>
std::string without_libcurl(const Arguments&... /*unused*/) {
  require_libcurl();
  return "";
}
constexpr auto http_origin = without_libcurl<std::string>;
constexpr auto escape_name = without_libcurl<std::string>;
constexpr auto resolve_http = without_libcurl<std::string, std::string>;

#endif

}  // namespace

bool is_s3_url(std::string_view url) {
  return has_scheme(url, kS3Scheme);
}

bool is_url(std::string_view path) {
  return has_scheme(path, "http://") || has_scheme(path, "https://") || is_s3_url(path);
}

bool is_url_after_stray_text(std::string_view path) {
  const auto may_start_path = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '/';
  };
  const std::size_t start = std::ranges::find_if(path, may_start_path) - path.begin();
  return start != 0 && is_url(path.substr(start));
}

// It must serve a URL that no parser takes, since the error about that names it too. A password
// that is not escaped may hold a slash, which shows by a port that is no number.
std::string without_secrets(std::string_view path) {
  if (!is_url(path) && !is_url_after_stray_text(path)) return std::string(path);
  const std::string_view scheme = path.substr(0, path.find("//") + 2);
  std::string_view rest = path.substr(scheme.size());
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  const std::string_view host = authority.substr(authority.rfind('@') + 1);
  const std::size_t colon = host.starts_with('[') ? std::string_view::npos : host.find(':');
  const bool has_odd_port =
      colon != std::string_view::npos &&
      host.find_first_not_of("0123456789", colon + 1) != std::string_view::npos;
  rest.remove_prefix((has_odd_port ? rest : authority).rfind('@') + 1);
  return fmt::format("{}{}", scheme,
                     is_s3_url(path) ? rest : rest.substr(0, rest.find_first_of("?#")));
}

S3Name split_s3_url(std::string_view url) {
  const std::string_view rest = url.substr(kS3Scheme.size());
  const std::string_view bucket = rest.substr(0, rest.find('/'));
  const auto suits_bucket = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  if (bucket.empty() || rest.size() <= bucket.size() + 1 ||
      !std::ranges::all_of(bucket, suits_bucket)) {
    fail(Cause::bad_argument, "expected a URL of the form s3://bucket/key");
  }
  return {std::string(bucket), std::string(rest.substr(bucket.size() + 1))};
}

std::string url_origin(const std::string& url) {
  return is_s3_url(url) ? std::string(kS3Scheme) + split_s3_url(url).bucket : http_origin(url);
}

std::string escape_path(std::string_view path) {
  std::string escaped;
  for (;; escaped += '/') {
    const std::size_t slash = path.find('/');
    escaped += escape_name(std::string(path.substr(0, slash)));
    if (slash == std::string_view::npos) return escaped;
    path.remove_prefix(slash + 1);
  }
}

std::string url_beside(const std::string& url, const std::string& relative_path) {
  if (!is_s3_url(url)) return resolve_http(url, "./" + escape_path(relative_path));
  const std::filesystem::path folder =
      std::filesystem::path("/" + split_s3_url(url).key).parent_path();
  return url_origin(url) + (folder / relative_path).lexically_normal().string();
}

}  // namespace slab
