#include "ops/check.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "file/access.hpp"
#include "format/dataset/datatype_message.hpp"
#include "format/dataset/virtual_sources.hpp"
#include "format/whole_file/structure_walk.hpp"
#include "ops/blocks.hpp"
#include "ops/references.hpp"
#include "ops/visit.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

// Whatever else is amiss with another file is not this one's damage.
bool link_dangles(const Object& group, const std::string& name) try {
  return !group.find(name);
} catch (const Error& error) {
  if (is_from_network(*group.file, error)) throw;
  return error.cause() == Cause::limit;  // The links form a cycle.
}

class Inspection {
 public:
  Inspection(const std::shared_ptr<const File>& file, const CheckOptions& options)
      : root_(Object::root(file)), container_(file->container()), options_(options) {}

  CheckTotals run() {
    report_progress(0);
    attempt("",
            [&] { naming_the_file(root_.file->path(), [&] { claim_structures(container_); }); });
    const auto on_failure = [&](const std::string& path, const Error& error) {
      // A link that is listed must be found by its name.
      report(path, error.cause() == Cause::not_found ? Error(Cause::corrupt, error.what()) : error);
      return true;
    };
    visit_objects(root_, {.path = "/", .on_failure = on_failure}, [&](const Visit& visit) {
      attempt(visit.path, [&] { inspect(visit); });
      report_progress(claimed_nbytes_);
      return VisitNext::go_on;
    });
    find_overlaps();
    const std::uint64_t total = container_.source().size();
    if (options_.work.progress) options_.work.progress(total, total);
    return totals_;
  }

 private:
  // A run of bytes that one owner has to itself. The offset counts from the start of the file.
  struct Claim {
    std::uint64_t offset;
    std::uint64_t nbytes;
    std::size_t owner;
  };

  template <class Step>
  void attempt(const std::string& path, const Step& step, const Shape& chunk_start = {}) try {
    step();
  } catch (const Error& error) {
    if (error.cause() == Cause::cancelled || is_from_network(*root_.file, error)) throw;
    report(path, error, chunk_start);
  }

  // Does the same for a step whose failures do not name the object.
  template <class Step>
  void attempt_on(const Visit& visit, const Step& step) {
    attempt(visit.path,
            [&] { in_context([&] { return visit.object->name_in_messages(); }, step); });
  }

  void report(const std::string& path, const Error& error, const Shape& chunk_start = {}) {
    const bool is_damage = error.cause() == Cause::corrupt || error.cause() == Cause::truncated;
    report({is_damage ? Finding::Kind::damaged : Finding::Kind::unchecked, path, error.what(),
            chunk_start});
  }

  void report(Finding::Kind kind, const std::string& path, const std::string& text) {
    report({kind, path,
            fmt::format("file {}, object {}: {}", quote(root_.file->path()), quote(path), text)});
  }

  // Several steps may run into the same damage.
  void report(const Finding& finding) {
    if (!reported_.insert(finding.message).second) return;
    ++totals_.findings.at(static_cast<std::size_t>(finding.kind));
    if (options_.on_finding && !options_.on_finding(finding)) fail_cancelled();
  }

  void report_progress(std::uint64_t done) const {
    if (!options_.work.progress) return;
    const std::uint64_t total = container_.source().size();
    if (!options_.work.progress(std::min(done, total - 1), total)) fail_cancelled();
  }

  // Neighbours are joined, so that the list stays short for a dataset that was written in order.
  void claim(Address address, std::uint64_t nbytes) {
    const std::uint64_t offset = container_.superblock().offset + address;
    const std::size_t owner = owners_.size() - 1;
    claimed_nbytes_ += nbytes;
    if (!claims_.empty() && claims_.back().owner == owner &&
        claims_.back().offset + claims_.back().nbytes == offset) {
      claims_.back().nbytes += nbytes;
    } else if (nbytes > 0) {
      claims_.push_back({offset, nbytes, owner});
    }
  }

  // `owner` is an object's header, or the file itself.
  template <class Owner>
  void claim_structures(const Owner& owner) {
    for_each_structure(owner, [&](const Structure& structure) {
      ++totals_.structures;
      claim(structure.address, structure.nbytes);
    });
  }

  void inspect(const Visit& visit) {
    const std::string& path = visit.path;
    reported_.clear();
    if (visit.object == nullptr) {
      if (visit.link.kind != LinkKind::user_defined &&
          link_dangles(*visit.parent, visit.link.name)) {
        report(Finding::Kind::note, path,
               fmt::format("the link to {} leads nowhere", quote(visit.link.path)));
      }
      return;
    }
    const Object& object = *visit.object;
    if (visit.parent != nullptr && ++links_seen_[object.address] == visit.link_count + 1) {
      report(Finding::Kind::damaged, path,
             fmt::format("it has more hard links than the {} that it counts", visit.link_count));
    }
    if (!visit.is_new()) return;
    ++totals_.objects;
    owners_.push_back(path);
    const ObjectHeader header = object.header();
    attempt_on(visit, [&] { claim_structures(header); });
    inspect_attributes(visit, header);
    if (visit.kind == ObjectKind::dataset) inspect_dataset(visit, Dataset(object));
    if (visit.kind != ObjectKind::datatype) return;
    attempt_on(visit, [&] {
      parse_datatype(header.require(MessageType::datatype), container_.limits().nesting);
    });
  }

  void inspect_attributes(const Visit& visit, const ObjectHeader& header) {
    std::vector<AttributeName> names;
    attempt_on(visit, [&] { names = list_attributes(header, ListOrder::by_name); });
    for (const AttributeName& entry : names) {
      ++totals_.attributes;
      attempt(visit.path, [&] {
        const Dataset attribute = Dataset::attribute(*visit.object, entry.name);
        const DatasetHeader& stored = attribute.header();
        inspect_references(visit, read_values(attribute, stored.type, Space(stored.extent), {}));
      });
    }
  }

