#include <array>

#include "tools/check/inspection.hpp"
#include "tools/commands.hpp"
#include "tools/common/json.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr std::array kFindingNames{"damaged", "unchecked", "note"};

void write_finding(const Finding& finding, JsonWriter& json) {
  json.begin_object();
  json.key("kind").value(kFindingNames.at(static_cast<std::size_t>(finding.kind)));
  json.key("path").value(finding.path);
  if (finding.chunk) json.key("chunk").value(*finding.chunk);
  json.key("message").value(finding.message);
  json.end();
}

// Returns the exit code. `json` may be null.
int check_file(const std::string& path, const InspectionOptions& options, Printer& out,
               JsonWriter* json) {
  std::array<std::uint64_t, kFindingNames.size()> counts{};
  if (json != nullptr) {
    json->begin_object();
    json->key("file").value(path);
    json->key("findings").begin_array();
  }
  const Totals totals = Inspection(options, [&](const Finding& finding) {
                          const auto kind = static_cast<std::size_t>(finding.kind);
                          ++counts.at(kind);
                          if (json != nullptr) return write_finding(finding, *json);
                          out.print("{}: {}\n", kFindingNames.at(kind), printable(finding.message));
                          out.flush();
                        }).run(path);

  const auto [damaged, unchecked, notes] = counts;
  const int code = damaged > 0 ? 1 : 2 * static_cast<int>(unchecked > 0);
  if (json == nullptr) {
    const std::array<std::string, 3> verdicts{
        "no damage found", "damaged in " + counted(damaged, "place"), "not checked in full"};
    out.print("{}: {}; {}, {}, {}, {}, {} of data\n", printable(path), verdicts.at(code),
              counted(totals.objects, "object"), counted(totals.attributes, "attribute"),
              counted(totals.structures, "structure"), counted(totals.chunks, "chunk"),
              size_text(totals.data_nbytes));
    return code;
  }
  json->end();
  json->key("verdict").value(std::array{"sound", "damaged", "unchecked"}.at(code));
  for (const auto& [name, count] : {std::pair{"objects", totals.objects},
                                    {"attributes", totals.attributes},
                                    {"structures", totals.structures},
                                    {"chunks", totals.chunks},
                                    {"data_nbytes", totals.data_nbytes}}) {
    json->key(name).value(count);
  }
  json->end();
  return code;
}

}  // namespace

int run_check(CommandLine& line) {
  std::vector<std::string> paths;
  InspectionOptions options;
  bool as_json = false;
  line.arguments("FILE", paths, "HDF5 files");
  line.flag("--no-data", options.skips_data,
            "Check only the metadata and the attributes, which is quick");
  line.flag("--json", as_json, "Print JSON");
  options.input.declare(line);
  line.parse(R"(
  h5slab check run.h5            the exit code: 0 sound, 1 damaged, 2 not checked in full
  h5slab check --json *.h5       a verdict for each file, and each damaged chunk)");

  Printer out;
  JsonWriter json(out);
  if (as_json) json.begin_array();
  int worst = 0;
  for (const std::string& path : paths) {
    const int code = check_file(path, options, out, as_json ? &json : nullptr);
    if (worst != 1 && code != 0) worst = code;
  }
  if (as_json) json.end();
  out.finish();
  return worst;
}

}  // namespace h5slab::tools
