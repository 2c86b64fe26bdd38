// What diff tells of its findings.
#pragma once

#include <memory>

#include "tools/common/printer.hpp"
#include "tools/diff/elements.hpp"

namespace h5slab::tools {

struct ReportOptions {
  bool is_quiet = false;
  bool as_json = false;
  bool lists_elements = false;
  bool lists_incomparable = false;
  bool has_relative = false;
  int verbosity = -1;  // It is -1 without -v, 0 for -v, and N for -vN.
};

// Two things that are compared.
struct Subject {
  // The kind is "dataset", "attribute", "group", "datatype", "link" or "external link". It is empty
  // if the two are of different kinds.
  const char* kind;
  std::string first;
  std::string second;
  std::string attribute{};

  // Returns a name such as "/x", or "units of </x>".
  [[nodiscard]] std::string name(const std::string& path) const;
};

// A name that occurs on one side, or on both.
struct Match {
  std::string name;
  bool in_first;
  bool in_second;
};

// Receives the findings of a comparison as they are made. This base class prints nothing.
class Report {
 public:
  Report() = default;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  virtual ~Report() = default;

  // The names are relative to the subject.
  virtual void members(const Subject& /*groups*/, const std::vector<Match>& /*matches*/) {}
  virtual void attributes(const Subject& /*owners*/, const std::vector<Match>& /*matches*/) {}

  // The three kinds of finding below are reported between begin() and end().
  virtual void begin(const Subject& /*subject*/) {}
  virtual void end(std::uint64_t /*difference_count*/) {}

  virtual void difference(const Extents& /*shape*/, const Extents& /*position*/,
                          const Difference& /*difference*/) {}
  virtual void incomparable(const std::string& /*reason*/) {}
  virtual void stored_differently(const Type& /*first*/, const Type& /*second*/) {}

  virtual void finish(bool /*is_equal*/) {}
};

std::unique_ptr<Report> make_text_report(const ReportOptions& options, Printer& out);
std::unique_ptr<Report> make_json_report(Printer& out);

}  // namespace h5slab::tools
