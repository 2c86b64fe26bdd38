#include "tools/plot/follow.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "tools/common/printer.hpp"

namespace h5slab::tools {
namespace {

constexpr std::chrono::milliseconds kShortestFrame(100);

bool may_pass(const Error& error) {
  return error.status() == H5SLAB_ERROR_NOT_FOUND || error.status() == H5SLAB_ERROR_OUT_OF_RANGE ||
         error.status() == H5SLAB_ERROR_STALE;
}

}  // namespace

void follow_commits(const File& file, const std::function<void()>& draw) {
  for (std::string last_complaint;;) {
    const auto started_at = std::chrono::steady_clock::now();
    try {
      draw();
      last_complaint.clear();
    } catch (const Error& error) {
      if (!may_pass(error)) throw;
      if (std::exchange(last_complaint, error.what()) != error.what()) {
        complain(last_complaint + "; waiting for the next commit");
      }
    }
    std::this_thread::sleep_until(started_at + kShortestFrame);
    if (!file.wait_for_commit()) {
      throw Error(H5SLAB_ERROR_UNSUPPORTED,
                  "the file cannot be followed: that takes a local file system and shared memory");
    }
  }
}

}  // namespace h5slab::tools
