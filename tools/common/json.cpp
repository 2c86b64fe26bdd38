#include "tools/common/json.hpp"

#include <nlohmann/json.hpp>
#include <utility>

namespace h5slab::tools {

void JsonWriter::put(std::string_view text) {
  if (!std::exchange(follows_key_, false) && !closings_.empty()) {
    out_.print("{}\n{:{}}", is_empty_ ? "" : ",", "", 2 * closings_.size());
  }
  is_empty_ = false;
  out_.write(text);
}

void JsonWriter::begin(char opening, char closing) {
  put({&opening, 1});
  closings_ += closing;
  is_empty_ = true;
}

void JsonWriter::end() {
  if (!std::exchange(is_empty_, false)) out_.print("\n{:{}}", "", 2 * closings_.size() - 2);
  out_.print("{}{}", closings_.back(), closings_.size() == 1 ? "\n" : "");
  closings_.pop_back();
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  out_.write(": ");
  follows_key_ = true;
  return *this;
}

void JsonWriter::value(std::string_view text) {
  put(nlohmann::json(text).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

void JsonWriter::value(double number) {
  put(nlohmann::json(number).dump());
}

void JsonWriter::value(std::span<const std::uint64_t> numbers) {
  std::string text;
  for (const std::uint64_t number : numbers) {
    text += text.empty() ? "" : ", ";
    text += number == H5SLAB_UNLIMITED ? "null" : std::to_string(number);
  }
  put("[" + text + "]");
}

}  // namespace h5slab::tools
