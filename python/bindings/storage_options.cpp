#include "storage_options.hpp"

#include <nanobind/stl/string.h>

#include "gil.hpp"

namespace bindings {
namespace {

PyObject* credentials_failure = nullptr;  // The GIL guards it.

// Calls a function that returns the key, the secret, the token and the time of expiry.
class CredentialsCallback {
 public:
  explicit CredentialsCallback(nb::callable function) : function_(std::move(function)) {}

  static int renew(h5slab_credentials* credentials, void* context) noexcept {
    if (!nb::is_alive()) return 1;
    const HeldGil held;
    take_credentials_failure();
    try {
      static_cast<CredentialsCallback*>(context)->fill(*credentials);
      return 0;
    } catch (const nb::python_error& error) {
      Py_XSETREF(credentials_failure, error.value().inc_ref().ptr());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the library reports it.
    }
    return 1;
  }

  static void release(void* context) noexcept {
    if (!nb::is_alive()) return;
    const HeldGil held;
    delete static_cast<CredentialsCallback*>(context);
  }

 private:
  void fill(h5slab_credentials& credentials) {
    const nb::object fresh = call_back(function_, nb::tuple());
    key_ = nb::cast<std::string>(fresh[0]);
    secret_ = nb::cast<std::string>(fresh[1]);
    token_ = nb::cast<std::string>(fresh[2]);
    credentials.key = key_.c_str();
    credentials.secret = secret_.c_str();
    credentials.token = token_.empty() ? nullptr : token_.c_str();
    credentials.expires_at = nb::cast<std::int64_t>(fresh[3]);
  }

  nb::callable function_;
  std::string key_;
  std::string secret_;
  std::string token_;
};

}  // namespace

StorageOptions::StorageOptions(nb::handle given) {
  options_.endpoint_url = kept(given.attr("endpoint_url"));
  options_.region = kept(given.attr("region"));
  options_.key = kept(given.attr("key"));
  options_.secret = kept(given.attr("secret"));
  options_.token = kept(given.attr("token"));
  options_.profile = kept(given.attr("profile"));
  options_.ca_file = kept(given.attr("ca_file"));
  options_.anon = nb::cast<bool>(given.attr("anon")) ? 1 : 0;
  options_.requester_pays = nb::cast<bool>(given.attr("requester_pays")) ? 1 : 0;
  options_.timeout = nb::cast<double>(given.attr("timeout"));
  const nb::object lines = given.attr("headers");
  for (const nb::handle line : lines) headers_.push_back(kept(line));
  options_.headers = headers_.data();
  options_.header_count = headers_.size();
  if (!given.attr("credentials").is_none()) {
    options_.credentials_context =
        new CredentialsCallback(nb::cast<nb::callable>(given.attr("renew")));
    options_.credentials = CredentialsCallback::renew;
    options_.release_context = CredentialsCallback::release;
  }
}

const char* StorageOptions::kept(nb::handle text) {
  return text.is_none() ? nullptr : texts_.emplace_back(nb::cast<std::string>(text)).c_str();
}

nb::object take_credentials_failure() {
  if (credentials_failure == nullptr) return nb::none();
  return nb::steal(std::exchange(credentials_failure, nullptr));
}

}  // namespace bindings
