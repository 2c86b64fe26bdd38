// What every test includes.
#pragma once

#if CATCH2_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <h5slab.hpp>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

#include "peer/hdf5.hpp"
#include "peer/temporary_folder.hpp"
#include "support/outcome.hpp"

namespace test {

using peer::Extents;
using peer::Id;
using peer::ok;
using ByteVector = std::vector<std::uint8_t>;

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  std::uint64_t below(std::uint64_t bound) { return engine_() % bound; }
  std::uint64_t between(std::uint64_t least, std::uint64_t most) {
    return least + below(most - least + 1);
  }
  bool one_in(std::uint64_t n) { return below(n) == 0; }

  // Returns a number from 1 to `most`, with each order of magnitude about as likely.
  std::uint64_t skewed(std::uint64_t most);
  ByteVector bytes(std::size_t count);

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

// Returns whether H5SLAB_TEST_FULL is set.
bool is_full_run();

// Runs `test` with `count` seeds, or 20 times as many in a full run. A failure shows
// its seed, and H5SLAB_TEST_SEED replays that one.
void for_each_seed(int count, const std::function<void(Random&)>& test);

// Fails with the place of the first difference.
void require_same(const ByteVector& found, const ByteVector& expected);

// Requires that `action` fails with this status, and a message that holds all of these parts.
void require_error(h5slab_status status, std::initializer_list<std::string> parts,
                   const std::function<void()>& action);

// Returns `count` consecutive numbers, starting at `first`.
std::vector<int> counting(std::size_t count, int first = 0);

ByteVector load_file(const std::string& path);
void save_file(const std::string& path, const ByteVector& bytes);

// Sets a variable, and restores it afterwards.
class ScopedEnvironment {
 public:
  ScopedEnvironment(const char* name, const std::string& value);
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;
  ~ScopedEnvironment();

 private:
  const char* name_;
  bool was_set_;
  std::string before_;
};

// Changes the working folder, and restores it afterwards.
class ScopedFolder {
 public:
  explicit ScopedFolder(const std::filesystem::path& folder) {
    std::filesystem::current_path(folder);
  }
  ScopedFolder(const ScopedFolder&) = delete;
  ScopedFolder& operator=(const ScopedFolder&) = delete;
  ~ScopedFolder() {
    std::error_code ignored;
    std::filesystem::current_path(before_, ignored);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
};

// Returns the most memory that this process has had resident. A forked child starts with what its
// parent had resident at the fork.
std::uint64_t peak_resident_nbytes();

// A file in a folder of its own, written by libhdf5.
class Sample {
 public:
  // `write` gets the open file.
  explicit Sample(const std::function<void(hid_t)>& write,
                  peer::Format format = peer::Format::earliest, const peer::Tweak& creation = {});

  // Makes a file with one dataset "x" that holds 0, 1, 2 and so on.
  explicit Sample(const peer::DatasetSpec& spec, peer::Format format = peer::Format::earliest,
                  const peer::Tweak& creation = {});

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] h5slab::Dataset open(const std::string& name = "x") const {
    return h5slab::File(path_).dataset(name);
  }
  [[nodiscard]] Id open_with_peer(const std::string& name = "x") const {
    return peer::open_dataset(path_, name);
  }

 private:
  peer::TemporaryFolder folder_;
  std::string path_ = folder_ / "sample.h5";
};

// Adds the shuffle and deflate filters. It serves as a tweak for DatasetSpec.
void shuffle_and_deflate(hid_t creation);

}  // namespace test
