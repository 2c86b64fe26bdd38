// A model of what a file should hold, and random changes that are made to both the model and the
// file.
#pragma once

#include <map>
#include <optional>

#include "support/testing.hpp"

namespace test {

// A group, or a dataset of numbers or of strings. A string stands for its number.
struct Node {
  bool is_group = true;
  Extents shape{};
  std::vector<int> values{};
  std::map<std::string, int> attributes{};

  bool operator==(const Node&) const = default;
};

using Contents = std::map<std::string, Node>;  // It maps each path to its node.

Contents contents_by_libhdf5(const std::string& path);
Contents contents_by_us(const h5slab::File& file);

// Fails with the first path that differs.
void require_contents(const Contents& found, const Contents& expected);

// It fails only by h5slab::Error, so that it also serves on a failing disk, and in a child. A
// change that fails leaves the model as the file should then be.
class FileModel {
 public:
  explicit FileModel(std::uint64_t seed) : random_(seed) {}

  // Creates, writes, resizes, appends, moves, deletes, or sets an attribute.
  void change(const h5slab::File& file);

  // Starts a write, and cancels it at a random point unless it ends before.
  void write_and_cancel(const h5slab::File& file);

  // Has libhdf5 create, overwrite and delete in the closed file, which counts as a commit.
  void change_with_libhdf5(const std::string& path);

  void commit() { committed_ = now_; }
  void roll_back() { now_ = committed_; }

  [[nodiscard]] const Contents& now() const { return now_.contents; }
  [[nodiscard]] const Contents& committed() const { return committed_.contents; }

 private:
  struct Traits {
    int fill = 0;
    bool can_grow = false;
    bool holds_strings = false;
  };
  struct State {
    Contents contents{{"/", {}}};
    std::map<std::string, Traits> traits{};
  };

  std::string any_path(bool of_group);
  std::string new_path();
  std::vector<int> some_values(std::uint64_t count);
  void create_dataset(const h5slab::Object& root);
  void write(const h5slab::Dataset& dataset, const std::string& path,
             const h5slab_write_options* options = nullptr);
  void resize(const h5slab::Dataset& dataset, const std::string& path);
  void append(const h5slab::Dataset& dataset, const std::string& path);
  void reshape(const std::string& path, const Extents& shape);
  void move_or_delete(const h5slab::Object& root);
  void rename(const std::string& path, const std::string& target);
  void change_attribute(const h5slab::File& file);

  Random random_;
  State now_;
  State committed_;
  int names_used_ = 0;
};

}  // namespace test
