#include "support/file_model.hpp"

namespace test {
namespace {

struct SpaceSettings {
  H5F_fspace_strategy_t strategy = H5F_FSPACE_STRATEGY_FSM_AGGR;
  bool persists = false;
};

void create_foreign_file(Random& random, const std::string& path, SpaceSettings space) {
  const peer::Format format = random.one_of({peer::Format::earliest, peer::Format::latest});
  peer::create_file(path, format, [&](hid_t creation) {
    const auto page_nbytes = random.one_of<hsize_t>({512, 4096, 4096, 1 << 17});
    if (random.one_in(2)) ok(H5Pset_userblock(creation, page_nbytes));
    // In the latest format, short lengths rule out an unlimited axis.
    if (!space.persists && random.one_in(4))
      ok(H5Pset_sizes(creation, 4, format == peer::Format::earliest ? 4 : 8));
    ok(H5Pset_file_space_strategy(creation, space.strategy, space.persists,
                                  random.one_of<hsize_t>({1, 1, 200})));
    if (space.strategy != H5F_FSPACE_STRATEGY_PAGE) return;
    ok(H5Pset_file_space_page_size(creation, page_nbytes));
  });
}

void change_at_random(Random& random, const std::string& path) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.format = static_cast<h5slab_format>(random.below(5));
  options.track_order = static_cast<int>(random.below(2));
  options.write_cache_nbytes = random.one_of<std::size_t>({0, 1, 20000});
  CAPTURE(options.format, options.write_cache_nbytes);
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
      case 4:
        file.close();
        require_contents(contents_by_libhdf5(path), model.now());
        random.one_in(4) ? model.commit() : model.change_with_libhdf5(path);
        file = h5slab::File(path, H5SLAB_MODE_UPDATE, options);
        break;
      case 5:  // What is on the disk at any moment.
        save_file(path + ".copy", load_file(path));
        require_contents(contents_by_libhdf5(path + ".copy"), model.committed());
        break;
      case 6:
      case 7: require_contents(contents_by_us(file), model.now()); break;
      case 8:
      case 9: model.write_and_cancel(file); break;
      default: break;
    }
  }
  file.close();
  require_contents(contents_by_libhdf5(path), model.now());
  model.change_with_libhdf5(path);  // It would overwrite whatever we had recorded as free.
  require_contents(contents_by_libhdf5(path), model.now());
  require_contents(contents_by_us(h5slab::File(path)), model.now());
}

}  // namespace

TEST_CASE("random changes, commits and roll-backs match a model") {
  for_each_seed(25, [](Random& random) {
    const peer::TemporaryFolder folder;
    change_at_random(random, folder / "file.h5");
  });
}

TEST_CASE("random changes match a model under every strategy for file space") {
  const SpaceSettings space = GENERATE(SpaceSettings{H5F_FSPACE_STRATEGY_FSM_AGGR, false},
                                       SpaceSettings{H5F_FSPACE_STRATEGY_FSM_AGGR, true},
                                       SpaceSettings{H5F_FSPACE_STRATEGY_PAGE, false},
                                       SpaceSettings{H5F_FSPACE_STRATEGY_PAGE, true},
                                       SpaceSettings{H5F_FSPACE_STRATEGY_AGGR, false},
                                       SpaceSettings{H5F_FSPACE_STRATEGY_NONE, false});
  CAPTURE(space.strategy, space.persists);
  for_each_seed(space.persists ? 12 : 5, [&](Random& random) {
    const peer::TemporaryFolder folder;
    create_foreign_file(random, folder / "file.h5", space);
    change_at_random(random, folder / "file.h5");
  });
}

}  // namespace test
