#include "ops/source_list.hpp"

#include "file/virtual_layout.hpp"

namespace slab {
namespace {

std::optional<Error> failure_to_open(const Dataset& dataset, const VirtualSource& source) try {
  std::ignore = Dataset(open_source(dataset.object(), source));
  return std::nullopt;
} catch (const Error& error) {
  if (is_from_network(dataset.file(), error)) throw;
  return is_missing(error) ? Error(Cause::no_file, error.what()) : error;
}

}  // namespace

std::vector<ListedSource> list_sources(const Dataset& dataset) {
  if (!dataset.header().is_virtual()) return {};
  return in_context([&] { return dataset.name_in_messages(); },
                    [&] {
                      std::vector<ListedSource> listed;
                      for (const VirtualSource& source : dataset.virtual_layout().sources) {
                        listed.push_back({source, failure_to_open(dataset, source)});
                      }
                      return listed;
                    });
}

}  // namespace slab
