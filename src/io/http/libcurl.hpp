// libcurl is loaded with the first URL, so a program that reads only local files never pays for it
// and its dozens of libraries. It is the system's own, except in a manylinux wheel.
#pragma once

#include <mutex>

#ifdef H5SLAB_WITH_CURL
#include <curl/curl.h>
#endif

namespace slab {

// Fails as "unsupported" unless libcurl can be used.
void require_libcurl();

#ifdef H5SLAB_WITH_CURL

// Each member is the function whose name is "curl_" and then the member's.
class Libcurl {
  [[nodiscard]] void* find(const char* name) const;

  void* library_;

 public:
  // Loads the library and starts it.
  Libcurl();

// NOLINTBEGIN(bugprone-macro-parentheses): it is a name.
#define H5SLAB_FIND(name) \
  decltype(&curl_##name) name = reinterpret_cast<decltype(name)>(find("curl_" #name))
  // NOLINTEND(bugprone-macro-parentheses)
  H5SLAB_FIND(easy_cleanup);
  H5SLAB_FIND(easy_escape);
  H5SLAB_FIND(easy_getinfo);
  H5SLAB_FIND(easy_header);
  H5SLAB_FIND(easy_init);
  H5SLAB_FIND(easy_setopt);
  H5SLAB_FIND(easy_strerror);
  H5SLAB_FIND(free);
  H5SLAB_FIND(global_init);
  H5SLAB_FIND(multi_add_handle);
  H5SLAB_FIND(multi_info_read);
  H5SLAB_FIND(multi_init);
  H5SLAB_FIND(multi_perform);
  H5SLAB_FIND(multi_poll);
  H5SLAB_FIND(multi_remove_handle);
  H5SLAB_FIND(multi_setopt);
  H5SLAB_FIND(multi_wakeup);
  H5SLAB_FIND(slist_append);
  H5SLAB_FIND(slist_free_all);
  H5SLAB_FIND(url);
  H5SLAB_FIND(url_cleanup);
  H5SLAB_FIND(url_get);
  H5SLAB_FIND(url_set);
  H5SLAB_FIND(url_strerror);
  H5SLAB_FIND(version_info);
#undef H5SLAB_FIND
};

// Fails as require_libcurl() does.
const Libcurl& libcurl();

// Returns the file of certificates that the system trusts, for a wheel's libcurl, which knows of
// none. It is null for the system's own libcurl, and where there is no such file.
const char* system_certificates();

// No fork happens while this is held. A child would find the TLS library's locks taken for ever.
[[nodiscard]] std::unique_lock<std::mutex> keep_forks_out();

#endif

}  // namespace slab
