#include "io/http/libcurl.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>

#include "base/error.hpp"

namespace slab {

#ifndef H5SLAB_WITH_CURL

void require_libcurl() {
  fail(Cause::unsupported, "a URL needs libcurl, and this h5slab was built without");
}

#else

namespace {

#ifdef H5SLAB_CARRIES_LIBRARIES
constexpr const char* kLibcurlName = "$ORIGIN/../lib/h5slab/libcurl-h5slab.so";
#else
constexpr const char* kLibcurlName = "libcurl.so.4";
#endif

constinit std::mutex curl_mutex;
constinit std::atomic<const Libcurl*> loaded_libcurl = nullptr;

[[gnu::constructor]] void keep_forks_out_of_libcurl() {
  const auto unlock = [] { curl_mutex.unlock(); };
  pthread_atfork([] { curl_mutex.lock(); }, unlock, unlock);
}

void* open_libcurl() {
  void* const library = ::dlopen(kLibcurlName, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(Cause::unsupported, "a URL needs libcurl, which cannot be loaded: {}", quote(::dlerror()));
  }
  return library;
}

}  // namespace

Libcurl::Libcurl() : library_(open_libcurl()) {
  // An earlier one signs too few of a request's headers for S3.
  if (const auto* const own = version_info(CURLVERSION_FIRST);
      own->version_num < CURL_VERSION_BITS(7, 86, 0)) {
    fail(Cause::unsupported, "a URL needs libcurl 7.86 or later, and this is {}", own->version);
  }
  if (const CURLcode code = global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    fail(Cause::io, "cannot start libcurl: {}", easy_strerror(code));
  }
}

void* Libcurl::find(const char* name) const {
  void* const function = ::dlsym(library_, name);
  if (function == nullptr) {
    fail(Cause::unsupported, "a URL needs libcurl 7.86 or later, and this one lacks {}", name);
  }
  return function;
}

void require_libcurl() {
  libcurl();
}

const Libcurl& libcurl() {
  if (loaded_libcurl == nullptr) {
    const auto no_forks = keep_forks_out();
    if (loaded_libcurl == nullptr) loaded_libcurl = new Libcurl;
  }
  return *loaded_libcurl;
}

const char* system_certificates() {
#ifdef H5SLAB_CARRIES_LIBRARIES
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch
                             "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat
                             "/etc/ssl/ca-bundle.pem",                             // SUSE
                             "/etc/ssl/cert.pem"}) {
    if (::access(bundle, R_OK) == 0) return bundle;
  }
#endif
  return nullptr;
}

std::unique_lock<std::mutex> keep_forks_out() {
  return std::unique_lock(curl_mutex);
}

#endif

}  // namespace slab
