// N-bit and scale-offset.

#include "support/file_comparison.hpp"
#include "support/random_dataset.hpp"
#include "support/zoo.hpp"

namespace test {

TEST_CASE("packed numbers under random selections give the bytes that H5Dread gives") {
  for_each_seed(400, [](Random& random) { compare_random_packed_reads(random, read_on_host); });
}

TEST_CASE("N-bit packs the parts of compounds and arrays, and wide numbers") {
  const Id narrow = narrow_type(H5T_STD_I16BE, 11, 2);
  const Id wide(H5Tcopy(GENERATE(false, true) ? H5T_STD_U64LE : H5T_STD_U64BE));
  ok(H5Tset_size(wide, 13));
  const Id row(H5Tarray_create2(narrow_type(H5T_STD_U32LE, 19, 7), 1, peer::Sizes({3})));
  const Id inner = compound_type({{"n", narrow}, {"text", string_type(11)}}, 1);
  const Id record = compound_type({{"whole", H5T_IEEE_F64BE},
                                   {"row", row},
                                   {"wide", narrow_type(wide, 61, 30)},
                                   {"inner", inner},
                                   {"inners", Id(H5Tarray_create2(inner, 1, peer::Sizes({2})))}},
                                  2);
  const Sample sample([&](hid_t file) {
    for (int i = 0;
         const hid_t type : std::initializer_list<hid_t>{record, row, inner, H5T_NATIVE_INT}) {
      peer::write_all(
          peer::create_dataset(file, std::to_string(i++),
                               {.type = type, .shape = {50}, .chunks = {17}, .tweak = H5Pset_nbit}),
          Random(1).bytes(50 * H5Tget_size(type)).data());
    }
  });
  require_same_file(sample.path());
  CHECK(std::string(sample.open("0").explain().path).find("from N-bit bits") != std::string::npos);
}

}  // namespace test
