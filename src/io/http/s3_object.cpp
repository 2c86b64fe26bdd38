#include "io/http/s3_object.hpp"

#include <algorithm>
#include <cctype>

#include "base/error.hpp"
#include "io/http/aws_profile.hpp"

namespace slab {
namespace {

std::string first_of(std::initializer_list<std::string> choices) {
  const auto* const found = std::ranges::find_if_not(choices, &std::string::empty);
  return found != choices.end() ? *found : "";
}

std::optional<S3Keys> keys_if_any(S3Keys keys, std::string_view where) {
  if (keys.key.empty() && keys.secret.empty()) return std::nullopt;
  if (keys.key.empty() || keys.secret.empty()) {
    fail(Cause::bad_argument, "{} gives only one of an S3 key and its secret", where);
  }
  return keys;
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

}  // namespace

S3Object::S3Object(const std::string& url, const StorageOptions& options)
    : options_(options), name_(split_s3_url(url)) {
  const std::string chosen = first_of({options.profile, first_setting({"AWS_PROFILE"})});
  auto profile = read_aws_profile(first_of({chosen, "default"}));
  if (profile.empty() && !chosen.empty() && chosen != "default") {
    fail(Cause::bad_argument, "there is no AWS profile {}", quote(chosen));
  }
  endpoint_url_ =
      first_of({options.endpoint_url, first_setting({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                profile["endpoint_url"]});
  if (!endpoint_url_.empty() && (!is_url(endpoint_url_) || is_s3_url(endpoint_url_))) {
    fail(Cause::bad_argument, "the S3 endpoint must start with http:// or https://");
  }
  endpoint_url_.erase(endpoint_url_.find_last_not_of('/') + 1);
  region_ = first_of({options.region, first_setting({"AWS_REGION", "AWS_DEFAULT_REGION"}),
                      profile["region"], "us-east-1"});
  if (!is_region(region_)) fail(Cause::bad_argument, "{} is no name of a region", quote(region_));
  ca_file_ = first_of({first_setting({"AWS_CA_BUNDLE"}), profile["ca_bundle"]});

  if (options.is_anonymous || options.renewed_keys != nullptr) return;
  keys_ = options.keys;
  if (!keys_ && options.profile.empty()) {
    keys_ =
        keys_if_any({first_setting({"AWS_ACCESS_KEY_ID"}), first_setting({"AWS_SECRET_ACCESS_KEY"}),
                     first_setting({"AWS_SESSION_TOKEN"})},
                    "the environment");
  }
  if (keys_) return;
  keys_ = keys_if_any({profile["aws_access_key_id"], profile["aws_secret_access_key"],
                       profile["aws_session_token"]},
                      "the AWS profile");
  if (!keys_ && !options.profile.empty()) {
    fail(Cause::bad_argument,
         "the AWS profile {} holds no keys; for a role or single sign-on, give a credentials "
         "callback, and for a public bucket, the option anon",
         quote(options.profile));
  }
}

bool S3Object::is_region(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

// Amazon's certificates do not cover a host whose bucket has a dot.
std::string S3Object::http_url(const std::string& region) const {
  const std::string key = escape_path(name_.key);
  if (!endpoint_url_.empty()) return fmt::format("{}/{}/{}", endpoint_url_, name_.bucket, key);
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  const bool suits_host = std::ranges::none_of(
      name_.bucket, [](unsigned char c) { return c == '.' || c == '_' || std::isupper(c) != 0; });
  return suits_host ? fmt::format("https://{}.{}/{}", name_.bucket, host, key)
                    : fmt::format("https://{}/{}/{}", host, name_.bucket, key);
}

std::optional<S3Keys> S3Object::keys(const S3Keys* refused) const {
  if (options_.is_anonymous || options_.renewed_keys == nullptr) return keys_;
  return options_.renewed_keys->get(refused);
}

void S3Object::sign(HttpRequest& request, const std::string& region,
                    const std::optional<S3Keys>& keys) const {
  if (options_.requester_pays) request.headers.emplace_back("x-amz-request-payer: requester");
  if (!keys) return;
  if (has_control_character(keys->key + keys->secret + keys->token)) {
    fail(Cause::bad_argument, "the S3 keys hold a line break, or another control character");
  }
  request.region = region;
  request.key = keys->key;
  request.secret = keys->secret;
  // This is the hash of an empty body.
  request.headers.emplace_back(
      "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  if (!keys->token.empty()) request.headers.push_back("x-amz-security-token: " + keys->token);
}

}  // namespace slab
