#pragma once

#include <map>
#include <set>
#include <vector>

#include "format/dataset/virtual_sources.hpp"
#include "libhdf5/chunk_guard.hpp"
#include "libhdf5/module.hpp"

namespace slab {

// This supplies libhdf5 with the files behind a virtual dataset. libhdf5 gets one only after our
// own parser has opened it and the sources in it, under the user's options. So it meets no damage
// that we can see, no raw data that is forbidden, and no virtual dataset that draws on itself, on
// which it would crash.
class VirtualSourceFiles final : public FileSupplier {
 public:
  VirtualSourceFiles(const Object& object, const DatasetHeader& header);

  std::shared_ptr<const ByteSource> open(const std::string& path) override;

  [[nodiscard]] const std::map<FileId, std::shared_ptr<ChunkGuard>>& guards() const {
    return guards_;
  }

  // Returns the sources that were vetted since the last call. libhdf5 takes one that it cannot open
  // for missing, and gives the fill value, so the caller has to see that it can.
  std::vector<Dataset> take_new_sources() { return std::exchange(new_sources_, {}); }

  // Fails if a source's external raw data is now forbidden. libhdf5 opens raw data anew for each
  // read, and the working folder may have changed since.
  void vet_raw_data_again() const;

 private:
  const std::shared_ptr<ChunkGuard>& guard_of(const std::shared_ptr<const File>& file);
  void vet_sources(const Object& object, const DatasetHeader& header, int depth);
  void expect(const VirtualSource& source);

  // Each returns whether the source exists.
  bool vet_source(const Object& from, const VirtualSource& source, int depth);
  bool vet_dataset(const Object& root, const std::string& path, int depth);

  Object dataset_;

  // This holds the sources' paths by their files' base names. They are vetted in whichever file of
  // that name libhdf5 asks for, which need not be the one that we found.
  std::map<std::string, std::set<std::string>> expected_;
  std::vector<Dataset> with_raw_data_;
  std::set<std::pair<FileId, Address>> vetted_;
  std::vector<Dataset> new_sources_;
  std::map<FileId, std::shared_ptr<ChunkGuard>> guards_;
};

}  // namespace slab
