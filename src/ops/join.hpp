// Presents datasets in many files as one. The result is a virtual dataset in a file that lives in
// memory, so every way of reading takes it as it takes any other.
#pragma once

#include <string>
#include <vector>

#include "file/dataset.hpp"
#include "read/read.hpp"

namespace slab {

enum class JoinKind : std::uint8_t { concatenation, stack };

struct JoinInput {
  std::string file;
  std::string dataset;

  auto operator<=>(const JoinInput&) const = default;
};

// h5slab_dataset_concatenate has the contract. The progress counts inputs.
Dataset join_datasets(std::vector<JoinInput> inputs, JoinKind kind, int axis,
                      const FileOptions& options, const WorkOptions& work);

}  // namespace slab
