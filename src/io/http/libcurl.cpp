#include "io/http/libcurl.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>

#include "base/error.hpp"

namespace slab {

#ifndef H5SLAB_WITH_CURL

void require_libcurl() {
  fail(Cause::unsupported, "a URL needs libcurl, and this h5slab was built without");
}

#else

namespace {

constinit std::mutex curl_mutex;
constinit std::atomic<const Libcurl*> loaded_libcurl = nullptr;

[[gnu::constructor]] void keep_forks_out_of_libcurl() {
  const auto unlock = [] { curl_mutex.unlock(); };
  pthread_atfork([] { curl_mutex.lock(); }, unlock, unlock);
}

Libcurl load_libcurl() {
  void* const library = ::dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(Cause::unsupported, "a URL needs libcurl, which cannot be loaded: {}", quote(::dlerror()));
  }
  const auto find = [library]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    if (function == nullptr) {
      fail(Cause::unsupported, "a URL needs libcurl 7.84 or later, and this one lacks {}", name);
    }
  };
  Libcurl curl{};
#define H5SLAB_FIND(name) find(curl.name, "curl_" #name);
  H5SLAB_CURL_FUNCTIONS(H5SLAB_FIND)
#undef H5SLAB_FIND
  if (const CURLcode code = curl.global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK) {
    fail(Cause::io, "cannot start libcurl: {}", curl.easy_strerror(code));
  }
  return curl;
}

}  // namespace

void require_libcurl() {
  libcurl();
}

const Libcurl& libcurl() {
  if (loaded_libcurl == nullptr) {
    const auto no_forks = keep_forks_out();
    if (loaded_libcurl == nullptr) loaded_libcurl = new Libcurl(load_libcurl());
  }
  return *loaded_libcurl;
}

std::unique_lock<std::mutex> keep_forks_out() {
  return std::unique_lock(curl_mutex);
}

#endif

}  // namespace slab
