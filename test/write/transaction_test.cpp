// Several opens of one file: nobody is told that changes were kept when they were not.

#include <future>
#include <set>

#include "support/file_model.hpp"

namespace test {
namespace {

using Names = std::set<std::string>;

// A file that starts with no group.
class SharedFile {
 public:
  [[nodiscard]] h5slab::File open() const { return {sample_.path(), H5SLAB_MODE_UPDATE}; }

  // What libhdf5 would find in it if the process died now.
  [[nodiscard]] Names committed() const {
    const std::string copy = sample_.path() + ".copy";
    save_file(copy, load_file(sample_.path()));
    Names names;
    for (const auto& [path, node] : contents_by_libhdf5(copy)) names.insert(path.substr(1));
    names.erase("");
    return names;
  }

 private:
  Sample sample_{[](hid_t) {}};
};

h5slab_status add_group(const h5slab::File& file, const char* name) {
  return h5slab_group_create(file.object().get(), name, nullptr, nullptr);
}

}  // namespace

TEST_CASE("an open whose changes another has rolled back is told so") {
  const SharedFile shared;
  h5slab::File first = shared.open();
  const h5slab::File second = shared.open();
  first.object().create_group("first");
  second.object().create_group("second");
  second.rollback();
  require_error(H5SLAB_ERROR_STALE, {"rolled back"}, [&] { first.object().create_group("more"); });
  require_error(H5SLAB_ERROR_STALE, {"rolled back"}, [&] { first.commit(); });
  SECTION("at its close") {
    require_error(H5SLAB_ERROR_STALE, {"rolled back"}, [&] { first.close(); });
    CHECK(shared.committed().empty());
  }
  SECTION("until it rolls back too") {
    first.rollback();
    first.object().create_group("again");
    first.close();
    CHECK(shared.committed() == Names{"again"});
  }
}

TEST_CASE("an open that has changed nothing leaves the changes of another alone") {
  const SharedFile shared;
  h5slab::File file = shared.open();
  file.object().create_group("half");
  shared.open().close();
  CHECK(shared.committed().empty());
  const auto open_and_throw = [&] {
    const h5slab::File other = shared.open();
    throw std::range_error("planted");
  };
  CHECK_THROWS_AS(open_and_throw(), std::range_error);
  file.close();
  CHECK(shared.committed() == Names{"half"});
}

TEST_CASE("a roll-back says if another open has committed part of what it should drop") {
  const SharedFile shared;
  const h5slab::File file = shared.open();
  file.object().create_group("early");
  shared.open().commit();
  file.object().create_group("late");
  require_error(H5SLAB_ERROR_STALE, {"another open"}, [&] { file.rollback(); });
  file.commit();
  CHECK(shared.committed() == Names{"early"});
}

TEST_CASE("a transaction is all or nothing, whatever its thread does meanwhile") {
  const SharedFile shared;
  h5slab::File file = shared.open();
  file.object().create_group("before");
  file.begin_transaction();
  file.object().create_group("own");
  file.commit();
  h5slab::File other = shared.open();
  other.object().create_group("other");
  require_error(H5SLAB_ERROR_LOCKED, {"already"}, [&] { other.begin_transaction(); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"transaction"}, [&] { other.rollback(); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"transaction"}, [&] { other.end_transaction(true); });
  other.close();
  CHECK(shared.committed() == Names{"before"});
  SECTION("committed") {
    file.end_transaction(true);
    CHECK(shared.committed() == Names{"before", "other", "own"});
  }
  SECTION("rolled back") {
    file.end_transaction(false);
    file.close();
    CHECK(shared.committed() == Names{"before"});
  }
  SECTION("closed") {
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"rolled back"}, [&] { file.close(); });
    CHECK(shared.committed() == Names{"before"});
  }
}

TEST_CASE("another thread's open waits for a transaction, and keeps its changes", "[threads]") {
  const SharedFile shared;
  const h5slab::File file = shared.open();
  h5slab::File other = shared.open();
  file.begin_transaction();
  file.object().create_group("dropped");
  auto saved = std::async(std::launch::async, [&] {
    return add_group(other, "kept") == H5SLAB_OK && h5slab_file_close(other.release()) == H5SLAB_OK;
  });
  CHECK(saved.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  file.end_transaction(false);
  CHECK(saved.get());
  CHECK(shared.committed() == Names{"kept"});
}

TEST_CASE("a thread that commits what it wrote into a transaction learns its fate", "[threads]") {
  const SharedFile shared;
  const h5slab::File file = shared.open();
  const bool commits = GENERATE(false, true);
  file.begin_transaction();
  std::promise<h5slab_status> written;
  auto status = std::async(std::launch::async, [&] {
    written.set_value(add_group(file, "helper"));
    return h5slab_file_commit(file.get());
  });
  CHECK(written.get_future().get() == H5SLAB_OK);
  file.end_transaction(commits);
  CHECK(status.get() == (commits ? H5SLAB_OK : H5SLAB_ERROR_STALE));
  CHECK(shared.committed() == (commits ? Names{"helper"} : Names{}));
}

TEST_CASE("a kept object outlives its last link until the next commit, and has no name") {
  const Sample sample({.shape = {5}}, GENERATE(peer::Format::earliest, peer::Format::latest));
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Object x = file.object("x");
  std::optional<h5slab::Object> keeper = file.object("x");
  keeper->keep();
  file.object().delete_link("x");
  CHECK(file.object().links().empty());
  CHECK(h5slab::Dataset(x).read<int>() == counting(5));
  SECTION("linked again") {
    file.object().link_hard("y", x);
    file.commit();
    CHECK(x.info().link_count == 1);
    file.close();
    require_contents(contents_by_libhdf5(sample.path()),
                     {{"/", {}}, {"/y", {false, {5}, counting(5)}}});
  }
  SECTION("left") {
    if (GENERATE(false, true)) {
      file.commit();
    } else {  // Once the keeping handle has gone, the next deletion takes the object along.
      keeper.reset();
      file.object().link_soft("other", "/");
      file.object().delete_link("other");
    }
    require_error(H5SLAB_ERROR_STALE, {"deleted"}, [&] { std::ignore = x.info(); });
  }
}

}  // namespace test
