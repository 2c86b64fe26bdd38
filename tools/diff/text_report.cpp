#include <algorithm>
#include <cmath>
#include <utility>

#include "tools/common/text.hpp"
#include "tools/diff/report.hpp"
#include "tools/render/ddl.hpp"

namespace h5slab::tools {
namespace {

// Reports in h5diff's words.
class TextReport final : public Report {
 public:
  TextReport(const ReportOptions& options, Printer& out) : options_(options), out_(out) {}

  void members(const Subject& groups, const std::vector<Match>& matches) override {
    note_unmatched(matches);
    if (options_.verbosity < 0) return;
    const bool are_files = groups.first == "/" && groups.second == "/";
    out_.print("\n{}\n{:-<39}\n", are_files ? "file1     file2" : "group1   group2", "");
    write_matches({{are_files ? "/" : "", true, true}});
    write_matches(matches);
    out_.write("\n");
  }

  void attributes(const Subject& /*owners*/, const std::vector<Match>& matches) override {
    note_unmatched(matches);
    if (options_.verbosity >= 2) {
      out_.print("   obj1   obj2\n {:-<38}\n", "");
      write_matches(matches);
    }
    const auto count = [&](bool in_first, bool in_second) {
      return std::ranges::count_if(matches, [&](const Match& m) {
        return m.in_first == in_first && m.in_second == in_second;
      });
    };
    if (options_.verbosity >= 1) {
      out_.print("Attributes status:  {} common, {} only in obj1, {} only in obj2\n",
                 count(true, true), count(true, false), count(false, true));
    }
  }

  void begin(const Subject& subject) override {
    subject_ = subject;
    const std::string_view kind = subject.kind;
    has_elements_ = kind == "dataset" || kind == "attribute";
    has_heading_ = has_table_ = false;
    if (options_.verbosity >= 1 && !kind.empty() && kind != "attribute") out_.write("\n");
    if (!kind.empty() && (options_.verbosity >= 0 || (has_elements_ && options_.lists_elements))) {
      write_heading();
    }
  }

  void end(std::uint64_t difference_count) override {
    if (difference_count > 0 && !has_heading_) write_heading();
    if (has_heading_ && (has_elements_ || options_.verbosity >= 0)) {
      out_.print("{} differences found\n", difference_count);
    }
  }

  void difference(const Extents& shape, const Extents& position,
                  const Difference& difference) override {
    if (!std::exchange(has_table_, true)) write_table_head(shape);
    out_.print("{}{:10}", position.empty() ? "      " : "[ " + joined(position, " ") + " ]", "");
    switch (difference.kind) {
      case Difference::Kind::character:
        return out_.print("  {}{:12}{}\n", difference.first_text, "", difference.second_text);
      case Difference::Kind::other:
        return out_.print("{:<16} {:<16} \n", difference.first_text, difference.second_text);
      default:
        write_numbers(difference.first, difference.second,
                      difference.kind == Difference::Kind::integer);
    }
  }

  void incomparable(const std::string& reason) override {
    has_incomparable_ = true;
    if (options_.lists_incomparable || options_.verbosity >= 0) {
      out_.print("Not comparable: {}\n", reason);
    }
  }

  void stored_differently(const Type& first, const Type& second) override {
    if (options_.verbosity < 0) return;
    out_.print(
        "Warning: different storage datatype\n<{}> has file datatype {}\n<{}> has file datatype "
        "{}\n",
        subject_.name(subject_.first), type_ddl(first, 0), subject_.name(subject_.second),
        type_ddl(second, 0));
  }

  void finish(bool /*is_equal*/) override {
    if (has_incomparable_ && !options_.lists_incomparable) {
      out_.print(
          "{0:-<32}\nSome objects are not comparable\n{0:-<32}\nUse -c for a list of objects{1}.\n",
          "", options_.verbosity >= 0 ? " without details of differences" : "");
    }
    if (has_unmatched_ && options_.verbosity < 0) {
      out_.write("Files do not have the same set of objects.\nUse -v for a list of objects.\n");
    }
  }

 private:
  void note_unmatched(const std::vector<Match>& matches) {
    for (const Match& match : matches) {
      has_unmatched_ = has_unmatched_ || match.in_first != match.in_second;
    }
  }

  void write_matches(const std::vector<Match>& matches) {
    for (const Match& match : matches) {
      out_.print("{:>5}{:>7}    {:<15}\n", match.in_first ? "x" : "", match.in_second ? "x" : "",
                 printable(match.name));
    }
  }

  void write_heading() {
    out_.print("{:<7}: <{}> and <{}>\n", subject_.kind, subject_.name(subject_.first),
               subject_.name(subject_.second));
    has_heading_ = true;
  }

  void write_table_head(const Extents& shape) {
    const auto label = [&](const std::string& path) {
      return subject_.name(subject_.attribute.empty() ? path.substr(path.rfind('/') + 1) : path);
    };
    out_.print("size:           {0}           {0}\n",
               shape.empty() ? "H5S_SCALAR" : "[" + joined(shape, "x") + "]");
    out_.print("position        {:<15} {:<15} difference      {}\n", label(subject_.first),
               label(subject_.second), options_.has_relative ? "relative       " : "    ");
    out_.print("{:-<{}}\n", "", options_.has_relative ? 72 : 60);
  }

  void write_numbers(long double a, long double b, bool are_integers) {
    const int real_digits = options_.has_relative ? 10 : 6;
    out_.print("{1:<15.{0}g} {2:<15.{0}g} {3:<15.{0}g}", are_integers ? 20 : real_digits, a, b,
               std::abs(a - b));
    if (!options_.has_relative) return out_.write("\n");
    if (a == 0) return out_.write(" not comparable\n");
    const long double relative = std::abs((a - b) / a);
    out_.write(are_integers ? fmt::format(" {:<14f}\n", relative)
                            : fmt::format(" {:<14.10g}\n", relative));
  }

  ReportOptions options_;
  Printer& out_;
  Subject subject_{};
  bool has_elements_ = false;  // These three are about the current subject.
  bool has_heading_ = false;
  bool has_table_ = false;
  bool has_incomparable_ = false;
  bool has_unmatched_ = false;
};

}  // namespace

std::string Subject::name(const std::string& path) const {
  return printable(
      std::string_view(kind) == "attribute" ? fmt::format("{} of <{}>", attribute, path) : path);
}

std::unique_ptr<Report> make_text_report(const ReportOptions& options, Printer& out) {
  return std::make_unique<TextReport>(options, out);
}

}  // namespace h5slab::tools
