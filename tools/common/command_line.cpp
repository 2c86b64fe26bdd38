#include "tools/common/command_line.hpp"

#include <fmt/core.h>
#include <h5slab.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <sstream>

namespace h5slab::tools {
namespace {

// CLI11 would take a slice such as "-5:" for an option. The parsers of numbers ignore the space.
std::string protect_negative(std::string_view word) {
  const bool is_negative =
      word.starts_with('-') && (word.find_first_of("0123456789.") == 1 ||
                                word.substr(0, word.find_first_of(" <>=!")) == "-inf");
  return (is_negative ? " " : "") + std::string(word);
}

std::string replaced(std::string text, std::string_view old, std::string_view with) {
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += with.size()) {
    text.replace(at, old.size(), with);
  }
  return text;
}

// A recent CLI11 refuses a colon in a name such as FILE[:TABLE], so it never sees one.
std::string hide_colon(const char* name) {
  return replaced(name, "[:", "[;");
}

std::string show_colon(const std::string& text) {
  return replaced(text, "[;", "[:");
}

}  // namespace

struct CommandLine::Parser {
  CLI::App app;
  std::span<char*> given;
  Words words;
};

CommandLine::CommandLine(const std::string& name, const std::string& summary,
                         std::span<char*> given)
    : parser_(std::make_unique<Parser>()) {
  CLI::App& app = parser_->app;
  app.name("h5slab " + name)->description(summary);
  app.set_version_flag("-V,--version", fmt::format("h5slab: Version {}", h5slab_version()));
  app.get_formatter()->column_width(32);
  parser_->given = given;
  for (const char* word : given) parser_->words.push_back(protect_negative(word));
}

CommandLine::~CommandLine() = default;

void CommandLine::flag(const char* names, bool& is_given, const char* help) {
  flag(names, [&is_given] { is_given = true; }, help);
}

void CommandLine::flag(const char* names, const std::function<void()>& take, const char* help) {
  parser_->app.add_flag_callback(names, take, help)->disable_flag_override();
}

void CommandLine::option(const char* names, const char* value_name, const Take& take,
                         const char* help) {
  const auto take_one = [=](const CLI::results_t& values) {
    try {
      take(values.back());
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("{}: {}", CLI::detail::split_names(names)[0], error.what()));
    }
    return true;
  };
  parser_->app.add_option(names, take_one, help)
      ->type_name(value_name)
      ->take_last()
      ->trigger_on_parse();
}

void CommandLine::option(const char* names, const char* value_name, std::string& value,
                         const char* help) {
  option(names, value_name, [&value](const std::string& given) { value = given; }, help);
}

void CommandLine::choose(const char* names, const Words& values,
                         const std::function<void(int)>& take, const char* help) {
  const std::string all = CLI::detail::join(values, "|");
  option(
      names, all.c_str(),
      [=](const std::string& given) {
        const auto found = std::ranges::find(values, CLI::detail::to_lower(given));
        if (found == values.end()) {
          throw UsageError(fmt::format("expected {}, found {}", all, given));
        }
        take(static_cast<int>(found - values.begin()));
      },
      help);
}

// CLI11 would take any word for the value, a file's name too. So a value is looked for here, and
// goes to a hidden option.
void CommandLine::flag_or_value(const char* names, const Words& values, const Take& take,
                                const char* help) {
  const Words forms = CLI::detail::split_names(names);
  const std::string hidden = forms.back() + "-value";
  Words& words = parser_->words;
  for (std::size_t i = 0; i < words.size() && words[i] != "--"; ++i) {
    for (const std::string& value : values) {
      const bool is_apart =
          std::ranges::count(forms, words[i]) > 0 && i + 2 < words.size() && words[i + 1] == value;
      if (is_apart) words.erase(words.begin() + static_cast<std::ptrdiff_t>(i) + 1);
      if (is_apart || words[i] == forms[0] + value ||
          words[i] == fmt::format("{}={}", forms.back(), value)) {
        words[i] = fmt::format("{}={}", hidden, value);
      }
    }
  }
  flag(names, [take] { take(""); }, help);
  parser_->app.add_option_function<std::string>(hidden, take)->take_last()->group("");
}

void CommandLine::argument(const char* name, std::string& value, const char* help) {
  parser_->app.add_option(name, value, help)->type_name("")->required();
}

void CommandLine::optional_argument(const char* name, std::string& value, const char* help) {
  parser_->app.add_option(name, value, help)->type_name("");
}

void CommandLine::arguments(const char* name, Words& values, const char* help) {
  parser_->app.add_option(hide_colon(name), values, help)->type_name("")->required();
}

std::span<char*> CommandLine::program(const char* help) {
  Words& words = parser_->words;
  const auto end = std::ranges::find_if(
      words, [](const std::string& word) { return word == "--" || !word.starts_with('-'); });
  const bool has_dashes = end != words.end() && *end == "--";
  const std::span<char*> rest = parser_->given.subspan(end - words.begin() + (has_dashes ? 1 : 0));
  words.erase(end, words.end());
  if (!rest.empty()) words.emplace_back("PROGRAM");  // CLI11 only has to see that there is one.
  parser_->app.add_option("PROGRAM")->description(help)->type_name("...")->required();
  return rest;
}

void CommandLine::parse(const char* examples) {
  CLI::App& app = parser_->app;
  app.footer(fmt::format("Examples:{}", examples));
  try {
    std::ranges::reverse(parser_->words);
    app.parse(parser_->words);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) {
      std::ostringstream answer;
      app.exit(error, answer);
      std::cout << show_colon(answer.str());
      throw Answered();
    }
    const Words left = app.remaining();
    const auto unknown = std::ranges::find_if(
        left, [](auto& word) { return word.starts_with('-') && word != "--"; });
    if (unknown == left.end()) throw UsageError(show_colon(error.what()));
    const std::string name = unknown->substr(0, unknown->find('='));  // The value may be a secret.
    throw UsageError(fmt::format("the option {} is not supported", name));
  }
}

}  // namespace h5slab::tools
