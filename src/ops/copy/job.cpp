#include "ops/copy/job.hpp"

#include <ranges>

#include "ops/turns.hpp"
#include "write/structure.hpp"

namespace slab {

void CopyJob::advance(std::uint64_t amount) {
  done_ += amount;
  // Only the last call says that all is done.
  if (options_.work.progress && !options_.work.progress(std::min(done_, total_ - 1), total_)) {
    fail_cancelled();
  }
}

void CopyJob::report_end() const {
  if (options_.work.progress) options_.work.progress(total_, total_);
}

void CopyJob::warn(const Object& source, const std::string& text) {
  std::pair warning(id_of(source), text);
  if (!options_.on_warning || warning == last_warning_) return;
  last_warning_ = std::move(warning);
  options_.on_warning(source, text);
}

void CopyJob::delete_on_failure(const Object& group, const std::string& path) {
  on_failure([group, path] { changing(group, [&] { delete_link(group, path); }); });
}

void CopyJob::undo() {
  for (const std::function<void()>& step : std::views::reverse(undo_)) {
    try {
      step();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure tells more.
    }
  }
}

std::string short_name_of(const Object& object) {
  return object.path.empty() ? fmt::format("the object at address {}", object.address)
                             : quote(object.path);
}

bool has_link(const Object& group, std::string_view name) {
  return inquiring(group, [&] { return group.link_named(name).has_value(); });
}

}  // namespace slab
