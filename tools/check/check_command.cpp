#include <array>

#include "tools/commands.hpp"
#include "tools/common/input.hpp"
#include "tools/common/json.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

constexpr std::array kFindingNames{"damaged", "unchecked", "note"};

struct CheckSettings {
  bool skips_data = false;
  InputOptions input;
};

// `json` may be null.
void write_finding(const h5slab_finding& finding, Printer& out, JsonWriter* json) {
  if (json == nullptr) {
    out.print("{}: {}\n", kFindingNames.at(finding.kind), printable(finding.message));
    return out.flush();
  }
  json->begin_object();
  json->key("kind").value(kFindingNames.at(finding.kind));
  json->key("path").value(finding.path);
  if (finding.chunk_rank > 0) {
    json->key("chunk").value(
        Extents(finding.chunk_start, finding.chunk_start + finding.chunk_rank));
  }
  json->key("message").value(finding.message);
  json->end();
}

// A file that cannot be opened is a finding too.
h5slab_check_report find_damage(const std::string& path, const CheckSettings& settings,
                                const std::function<void(const h5slab_finding&)>& found) try {
  Progress progress(without_secrets(path));
  return settings.input.open(path).check_all(
      {settings.input.read.threads, settings.skips_data, found,
       [&](std::uint64_t done, std::uint64_t total) { progress.set(done, total); }});
} catch (const Error& error) {
  const bool is_damage =
      error.status() == H5SLAB_ERROR_CORRUPT || error.status() == H5SLAB_ERROR_TRUNCATED;
  found({sizeof(h5slab_finding), is_damage ? H5SLAB_FINDING_DAMAGED : H5SLAB_FINDING_UNCHECKED, 0,
         nullptr, "", error.what()});
  auto report = defaults<h5slab_check_report>();
  ++(is_damage ? report.damaged : report.unchecked);
  return report;
}

// Returns the exit code. `json` may be null.
int check_file(const std::string& path, const CheckSettings& settings, Printer& out,
               JsonWriter* json) {
  const std::string shown = without_secrets(path);
  if (json != nullptr) {
    json->begin_object();
    json->key("file").value(shown);
    json->key("findings").begin_array();
  }
  const h5slab_check_report totals = find_damage(
      path, settings, [&](const h5slab_finding& finding) { write_finding(finding, out, json); });

  const int code = totals.damaged > 0 ? 1 : 2 * static_cast<int>(totals.unchecked > 0);
  if (json == nullptr) {
    const std::array<std::string, 3> verdicts{
        "no damage found", "damaged in " + counted(totals.damaged, "place"), "not checked in full"};
    out.print("{}: {}; {}, {}, {}, {}, {} of data\n", printable(shown), verdicts.at(code),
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
  CheckSettings options;
  bool as_json = false;
  line.arguments("FILE", paths, "HDF5 files, or their URLs");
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
