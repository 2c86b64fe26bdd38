#include "support/zoo.hpp"

#include "support/file_comparison.hpp"

namespace test {

TEST_CASE("objects of every kind read as libhdf5 reads them, in every generation of the format") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::v18, peer::Format::latest);
  const std::string variant = GENERATE("plain", "4-byte offsets", "user block", "shared messages");
  CAPTURE(format, variant);
  const Sample sample(write_zoo, format, [&](hid_t creation) {
    if (variant == "4-byte offsets") ok(H5Pset_sizes(creation, 4, 4));
    if (variant == "user block") ok(H5Pset_userblock(creation, 1024));
    if (variant != "shared messages") return;
    ok(H5Pset_shared_mesg_nindexes(creation, 1));
    // libhdf5 2.2.0 cannot open a group again whose attributes it has shared.
    const unsigned left_out = H5_VERS_MAJOR >= 2 ? H5O_SHMESG_ATTR_FLAG : 0;
    ok(H5Pset_shared_mesg_index(creation, 0, H5O_SHMESG_ALL_FLAG & ~left_out, 1));
  });
  Tally tally;
  compare_file(sample.path(), tally);
  // With 4-byte lengths, libhdf5 cannot open the extensible array that it wrote.
  CHECK(tally.beyond_libhdf5 <= (variant == "4-byte offsets" ? 1 : 0));
  CHECK(sample.open("storage/extensible").read<int>() == counting(300));
  CHECK(tally.datasets >= 25);
  CHECK(tally.attributes >= 37);
  CHECK(tally.fallbacks.empty());
}

TEST_CASE("metadata that only a cache image holds") {
  const peer::TemporaryFolder folder;
  {
    const Id access(H5Pcreate(H5P_FILE_ACCESS));
    H5AC_cache_image_config_t image{H5AC__CURR_CACHE_IMAGE_CONFIG_VERSION, true, false,
                                    H5AC__CACHE_IMAGE__ENTRY_AGEOUT__NONE};
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    ok(H5Pset_mdc_image_config(access, &image));
    write_zoo(Id(H5Fcreate((folder / "image.h5").c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access)));
  }
  CHECK(require_same_file(folder / "image.h5").datasets >= 28);
}

TEST_CASE("the details of files, objects and storage") {
  const Sample sample(write_zoo, peer::Format::latest,
                      [](hid_t creation) { ok(H5Pset_userblock(creation, 512)); });
  const h5slab::File file(sample.path());
  CHECK(file.info().user_block_nbytes == 512);
  CHECK(file.info().superblock_version == 3);
  CHECK(file.object().info().link_count == 12);
  CHECK(file.object().find_link("dangling").value().target_path == "nowhere");
  CHECK(!file.object().find_link("absent"));
  CHECK(std::string(file.object("storage").open("./fixed").info().path) == "/storage/fixed");
  require_error(H5SLAB_ERROR_NOT_FOUND, {"expected a group"},
                [&] { (void)file.object("storage/fixed").links(); });

  for (int kind = H5SLAB_INDEX_SINGLE_CHUNK;
       const std::string name : {"single", "implicit", "fixed", "extensible", "tree"}) {
    CHECK(file.dataset("storage/" + name).info().chunk_index == kind++);
  }
  const h5slab::Dataset single = file.dataset("storage/single");
  CHECK(single.filter(1).id == H5Z_FILTER_DEFLATE);
  CHECK(single.filter(1).parameters[0] == 1);
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"2 filters"}, [&] { (void)single.filter(2); });
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {"(10, 0)"}, [&] { (void)single.find_chunk({10, 0}); });

  const h5slab_chunk_info chunk = file.dataset("storage/fixed").find_chunk({5, 8});
  CHECK(Extents(chunk.start, chunk.start + 2) == Extents{4, 8});
  CHECK(load_file(sample.path()).at(chunk.offset) == 4 * 9 + 8);
  CHECK(file.dataset("storage/contiguous").find_chunk({0, 0}).offset ==
        H5Dget_offset(sample.open_with_peer("storage/contiguous")));

  CHECK(file.dataset("variable/filled").fill_value().read_values().string(0) == "one");
  CHECK(single.fill_value().read<int>() == std::vector{0});
  CHECK(file.dataset("fixed/record").type().info().committed_address ==
        file.object("fixed/committed").info().address);
}

}  // namespace test
