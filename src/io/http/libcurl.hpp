// libcurl is loaded with the first URL, so a program that reads only local files never pays for it
// and its dozens of libraries. It is the system's own, which knows where the certificates are.
#pragma once

#include <mutex>

#ifdef H5SLAB_WITH_CURL
#include <curl/curl.h>
#endif

namespace slab {

// Fails as "unsupported" unless libcurl can be used.
void require_libcurl();

#ifdef H5SLAB_WITH_CURL

#define H5SLAB_CURL_FUNCTIONS(EACH)                                                              \
  EACH(easy_cleanup)                                                                             \
  EACH(easy_escape) EACH(easy_getinfo) EACH(easy_header) EACH(easy_init) EACH(easy_setopt)       \
      EACH(easy_strerror) EACH(free) EACH(global_init) EACH(multi_add_handle)                    \
          EACH(multi_info_read) EACH(multi_init) EACH(multi_perform) EACH(multi_poll)            \
              EACH(multi_remove_handle) EACH(multi_setopt) EACH(multi_wakeup) EACH(slist_append) \
                  EACH(slist_free_all) EACH(url) EACH(url_cleanup) EACH(url_get) EACH(url_set)   \
                      EACH(url_strerror)

// Each member is the function whose name is "curl_" and then the member's.
struct Libcurl {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a name.
#define H5SLAB_DECLARE(name) decltype(&curl_##name) name;
  H5SLAB_CURL_FUNCTIONS(H5SLAB_DECLARE)
#undef H5SLAB_DECLARE
};

// Fails as require_libcurl() does.
const Libcurl& libcurl();

// No fork happens while this is held. A child would find the TLS library's locks taken for ever.
[[nodiscard]] std::unique_lock<std::mutex> keep_forks_out();

#endif

}  // namespace slab