  void inspect_references(const Visit& visit, const Column& values) {
    bool is_dangling = false;
    for_each_reference(values, [&](const Datatype& type, Bytes element) {
      if (!is_dangling) try_to_follow(*visit.object, type, element, is_dangling);
    });
    if (is_dangling) report(Finding::Kind::note, visit.path, "a reference leads nowhere");
  }

  // A source's own data belongs to the check of its file.
  void inspect_sources(const Visit& visit, const Dataset& dataset) {
    const bool may_miss = dataset.file().options().missing_sources == MissingSources::fill;
    for (const VirtualSource& source : dataset.virtual_layout().sources) {
      attempt_on(visit, [&] {
        if (find_source(dataset.object(), source)) return;
        const std::string text =
            fmt::format("the source {} in {} is missing", quote(source.dataset),
                        quote(without_secrets(source.file)));
        if (!may_miss) fail(Cause::no_file, "{}", text);
        report(Finding::Kind::note, visit.path, text);
      });
    }
  }

  void inspect_dataset(const Visit& visit, const Dataset& dataset) {
    const DatasetHeader& header = dataset.header();
    if (header.is_virtual()) return attempt_on(visit, [&] { inspect_sources(visit, dataset); });
    const std::uint64_t nbytes_before = claimed_nbytes_;
    for_each_written_chunk(dataset, [&](Coordinates /*chunk*/, const ChunkLocation& location) {
      ++totals_.chunks;
      claim(location.address, location.nbytes);
    });
    if (options_.skips_data) return;

    const WrittenAmount written = measure_written(dataset);
    Index done = 0;
    BlockReader reader(dataset, options_.work.threads);
    const BlockGrid grid(header.extent, {.chunk_shape = chunk_shape_of(dataset),
                                         .element_nbytes = assumed_nbytes(*header.type)});
    try {
      grid.for_each(std::array{&dataset}, [&](const Space& block) {
        decode(visit, *header.type, reader, block);
        totals_.data_nbytes += block.selected_count() * header.type->size;
        done += block.selected_count();
        report_progress(nbytes_before +
                        std::min(written.nbytes_of(done), claimed_nbytes_ - nbytes_before));
      });
    } catch (const Error& error) {
      if (error.cause() != Cause::corrupt || chunk_shape_of(dataset).empty()) throw;
      inspect_each_chunk(visit, dataset, reader);
      if (reported_.empty()) throw;
    }
  }

  void decode(const Visit& visit, const Datatype& type, BlockReader& reader, const Space& block) {
    if (!type.has_variable_part() && !type.has_references()) {
      reader.read_elements(block);
      return;
    }
    reader.read_columns(block, [&](const Space& /*part*/, const Column& values) {
      inspect_references(visit, values);
    });
  }

  // This is slower than whole blocks are, and finds every chunk that is damaged.
  void inspect_each_chunk(const Visit& visit, const Dataset& dataset, BlockReader& reader) {
    const DatasetHeader& header = dataset.header();
    Space space(header.extent);
    for_each_written_chunk(dataset, [&](Coordinates chunk, const ChunkLocation& /*location*/) {
      Shape start;
      Product box;
      for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        const Index length = header.chunk_shape[axis];
        start.push_back(chunk[axis] * length);
        box.axes.emplace_back(
            Slice::range(start[axis], std::min(length, header.extent.shape[axis] - start[axis])));
      }
      space.select(std::move(box));
      attempt(visit.path, [&] { decode(visit, *header.type, reader, space); }, start);
      report_progress(claimed_nbytes_);
    });
  }

  void find_overlaps() {
    std::ranges::sort(claims_, {}, &Claim::offset);
    std::set<std::pair<std::size_t, std::size_t>> pairs;
    Claim furthest{0, 0, 0};
    for (const Claim& next : claims_) {
      const std::uint64_t end = furthest.offset + furthest.nbytes;
      if (next.offset < end && pairs.emplace(furthest.owner, next.owner).second) {
        const std::string other =
            furthest.owner > 0 ? quote(owners_[furthest.owner]) : "the file's own structures";
        report(Finding::Kind::damaged, owners_[next.owner],
               fmt::format("its bytes at offset {} are claimed by {} too", next.offset, other));
      }
      if (next.offset + next.nbytes > end) furthest = next;
    }
    // A SWMR writer runs ahead of its superblock.
    const std::uint64_t stated_nbytes = container_.superblock().file_nbytes;
    if (!container_.is_live() && furthest.offset + furthest.nbytes > stated_nbytes) {
      report(Finding::Kind::damaged, owners_[furthest.owner],
             fmt::format("it reaches past {}, where the superblock says that the file ends",
                         stated_nbytes));
    }
  }

  Object root_;
  const Container& container_;
  const CheckOptions& options_;
  CheckTotals totals_;
  std::vector<std::string> owners_{""};  // These are paths, and the last is being inspected.
  std::vector<Claim> claims_;
  std::uint64_t claimed_nbytes_ = 0;
  std::map<Address, std::uint32_t> links_seen_;  // It counts the hard links to each object.
  std::set<std::string> reported_;               // These messages are about the object in hand.
};

}  // namespace

CheckTotals check_file(const std::shared_ptr<const File>& file, const CheckOptions& options) {
  const FileAccess access(*file);
  if (file->writer() != nullptr) {
    file->writer()->store_all_for_reading();
    file->follow_writer();
  }
  return Inspection(file, options).run();
}

}  // namespace slab
