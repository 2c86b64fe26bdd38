#include "io/http/transport.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <list>

#include "base/error.hpp"
#include "base/per_process.hpp"
#include "base/thread_pool.hpp"
#include "io/http/libcurl.hpp"

namespace slab {

Mailbox::Delivery Mailbox::receive() {
  for (;; poll_interruption()) {
    std::unique_lock lock(shared_->mutex);
    if (!shared_->has_delivery.wait_for(lock, kInterruptionInterval,
                                        [this] { return !shared_->deliveries.empty(); })) {
      continue;
    }
    Delivery delivery = std::move(shared_->deliveries.front());
    shared_->deliveries.pop_front();
    return delivery;
  }
}

#ifndef H5SLAB_WITH_CURL

// NOLINTNEXTLINE(*-to-static,performance-unnecessary-value-param): the other build needs both.
void Mailbox::send(std::size_t /*tag*/, HttpRequest /*request*/) {
  require_libcurl();
}

#else

namespace {

using TransportClock = std::chrono::steady_clock;

constexpr long kMostConnections = 64;

HttpReply::Failure failure_of(CURLcode code) {
  switch (code) {
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR: return HttpReply::Failure::broken;
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR: return HttpReply::Failure::unreachable;
    default: return HttpReply::Failure::lasting;
  }
}

// One request, from the queue to its delivery. Once it is queued, only the transport's thread may
// use it.
class Exchange {
 public:
  Exchange(std::shared_ptr<Mailbox::Shared> mailbox, std::size_t tag, HttpRequest request)
      : mailbox_(std::move(mailbox)), tag_(tag), request_(std::move(request)) {}

  [[nodiscard]] bool is_abandoned() const { return mailbox_->is_abandoned; }
  [[nodiscard]] bool is_due() const { return TransportClock::now() - active_at_ >= request_.delay; }
  [[nodiscard]] CURL* handle() const { return handle_.get(); }

  // Returns null if there is no memory.
  CURL* start() {
    active_at_ = TransportClock::now();
    handle_.reset(curl_.easy_init());
    const std::string range = fmt::format("{}-{}", request_.range.begin, request_.range.end - 1);
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_RANGE, range.c_str());
    set(CURLOPT_USERAGENT, "h5slab/" H5SLAB_VERSION_TEXT);
    set(CURLOPT_NOSIGNAL, 1L);
    // HTTP/2 would put all requests on one connection, and a server limits the rate of each.
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    set(CURLOPT_BUFFERSIZE, 256L * 1024);
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    set(CURLOPT_WRITEFUNCTION, &take_body);
    set(CURLOPT_WRITEDATA, this);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    // Otherwise giving up an exchange waits for its name lookup. An older libcurl may refuse this.
    curl_.easy_setopt(handle(), CURLOPT_QUICK_EXIT, 1L);
#endif
    set_certificates();
    set_credentials();
    return is_set_up_ ? handle() : nullptr;
  }

  // Returns whether the server has been silent for too long, and if so delivers that.
  bool time_out() {
    if (TransportClock::now() - active_at_ < request_.timeout) return false;
    deliver_failure(HttpReply::Failure::unreachable,
                    fmt::format("it timed out, with no answer for {} s", request_.timeout.count()));
    return true;
  }

  void finish(CURLcode code) {
    if (code != CURLE_OK && !reply_.is_cut_off) {
      return deliver_failure(failure_of(code), error_text_[0] != '\0' ? error_text_.data()
                                                                      : curl_.easy_strerror(code));
    }
    reply_.status = static_cast<int>(info<long>(CURLINFO_RESPONSE_CODE));
    if (const char* url = info<char*>(CURLINFO_REDIRECT_URL)) reply_.redirect_url = url;
    const List cookies(info<curl_slist*>(CURLINFO_COOKIELIST), curl_.slist_free_all);
    for (const curl_slist* it = cookies.get(); it != nullptr; it = it->next) {
      reply_.cookies.emplace_back(it->data);
    }
    reply_.bucket_region = header("x-amz-bucket-region");
    reply_.content_encoding = header("Content-Encoding");
    reply_.content_range = header("Content-Range");
    reply_.content_type = header("Content-Type");
    reply_.etag = header("ETag");
    reply_.last_modified = header("Last-Modified");
    reply_.retry_after = header("Retry-After");
    deliver();
  }

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  template <class Value>
  void set(CURLoption option, Value value) {
    is_set_up_ = is_set_up_ && curl_.easy_setopt(handle(), option, value) == CURLE_OK;
  }

