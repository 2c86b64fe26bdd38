#include "support/testing.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <fstream>
#include <numeric>

#include "base/error.hpp"

// libhdf5 leaks when it fails to open an object.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
  return "leak:libhdf5";
}

#ifdef __SANITIZE_ADDRESS__
// libhdf5 unloads its filter plugins at exit, and what their globals point to would count as
// leaked.
extern "C" [[gnu::visibility("default")]] int dlclose(void* /*library*/) noexcept {
  return 0;
}
#endif

namespace test {

std::uint64_t Random::skewed(std::uint64_t most) {
  return between(1, std::min(most, std::uint64_t{1} << between(0, std::bit_width(most))));
}

ByteVector Random::bytes(std::size_t count) {
  ByteVector result(count + sizeof(std::uint64_t));
  for (std::size_t at = 0; at < count; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = engine_();
    std::memcpy(&result[at], &word, sizeof word);
  }
  result.resize(count);
  return result;
}

bool is_full_run() {
  return std::getenv("H5SLAB_TEST_FULL") != nullptr;
}

void for_each_seed(int count, const std::function<void(Random&)>& test) {
  const char* replay = std::getenv("H5SLAB_TEST_SEED");
  const int first = replay != nullptr ? std::stoi(replay) : 0;
  if (is_full_run()) count *= 20;
  for (int seed = first; seed < first + (replay != nullptr ? 1 : count); ++seed) {
    INFO("H5SLAB_TEST_SEED=" << seed);
    Random random(seed);
    REQUIRE_NOTHROW(test(random));
  }
}

void require_same(const ByteVector& found, const ByteVector& expected) {
  REQUIRE(found.size() == expected.size());
  if (found == expected) return;
  const auto [mine, theirs] = std::ranges::mismatch(found, expected);
  FAIL("byte " << mine - found.begin() << " of " << found.size() << " is " << int{*mine}
               << ", expected " << int{*theirs});
}

void require_error(h5slab_status status, std::initializer_list<std::string> parts,
                   const std::function<void()>& action) {
  h5slab_status found = H5SLAB_OK;
  std::string message;
  try {
    action();
  } catch (const h5slab::Error& error) {
    found = error.status();
    message = error.what();
  } catch (const slab::Error& error) {
    found = static_cast<h5slab_status>(error.cause());
    message = error.what();
  }
  INFO(message);
  REQUIRE(std::string(h5slab_status_name(found)) == h5slab_status_name(status));
  for (const std::string& part : parts) {
    INFO("expected in the message: " << part);
    REQUIRE(message.find(part) != std::string::npos);
  }
}

std::vector<int> counting(std::size_t count, int first) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

ByteVector load_file(const std::string& path) {
  ByteVector bytes(std::filesystem::file_size(path));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
  return bytes;
}

void save_file(const std::string& path, const ByteVector& bytes) {
  std::filesystem::remove(path);  // Truncating makes some file systems write the data out at once.
  std::ofstream(path, std::ios::binary)
      .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

ScopedEnvironment::ScopedEnvironment(const char* name, const std::string& value) : name_(name) {
  const char* before = std::getenv(name);
  was_set_ = before != nullptr;
  if (was_set_) before_ = before;
  ::setenv(name, value.c_str(), 1);
}

ScopedEnvironment::~ScopedEnvironment() {
  was_set_ ? ::setenv(name_, before_.c_str(), 1) : ::unsetenv(name_);
}

std::uint64_t peak_resident_nbytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  std::uint64_t kib = 0;
  if (!(status >> kib)) throw std::runtime_error("the system does not tell the peak of memory");
  return kib * 1024;
}

Sample::Sample(const std::function<void(hid_t)>& write, peer::Format format,
               const peer::Tweak& creation) {
  write(peer::create_file(path_, format, creation));
}

Sample::Sample(const peer::DatasetSpec& spec, peer::Format format, const peer::Tweak& creation)
    : Sample(
          [&](hid_t file) {
            peer::write_all(peer::create_dataset(file, "x", spec),
                            counting(peer::product(spec.shape)).data(), H5T_NATIVE_INT);
          },
          format, creation) {}

void shuffle_and_deflate(hid_t creation) {
  ok(H5Pset_shuffle(creation));
  ok(H5Pset_deflate(creation, 1));
}

}  // namespace test
