#include <utility>

#include "tools/common/json.hpp"
#include "tools/diff/report.hpp"

namespace h5slab::tools {
namespace {

// Writes an object with one entry in "differences" for each subject that differs.
class JsonReport final : public Report {
 public:
  explicit JsonReport(Printer& out) : json_(out) {
    json_.begin_object();
    json_.key("differences").begin_array();
  }

  void members(const Subject& groups, const std::vector<Match>& matches) override {
    for (const Match& match : matches) {
      const auto path = [&](const std::string& group) {
        return join_path(group, match.name.substr(1));
      };
      write_unmatched({"", path(groups.first), path(groups.second)}, match);
    }
  }

  void attributes(const Subject& owners, const std::vector<Match>& matches) override {
    for (const Match& match : matches) {
      write_unmatched({"attribute", owners.first, owners.second, match.name}, match);
    }
  }

  void begin(const Subject& subject) override { subject_ = subject; }

  void end(std::uint64_t difference_count) override {
    if (difference_count == 0 && !has_elements_) return;
    std::exchange(has_elements_, false) ? json_.end() : begin_entry("different");
    json_.key("count").value(difference_count);
    json_.end();
  }

  void difference(const Extents& /*shape*/, const Extents& position,
                  const Difference& difference) override {
    if (!std::exchange(has_elements_, true)) {
      begin_entry("different");
      json_.key("elements").begin_array();
    }
    json_.begin_object();
    json_.key("position").value(position);
    write_value("first", difference.kind, difference.first, difference.first_text);
    write_value("second", difference.kind, difference.second, difference.second_text);
    json_.end();
  }

  void incomparable(const std::string& reason) override {
    begin_entry("not_comparable");
    json_.key("reason").value(reason);
    json_.end();
  }

  void finish(bool is_equal) override {
    json_.end();
    json_.key("equal").value(is_equal);
    json_.end();
  }

 private:
  void begin_entry(const char* status) {
    json_.begin_object();
    json_.key("status").value(status);
    if (*subject_.kind != '\0') json_.key("kind").value(subject_.kind);
    json_.key("first").value(subject_.first);
    json_.key("second").value(subject_.second);
    if (std::string_view(subject_.kind) == "attribute") {
      json_.key("attribute").value(subject_.attribute);
    }
  }

  void write_unmatched(const Subject& subject, const Match& match) {
    if (match.in_first == match.in_second) return;
    subject_ = subject;
    begin_entry(match.in_first ? "only_in_first" : "only_in_second");
    json_.end();
  }

  void write_value(const char* key, Difference::Kind kind, long double number,
                   const std::string& text) {
    json_.key(key);
    if (kind == Difference::Kind::real) return json_.value(static_cast<double>(number));
    if (kind != Difference::Kind::integer) return json_.value(text);
    number < 0 ? json_.value(static_cast<std::int64_t>(number))
               : json_.value(static_cast<std::uint64_t>(number));
  }

  JsonWriter json_;
  Subject subject_{};
  bool has_elements_ = false;
};

}  // namespace

std::unique_ptr<Report> make_json_report(Printer& out) {
  return std::make_unique<JsonReport>(out);
}

}  // namespace h5slab::tools
