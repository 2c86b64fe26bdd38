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
  int verbosity = -1;  // 0 for -v.
};

// Two things that are compared.
struct Subject {
  const char* kind;  // "dataset", "attribute", "group", "datatype", "link" or "external link".
                     // Empty if the two are of different kinds.
  std::string first;
  std::string second;
  std::string attribute{};

  // As "/x", or "units of </x>".
  [[nodiscard]] std::string name(const std::string& path) const;
};

// A name that occurs on one side, or on both.
struct Match {
  std::string name;
  bool in_first;
  bool in_second;
};

// This one tells nothing.
class Report {
 public:
  Report() = default;
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  virtual ~Report() = default;

  // The names are relative to the subject.
  virtual void members(const Subject& /*groups*/, const std::vector<Match>& /*matches*/) {}
  virtual void attributes(const Subject& /*owners*/, const std::vector<Match>& /*matches*/) {}

  // The three that follow come between these.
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
