// Looks for damage in all of a file.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/common/input.hpp"
#include "tools/common/tiles.hpp"
#include "tools/common/walk.hpp"

namespace h5slab::tools {

struct Finding {
  enum class Kind : std::uint8_t { damaged, unchecked, note };

  Kind kind;
  std::string path;                // Of the object; empty for the file itself.
  std::string message;             // It names the file and the object too.
  std::optional<Extents> chunk{};  // Its first element.
};

struct Totals {
  std::uint64_t objects = 0;
  std::uint64_t attributes = 0;
  std::uint64_t structures = 0;
  std::uint64_t chunks = 0;
  std::uint64_t data_nbytes = 0;
};

struct InspectionOptions {
  bool skips_data = false;
  InputOptions input;
};

// It goes on after each finding, as far as the damage allows.
class Inspection {
 public:
  using Found = std::function<void(const Finding&)>;

  Inspection(const InspectionOptions& options, Found found)
      : options_(options), found_(std::move(found)) {}

  // Once.
  Totals run(const std::string& path);

 private:
  // Bytes that something has to itself.
  struct Claim {
    std::uint64_t offset;
    std::uint64_t nbytes;
    std::size_t owner;
  };

  bool attempt(const std::string& path, const std::function<void()>& step,
               const std::optional<Extents>& chunk = {});
  void report(const std::string& path, const Error& error,
              const std::optional<Extents>& chunk = {});
  void report(Finding::Kind kind, const std::string& path, const std::string& text);
  void claim(std::uint64_t offset, std::uint64_t nbytes);
  void inspect(const Visit& visit);
  void inspect_dataset(const Dataset& dataset, const std::string& path);
  void inspect_chunks(const Dataset& dataset, const std::string& path, TileReader& reader);
  void inspect_references(const Object& origin, const std::string& path, const Type& type,
                          const h5slab_batch& batch);
  void find_overlaps();

  const InspectionOptions& options_;
  Found found_;
  std::string file_name_;
  std::optional<std::uint64_t> stated_nbytes_;  // None while a SWMR writer runs ahead of it.
  Totals totals_;
  std::vector<std::string> owners_{""};  // Paths; the last is being inspected.
  std::vector<Claim> claims_;
  std::map<std::uint64_t, std::uint32_t> links_seen_;  // By the address that they lead to.
  std::set<std::string> reported_;                     // For the object in hand.
};

}  // namespace h5slab::tools
