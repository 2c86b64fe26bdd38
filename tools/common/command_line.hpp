#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace h5slab::tools {

// The arguments make no sense, whatever the files hold.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// --help or --version was given, and has been answered.
struct Answered : std::exception {};

// The arguments of one subcommand, which declares them and then calls parse(). `names` is as in
// "-o,--output". Options are taken in the order in which they are given.
class CommandLine {
 public:
  using Take = std::function<void(const std::string& value)>;
  using Words = std::vector<std::string>;

  CommandLine(const std::string& name, const std::string& summary, std::span<char*> given);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void flag(const char* names, bool& is_given, const char* help);
  void flag(const char* names, const std::function<void()>& take, const char* help);
  void option(const char* names, const char* value_name, const Take& take, const char* help);
  void option(const char* names, const char* value_name, std::string& value, const char* help);

  // `values` are in the order of the enum's own.
  template <class Enum>
  void choice(const char* names, const Words& values, Enum& value, const char* help) {
    choose(names, values, [&value](int i) { value = static_cast<Enum>(i); }, help);
  }

  // A flag that one of `values` may follow, as in "-A 0" or "-v2". Without one, `take` gets "".
  void flag_or_value(const char* names, const Words& values, const Take& take, const char* help);

  void argument(const char* name, std::string& value, const char* help);
  void optional_argument(const char* name, std::string& value, const char* help);
  void arguments(const char* name, Words& values, const char* help);

  // The words from the first that is no option, or from behind "--", exactly as they were given.
  // For a subcommand whose options take no values.
  std::span<char*> program(const char* help);

  // `examples` ends the help.
  void parse(const char* examples);

 private:
  struct Parser;

  void choose(const char* names, const Words& values, const std::function<void(int)>& take,
              const char* help);

  std::unique_ptr<Parser> parser_;
};

}  // namespace h5slab::tools
