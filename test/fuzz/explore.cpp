#include "fuzz/explore.hpp"

#include <algorithm>
#include <set>

namespace test {
namespace {

// A user chooses how much to read, so the file must not be able to choose for the explorer.
constexpr std::uint64_t kMostNbytes = 1 << 18;
constexpr std::size_t kMostObjects = 300;

class Explorer {
 public:
  Exploration result;

  template <class Action>
  void attempt(const Action& action) {
    try {
      action();
      ++result.reads;
    } catch (const h5slab::Error& error) {
      ++result.errors;
      const std::string_view message = error.what();
      const bool is_printable =
          std::ranges::none_of(message, [](unsigned char c) { return c < ' '; });
      if (error.status() == H5SLAB_ERROR_INTERNAL || error.status() == H5SLAB_ERROR_NO_MEMORY ||
          message.empty() || !is_printable) {
        throw std::logic_error(error.what());
      }
    }
  }

  void visit(const h5slab::Object& object) {
    const h5slab_object_info info = object.info();
    if (seen_.size() == kMostObjects || !seen_.insert(info.address).second) return;
    attempt([&] {
      for (const h5slab::Entry& entry : object.attributes(H5SLAB_BY_CREATION)) {
        attempt([&] { follow_references(object, object.attribute(entry.name).read_values()); });
      }
    });
    attempt([&] { object.visit_structures([](const h5slab_structure_info&) {}); });
    if (info.kind == H5SLAB_OBJECT_TYPE) std::ignore = object.type().to_native();
    if (info.kind == H5SLAB_OBJECT_DATASET) visit(h5slab::Dataset(object));
    if (info.kind != H5SLAB_OBJECT_GROUP) return;
    for (const h5slab::Entry& link : object.links()) {
      attempt([&] { visit(object.open(link.name)); });
    }
  }

 private:
  void visit(const h5slab::Dataset& dataset) {
    attempt([&] { dataset.visit_chunks([](const h5slab_chunk_info&) {}); });
    attempt([&] { std::ignore = dataset.mappings(); });
    const h5slab::Type type = dataset.type();
    const h5slab::Type native = type.to_native();
    const std::size_t nbytes = std::max(type.nbytes(), native.nbytes());
    if (nbytes > kMostNbytes) return;
    attempt([&] { std::ignore = dataset.fill_value().read_values(); });
    attempt([&] {
      h5slab::Batches batches = dataset.batches(std::min(kMostNbytes, 4096 * nbytes));
      batches.next();
    });
    attempt([&] {
      h5slab::Space backwards = dataset.space();
      std::vector<h5slab_axis> axes;
      std::uint64_t room = std::min<std::uint64_t>(kMostNbytes / nbytes, 256);
      for (const std::uint64_t extent : backwards.shape()) {
        const std::uint64_t count = std::min({extent, room, std::uint64_t{16}});
        axes.push_back({extent - 1, count > 0 ? -static_cast<std::int64_t>(extent / count) : 1,
                        count, nullptr});
        room /= std::max<std::uint64_t>(count, 1);
      }
      follow_references(dataset.object(),
                        dataset.read_values({.file_space = &backwards.select_axes(axes)}));
    });
  }

  void follow_references(const h5slab::Object& origin, const h5slab::Values& values) {
    for (std::size_t i = 0; i < values.info().child_count; ++i) {
      follow_references(origin, values.child(i));
    }
    const h5slab::Type type = values.type();
    if (type.info().type_class != H5SLAB_CLASS_REFERENCE) return;
    for (std::uint64_t i = 0; i < std::min<std::uint64_t>(values.size(), 16); ++i) {
      attempt([&] {
        const h5slab::Referent target =
            origin.follow(type, static_cast<const char*>(values.info().data) + i * type.nbytes());
        if (target.region) std::ignore = target.region->selected_count();
      });
    }
  }

  std::set<std::uint64_t> seen_;
};

}  // namespace

Exploration explore(const std::function<h5slab::File()>& open) {
  Explorer explorer;
  explorer.attempt([&] {
    const h5slab::File file = open();
    explorer.attempt([&] { file.visit_structures([](const h5slab_structure_info&) {}); });
    explorer.visit(file.object());
  });
  return explorer.result;
}

}  // namespace test
