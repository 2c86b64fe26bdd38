#include <h5slab.hpp>

#include "tools/commands.hpp"
#include "tools/common/printer.hpp"

namespace h5slab::tools {

int run_recover(CommandLine& line) {
  std::string path;
  line.argument("FILE", path, "An HDF5 file");
  line.parse(R"(
  h5slab recover run.h5    before other programs open a file whose writer was killed)");
  refuse_url_as_output(path);
  Printer out;
  out.write(File::recover(path) ? "recovered\n" : "nothing to recover\n");
  out.finish();
  return 0;
}

}  // namespace h5slab::tools