  // Beside a folder of certificates, libcurl would parse their bundle anew for each connection.
  void set_certificates() {
    const char* const usual_bundle = info<char*>(CURLINFO_CAINFO);
    if (!request_.ca_file.empty()) {
      set(CURLOPT_CAINFO, request_.ca_file.c_str());
    } else if (const char* const bundle = system_certificates()) {
      set(CURLOPT_CAINFO, bundle);
    } else if (usual_bundle == nullptr || ::access(usual_bundle, R_OK) != 0) {
      return;
    }
    curl_.easy_setopt(handle(), CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }

  void set_credentials() {
    for (const std::string& line : request_.headers) {
      curl_slist* const longer = curl_.slist_append(headers_.get(), line.c_str());
      is_set_up_ = is_set_up_ && longer != nullptr;
      if (headers_ == nullptr) headers_.reset(longer);
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_COOKIEFILE, "");  // This only turns cookies on.
    for (const std::string& cookie : request_.cookies) set(CURLOPT_COOKIELIST, cookie.c_str());
    if (request_.uses_netrc) set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
    if (request_.region.empty()) return;
    set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", request_.region).c_str());
    set(CURLOPT_USERNAME, request_.key.c_str());
    set(CURLOPT_PASSWORD, request_.secret.c_str());
    keep_path_as_it_is();
  }

  // A key may hold "..". From 8.14 on, libcurl signs no request that has CURLOPT_PATH_AS_IS.
  void keep_path_as_it_is() {
    url_.reset(curl_.url());
    is_set_up_ = is_set_up_ && url_ != nullptr;
    // If it is malformed, libcurl says so of the text.
    if (curl_.url_set(url_.get(), CURLUPART_URL, request_.url.c_str(), CURLU_PATH_AS_IS) ==
        CURLUE_OK) {
      set(CURLOPT_CURLU, url_.get());
    }
  }

  template <class Value>
  [[nodiscard]] Value info(CURLINFO which) const {
    Value value{};
    curl_.easy_getinfo(handle(), which, &value);
    return value;
  }

  [[nodiscard]] std::string header(const char* name) const {
    curl_header* found = nullptr;
    const CURLHcode code = curl_.easy_header(handle(), name, 0, CURLH_HEADER, -1, &found);
    return code == CURLHE_OK ? found->value : "";
  }

  // libcurl ends the exchange if this takes less than it is given.
  static std::size_t take_body(char* data, std::size_t /*size*/, std::size_t nbytes,
                               void* context) noexcept try {
    auto& self = *static_cast<Exchange*>(context);
    HttpReply& reply = self.reply_;
    self.active_at_ = TransportClock::now();
    if (reply.room.size() == 0) {
      const bool is_range = self.info<long>(CURLINFO_RESPONSE_CODE) == 206;
      reply.room.reset(
          std::max(self.request_.range.size(), is_range ? 0 : HttpReply::kLeastRoomNbytes));
    }
    const std::size_t taken = std::min(nbytes, reply.room.size() - reply.body.size());
    std::copy_n(data, taken, reinterpret_cast<char*>(reply.room.data()) + reply.body.size());
    reply.body = reply.room.bytes().first(reply.body.size() + taken);
    reply.is_cut_off = taken < nbytes;
    return taken;
  } catch (const std::bad_alloc&) {
    return 0;
  }

  void deliver_failure(HttpReply::Failure failure, std::string text) {
    reply_.failure = failure;
    reply_.failure_text = std::move(text);
    deliver();
  }

  void deliver() {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->deliveries.push_back({tag_, std::move(reply_)});
    mailbox_->has_delivery.notify_one();
  }

  const Libcurl& curl_ = libcurl();
  std::shared_ptr<Mailbox::Shared> mailbox_;
  std::size_t tag_;
  HttpRequest request_;
  HttpReply reply_;
  TransportClock::time_point active_at_ = TransportClock::now();
  bool is_set_up_ = true;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  List headers_{nullptr, curl_.slist_free_all};
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{nullptr, curl_.url_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{nullptr, curl_.easy_cleanup};
};

// It is never destroyed. A forked child gets one of its own, and leaves the parent's connections
// alone.
class Transport {
 public:
  void add(std::list<Exchange> exchanges) {
    const std::scoped_lock lock(mutex_);
    if (!has_thread_) start();
    arrived_.splice(arrived_.end(), exchanges);
    has_arrivals_.notify_one();
    curl_.multi_wakeup(multi_);
  }

 private:
  void start() {
    if (multi_ == nullptr) multi_ = curl_.multi_init();
    if (multi_ == nullptr) throw std::bad_alloc();
    curl_.multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kMostConnections);
    std::thread thread = start_thread([this] { serve(); });
    if (!thread.joinable()) fail(Cause::no_memory, "cannot start a thread for the network");
    thread.detach();
    has_thread_ = true;
  }

  [[noreturn]] void serve() {
    constexpr int kTickMilliseconds = 20;  // Delays and time-outs are as exact as this.
    pthread_setname_np(pthread_self(), "h5slab-http");
    for (;;) {
      take_arrivals();
      if (!advance()) curl_.multi_poll(multi_, nullptr, 0, kTickMilliseconds, nullptr);
    }
  }

  void take_arrivals() {
    std::unique_lock lock(mutex_);
    has_arrivals_.wait(
        lock, [this] { return !arrived_.empty() || !waiting_.empty() || !active_.empty(); });
    waiting_.splice(waiting_.end(), arrived_);
  }

  // Returns whether an exchange has ended, so that another may start at once.
  bool advance() {
    const auto no_forks = keep_forks_out();
    start_those_due();
    int count = 0;
    curl_.multi_perform(multi_, &count);
    const std::size_t active_count = active_.size();
    while (const CURLMsg* message = curl_.multi_info_read(multi_, &count)) {
      const auto ended = std::ranges::find(active_, message->easy_handle, &Exchange::handle);
      ended->finish(message->data.result);
      remove(ended);
    }
    for (auto it = active_.begin(); it != active_.end();) {
      it = it->is_abandoned() || it->time_out() ? remove(it) : std::next(it);
    }
    return active_.size() < active_count;
  }

  void start_those_due() {
    waiting_.remove_if([](const Exchange& exchange) { return exchange.is_abandoned(); });
    for (auto it = waiting_.begin();
         it != waiting_.end() && std::ssize(active_) < kMostConnections;) {
      const auto exchange = it++;
      if (!exchange->is_due()) continue;
      CURL* const handle = exchange->start();
      if (handle != nullptr && curl_.multi_add_handle(multi_, handle) == CURLM_OK) {
        active_.splice(active_.end(), waiting_, exchange);
      } else {
        exchange->finish(CURLE_FAILED_INIT);
        waiting_.erase(exchange);
      }
    }
  }

  std::list<Exchange>::iterator remove(std::list<Exchange>::iterator exchange) {
    curl_.multi_remove_handle(multi_, exchange->handle());
    return active_.erase(exchange);
  }

  const Libcurl& curl_ = libcurl();
  std::mutex mutex_;  // It guards the next four.
  std::condition_variable has_arrivals_;
  std::list<Exchange> arrived_;
  CURLM* multi_ = nullptr;
  bool has_thread_ = false;

  std::list<Exchange> waiting_;
  std::list<Exchange> active_;
};

constinit ProcessGlobal<Transport> transport;

}  // namespace

void Mailbox::send(std::size_t tag, HttpRequest request) {
  std::list<Exchange> one;
  one.emplace_back(shared_, tag, std::move(request));
  transport.get().add(std::move(one));
}

#endif

}  // namespace slab
