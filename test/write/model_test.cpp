#include "support/file_model.hpp"

namespace test {
namespace {

void create_foreign_file(Random& random, const std::string& path) {
  peer::create_file(
      path, random.one_of({peer::Format::earliest, peer::Format::latest}), [&](hid_t creation) {
        if (random.one_in(2)) ok(H5Pset_userblock(creation, 4096));
        const bool is_narrow = random.one_in(4);
        if (is_narrow) ok(H5Pset_sizes(creation, 4, 4));
        if (random.one_in(2)) return;
        const auto strategy =
            random.one_of({H5F_FSPACE_STRATEGY_PAGE, H5F_FSPACE_STRATEGY_FSM_AGGR});
        ok(H5Pset_file_space_strategy(creation, strategy, !is_narrow && random.one_in(2), 1));
      });
}

}  // namespace

TEST_CASE("random changes, commits and roll-backs match a model") {
  for_each_seed(40, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "file.h5";
    auto options = h5slab::defaults<h5slab_file_options>();
    options.format = static_cast<h5slab_format>(random.below(5));
    options.track_order = static_cast<int>(random.below(2));
    options.write_cache_nbytes = random.one_of<std::size_t>({0, 1, 20000});
    CAPTURE(options.format, options.write_cache_nbytes);
    if (random.one_in(3)) create_foreign_file(random, path);
    h5slab::File file(path, H5SLAB_MODE_UPDATE_OR_CREATE, options);
    FileModel model(random.bits());
    for (int step = 0; step < 60; ++step) {
      CAPTURE(step);
      model.change(file);
      switch (random.below(24)) {
        case 0:
        case 1:
          file.commit();
          model.commit();
          break;
        case 2:
          file.rollback();
          model.roll_back();
          break;
        case 3:
          file.close();
          model.commit();
          require_contents(contents_by_libhdf5(path), model.now());
          file = h5slab::File(path, H5SLAB_MODE_UPDATE, options);
          break;
        case 4:  // What is on the disk at any moment.
          save_file(folder / "copy.h5", load_file(path));
          require_contents(contents_by_libhdf5(folder / "copy.h5"), model.committed());
          break;
        case 5:
        case 6: require_contents(contents_by_us(file), model.now()); break;
        default: break;
      }
    }
    file.close();
    require_contents(contents_by_libhdf5(path), model.now());
    require_contents(contents_by_us(h5slab::File(path)), model.now());
  });
}

}  // namespace test
