// RFC 9110 defines ranges (section 14), validators (8.8) and the statuses (15).

#include "io/http/remote_object.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <random>

#include "base/error.hpp"

namespace slab {
namespace {

constexpr int kMostRedirects = 10;

// A range is given up when its failures exceed so many points. One that takes long, or that is
// unlikely to pass, counts for more.
constexpr int kMostFailurePoints = 6;
constexpr int kPointsForUnreachable = 3;

bool is_one_of(int status, std::initializer_list<int> statuses) {
  return std::ranges::find(statuses, status) != statuses.end();
}

// Takes `prefix` and a number off the front of `text`.
bool take_number(std::string_view& text, std::string_view prefix, std::uint64_t& number) {
  if (!text.starts_with(prefix)) return false;
  const char* const start = std::to_address(text.begin()) + prefix.size();
  const auto [end, error] = std::from_chars(start, std::to_address(text.end()), number);
  text = {end, std::to_address(text.end())};
  return error == std::errc();
}

// Returns one word of an error that S3 has sent as XML, or "". Its other parts may repeat the keys.
std::string word_of_error(const HttpReply& reply, std::string_view tag) {
  const std::string_view body = as_text(reply.body);
  const std::size_t at = body.find(fmt::format("<{}>", tag));
  if (at == std::string_view::npos) return "";
  const std::string_view rest = body.substr(at + tag.size() + 2, 64);
  const std::string_view word = rest.substr(0, rest.find('<'));
  const auto suits_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
  return std::ranges::all_of(word, suits_word) ? std::string(word) : "";
}

std::string describe_reply(const HttpReply& reply) {
  if (reply.failure != HttpReply::Failure::none) return quote(reply.failure_text);
  if (reply.status == 200) return "the whole file: it does not serve ranges now";
  const std::string code = word_of_error(reply, "Code");
  return fmt::format("HTTP {}{}{}", reply.status, code.empty() ? "" : " ", code);
}

// Some servers call every file HTML, and an HDF5 file may even start with a page, in its user
// block.
bool is_web_page(const HttpReply& reply) {
  const bool has_start = reply.status == 200 || reply.content_range.starts_with("bytes 0-");
  return is_one_of(reply.status, {200, 206}) && reply.content_type.starts_with("text/html") &&
         has_start && as_text(reply.body).find("\x89HDF\r\n") == std::string_view::npos;
}

[[noreturn]] void fail_as_replaced() {
  fail(Cause::stale, "the file has changed on the server since it was opened; open it again");
}

}  // namespace

RemoteObject::RemoteObject(std::string url, std::shared_ptr<const StorageOptions> options)
    : url_(std::move(url)),
      options_(std::move(options)),
      gets_headers_(!options_->given_url.empty() &&
                    url_origin(options_->given_url) == url_origin(url_)),
      ca_file_(options_->ca_file) {
  if (is_s3_url(url_)) s3_.emplace(url_, *options_);
  if (ca_file_.empty() && s3_) ca_file_ = s3_->ca_file();
  if (ca_file_.empty()) ca_file_ = first_setting({"CURL_CA_BUNDLE", "SSL_CERT_FILE"});
}

FileId RemoteObject::id() const {
  const std::hash<std::string> hash;
  const Version& version = version_.value();
  return {FileId::kOffDisk | hash(first_url(s3_ ? s3_->region() : "")),
          hash(fmt::format("{} {} {}", version.nbytes, version.etag, version.last_modified))};
}

std::string RemoteObject::first_url(const std::string& region) const {
  return s3_ ? s3_->http_url(region) : url_;
}

HttpRequest RemoteObject::request_for(Attempt& attempt) {
  Lessons& lessons = lessons_.get();
  std::unique_lock lock(lessons.mutex);
  if (s3_) attempt.region = lessons.region.empty() ? s3_->region() : lessons.region;
  const std::string first = first_url(attempt.region);
  if (!std::exchange(attempt.keeps_url, false)) {
    attempt.took_shortcut = !lessons.shortcut.empty() && !attempt.has_started_over;
    attempt.url = attempt.took_shortcut ? lessons.shortcut : first;
    attempt.redirect_count = 0;
  }
  HttpRequest request{.url = attempt.url,
                      .range = attempt.range,
                      .headers = {"Accept-Encoding: identity"},
                      .cookies = lessons.cookies,
                      .uses_netrc = !s3_,
                      .ca_file = ca_file_,
                      .timeout = options_->timeout,
                      .delay = std::exchange(attempt.delay, {})};
  lock.unlock();

  if (version_ && version_->has_strong_etag()) {
    request.headers.push_back("If-Match: " + version_->etag);
  }
  if (url_origin(attempt.url) == url_origin(first)) {
    if (gets_headers_) std::ranges::copy(options_->headers, std::back_inserter(request.headers));
    if (s3_) s3_->sign(request, attempt.region, attempt.keys = s3_->keys());
  }
  ++request_count_;
  return request;
}

std::optional<Bytes> RemoteObject::judge(Attempt& attempt, const HttpReply& reply) {
  fetched_nbytes_ += reply.body.size();
  if (!reply.cookies.empty()) {
    Lessons& lessons = lessons_.get();
    const std::scoped_lock lock(lessons.mutex);
    lessons.cookies = reply.cookies;
  }
  if (reply.failure == HttpReply::Failure::lasting) {
    fail(Cause::io, "the request to {} failed: {}", url_origin(attempt.url), describe_reply(reply));
  }
  // A cache in front of the server may ignore a range now and then.
  const bool lacks_range =
      serves_ranges_ && reply.status == 200 && reply.is_cut_off && !is_web_page(reply);
  if (reply.failure == HttpReply::Failure::unreachable) {
    retry(attempt, reply, kPointsForUnreachable);
  } else if (reply.failure == HttpReply::Failure::broken || lacks_range ||
             is_one_of(reply.status, {408, 429, 500, 502, 503, 504})) {
    retry(attempt, reply, 1);
  } else if (learn_region(attempt, reply) || start_over(attempt, reply)) {
    return std::nullopt;
  } else if (is_one_of(reply.status, {301, 302, 303, 307, 308}) && !reply.redirect_url.empty()) {
    follow(attempt, reply);
  } else {
    return accept(attempt, reply);
  }
  return std::nullopt;
}

// The wait is random, so that requests that failed together do not come back together.
void RemoteObject::retry(Attempt& attempt, const HttpReply& reply, int points) {
  using Seconds = std::chrono::duration<double>;
  attempt.failure_points += points;
  if (attempt.failure_points > kMostFailurePoints) {
    fail(Cause::io, "the request to {} failed again and again, last with {}",
         url_origin(attempt.url), describe_reply(reply));
  }
  std::random_device random;
  const double longest = 0.1 * (1 << (attempt.failure_points - points));
  attempt.delay = Seconds(std::uniform_real_distribution(longest / 2, longest)(random));
  std::string_view asked = reply.retry_after;
  if (std::uint64_t seconds = 0; take_number(asked, "", seconds)) {
    attempt.delay = std::max(attempt.delay, std::min(Seconds(seconds), options_->timeout));
  }
  // A mirror that a redirect once led to may be gone for good.
  const bool has_lost_shortcut =
      attempt.took_shortcut && attempt.failure_points >= kPointsForUnreachable;
  if (has_lost_shortcut) drop_shortcut(attempt.url);
  attempt.keeps_url = !has_lost_shortcut;
}

void RemoteObject::drop_shortcut(const std::string& url) {
  Lessons& lessons = lessons_.get();
  const std::scoped_lock lock(lessons.mutex);
  if (lessons.shortcut == url) lessons.shortcut.clear();
}

bool RemoteObject::learn_region(Attempt& attempt, const HttpReply& reply) {
  if (!s3_ || !is_one_of(reply.status, {301, 307, 400})) return false;
  const std::string region =
      reply.bucket_region.empty() ? word_of_error(reply, "Region") : reply.bucket_region;
  if (!S3Object::is_region(region) || region == attempt.region ||
      ++attempt.failure_points > kMostFailurePoints) {
    return false;
  }
  Lessons& lessons = lessons_.get();
  const std::scoped_lock lock(lessons.mutex);
  lessons.region = region;
  return true;
}

// A presigned URL that a redirect led to expires, and so do temporary keys.
bool RemoteObject::start_over(Attempt& attempt, const HttpReply& reply) {
  const bool is_refused = is_one_of(reply.status, {400, 401, 403, 404, 410}) || is_web_page(reply);
  if (!is_refused || attempt.has_started_over) return false;
  attempt.has_started_over = true;
  if (attempt.took_shortcut) {
    drop_shortcut(attempt.url);
    return true;
  }
  return s3_ && attempt.keys && reply.status != 404 && s3_->keys(&*attempt.keys) != attempt.keys;
}

void RemoteObject::follow(Attempt& attempt, const HttpReply& reply) {
  if (!is_url(reply.redirect_url) || is_s3_url(reply.redirect_url)) {
    fail(Cause::denied, "the server redirects to a URL that is neither http:// nor https://");
  }
  const std::string target = url_origin(reply.redirect_url);
  if (url_origin(attempt.url).starts_with("https:") && !target.starts_with("https:")) {
    fail(Cause::denied, "the server redirects from TLS to {}, which has none", target);
  }
  if (++attempt.redirect_count > kMostRedirects) {
    fail(Cause::io, "the server redirects more than {} times, last to {}", kMostRedirects, target);
  }
  attempt.url = reply.redirect_url;
  attempt.keeps_url = true;
}

void RemoteObject::fail_by_status(const Attempt& attempt, const HttpReply& reply) const {
  const bool is_gone = is_one_of(reply.status, {404, 410});
  if (version_ && (is_gone || is_one_of(reply.status, {412, 416}))) fail_as_replaced();
  const std::string answer =
      fmt::format("{} answers {}", url_origin(attempt.url), describe_reply(reply));
  if (is_gone) fail(Cause::no_file, "there is no such file: {}", answer);
  const bool has_bad_keys =
      s3_ && reply.status == 400 && word_of_error(reply, "Code").ends_with("Token");
  if (!is_one_of(reply.status, {401, 403}) && !has_bad_keys) fail(Cause::io, "{}", answer);
  if (!s3_) {
    fail(Cause::denied,
         "access is denied: {}; it may need a token or a login, or the URL may have expired",
         answer);
  }
  fail(Cause::denied, "access is denied: {}; {}", answer,
       attempt.keys ? "the keys may be wrong or expired, or the bucket may need the option anon or "
                      "requester_pays"
                    : "no S3 keys were sent, and the bucket is not public or has no such key");
}

Bytes RemoteObject::accept(const Attempt& attempt, const HttpReply& reply) {
  if (reply.status == 416 && !version_) {  // Even its first byte is out of range.
    require_version(0, reply);
    return {};
  }
  if (!is_one_of(reply.status, {200, 206})) fail_by_status(attempt, reply);
  if (is_web_page(reply) && (!version_ || reply.status == 200)) {
    fail(Cause::denied,
         "{} sends a web page in place of the file, perhaps a login page; it may need a token or a "
         "login, or this may not be the file's own URL",
         url_origin(attempt.url));
  }
  if (!reply.content_encoding.empty() && reply.content_encoding != "identity") {
    fail(Cause::unsupported,
         "the server sends the file compressed as {}, so no range of it can be read",
         quote(reply.content_encoding));
  }
  const ByteRange asked = attempt.range;
  Bytes bytes = reply.body;
  if (reply.status == 200) {  // That will do for a small file.
    if (reply.is_cut_off) {
      fail(Cause::unsupported,
           "the server does not serve ranges of bytes; download the file first");
    }
    require_version(bytes.size(), reply);
    const ByteRange held = asked.within({0, bytes.size()});
    bytes = bytes.subspan(held.begin, held.size());
  } else {
    std::string_view text = reply.content_range;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    std::uint64_t nbytes = 0;
    if (!take_number(text, "bytes ", first) || !take_number(text, "-", last) ||
        !take_number(text, "/", nbytes) || first != asked.begin || last >= nbytes ||
        last >= asked.end || last + 1 != first + bytes.size() || bytes.empty() ||
        reply.is_cut_off) {
      fail(Cause::io, "asked for the range {}-{}, the server sends {} bytes as {}", asked.begin,
           asked.end - 1, bytes.size(), quote(reply.content_range));
    }
    require_version(nbytes, reply);
  }
  if (attempt.redirect_count > 0) {
    Lessons& lessons = lessons_.get();
    const std::scoped_lock lock(lessons.mutex);
    lessons.shortcut = attempt.url;
  }
  return bytes;
}

// Copies of one object may differ in their times, so a strong tag is the better judge.
void RemoteObject::require_version(std::uint64_t nbytes, const HttpReply& reply) {
  if (!version_) {
    version_ = {nbytes, reply.etag, reply.last_modified};
    serves_ranges_ = reply.status == 206;
    if (version_->has_strong_etag()) version_->last_modified.clear();
  } else if (nbytes != version_->nbytes || reply.etag != version_->etag ||
             (!version_->has_strong_etag() && reply.last_modified != version_->last_modified)) {
    fail_as_replaced();
  }
}

}  // namespace slab
