// A copy has two stages. The first makes the objects and the links, in their order of creation. The
// second fills in the attributes and the elements, whose references can by then lead to any copy.
// A small object that has no references is filled in the first.
#include "ops/copy/copy.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "file/embedding.hpp"
#include "format/dataset/datatype_message.hpp"
#include "format/group/group.hpp"
#include "ops/blocks.hpp"
#include "ops/copy/cloning.hpp"
#include "ops/copy/elements.hpp"
#include "ops/copy/masks.hpp"
#include "ops/copy/references.hpp"
#include "ops/copy/scales.hpp"
#include "ops/dimension_scales.hpp"
#include "ops/places.hpp"
#include "ops/turns.hpp"
#include "ops/visit.hpp"
#include "write/attribute_edits.hpp"
#include "write/session/unlinked.hpp"
#include "write/spec_like.hpp"
#include "write/structure.hpp"

namespace slab {
namespace {

// A fill value may refer to a dataset whose fill value does too, and each takes room on the stack.
constexpr std::size_t kMaxFillValueChain = 256;

template <class Action>
auto while_copying(const Object& source, const Action& action) {
  return in_context([&] { return "cannot copy " + short_name_of(source); }, action);
}

// Returns the object that holds a committed type of `user`. No link need lead to it.
Object committed_type_at(const Object& user, Address address) {
  Object type = inquiring(user, [&] { return user.root_of(user.file); });
  type.address = address;
  type.path.clear();
  return type;
}

class Copier final : public CopyJob {
 public:
  using CopyJob::CopyJob;

  void run(const Object& source, const std::optional<std::string>& path) {
    changing(top_group(), [] {});  // A file that cannot be written is refused before any work.
    on_failure([this] { delete_own_draft(); });
    try {
      is_whole_file_ = options().references == CopyReferences::redirect && !options().is_shallow &&
                       !options().expands_soft_links && !options().expands_external_links &&
                       inquiring(source, [&] {
                         return source.address == source.file->container().superblock().root;
                       });
      path ? copy_to_path(source, *path) : copy_into_group(source);
      while (!unfilled_.empty() || !maybe_masked_.empty()) {
        if (unfilled_.empty()) {
          copy_masks(std::exchange(maybe_masked_, {}));
          continue;
        }
        const Unfilled next = std::move(unfilled_.front());
        unfilled_.pop_front();
        while_copying(next.source, [&] { fill_in(next); });
      }
      scales_.register_users();
      delete_own_draft();
    } catch (...) {
      undo();
      throw;
    }
    report_end();
  }

  const Object& copy_tree(const Object& source, const Object& group,
                          const std::string& path) override {
    const std::vector<Step> steps = plan(source);
    const std::string first_link = first_missing_link(group, path);
    const Object& copy = create_once(id_of(source), source, group, path);
    delete_on_failure(group, first_link);
    make_links(steps);
    if (!is_whole_file_) maybe_masked_.push_back({source, group, path});
    return copy;
  }

  const Object* copy_if_planned(const Object& source) override {
    const ObjectId id = id_of(source);
    if (const auto made = copies_.find(id); made != copies_.end()) return &made->second;
    const auto planned = planned_.find(id);
    return planned != planned_.end() ? &create_without_name(planned->second) : nullptr;
  }

  [[nodiscard]] bool is_whole_file() const override { return is_whole_file_; }

 private:
  // A link to make. It has a target unless it stays a soft or an external link.
  struct Step {
    ObjectId parent;
    Link link;
    std::optional<ObjectId> target;
  };

  struct Unfilled {
    Object source;
    Object copy;
    bool was_there = false;  // The copy is a group that existed before.
    WrittenAmount elements{};
    bool has_references = false;  // This speaks of its elements.
    bool is_filled = false;       // Only its report is left.
  };

  // An object whose validity masks may lie outside the copied tree, with the place of its copy.
  struct MaybeMasked {
    Object source;
    Object group;
    std::string path;
  };

  // ---- Links ----

  void copy_to_path(const Object& source, std::string path) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    if (const std::size_t slash = path.rfind('/'); slash != std::string::npos) {
      scales_.set_folder(path.substr(0, slash + 1));
    }
    // A loop that copies each member of a group comes to what earlier copies have brought along.
    if (!is_at_home(source) && is_dimension_scale(source)) {
      const std::optional<Object> there = look_up(top_group(), path);
      if (there && are_equal_scales(source, *there)) return;
    }
    if (const std::optional<Object> masks = find_copied_masks(source, top_group(), path)) {
      std::vector<Step> steps = plan(source);
      std::erase_if(steps, [&, top = id_of(source)](const Step& step) {
        return step.parent == top && has_link(*masks, step.link.name);
      });
      return merge_into(source, *masks, steps);
    }
    if (!try_as_clone(source, path)) copy_tree(source, top_group(), path);
  }

  bool try_as_clone(const Object& source, const std::string& path) {
    if (!is_at_home(source)) return false;
    require_may_embed(source);
    const std::string first_link = first_missing_link(top_group(), path);
    if (!try_cloning(*this, source, path)) return false;
    delete_on_failure(top_group(), first_link);
    if (!is_whole_file_) maybe_masked_.push_back({source, top_group(), path});
    expect(1);
    advance(1);
    return true;
  }

  void copy_into_group(const Object& source) {
    for (const Object* each : {&source, &top_group()}) {
      examining(*each, [&] { return each->header(ObjectKind::group); });
    }
    merge_into(source, top_group(), plan(source));
  }

  void merge_into(const Object& source, const Object& group, const std::vector<Step>& steps) {
    require_may_embed(source);
    copies_.emplace(id_of(source), group);
    unfilled_.push_back({source, group, true});
    make_links(steps);
  }

  // Lists the links below `top` before any is made, since the copy may lie within the source.
  std::vector<Step> plan(const Object& top) {
    std::vector<Step> steps;
    const VisitOptions order{.path = top.path, .order = ListOrder::by_creation};
    visit_objects(top, order, [&](const Visit& visit) {
      const std::optional<Object> target = target_of(visit);
      if (target && is_at_home(*target) && made_.contains(target->address)) return VisitNext::skip;
      const std::optional<ObjectId> id = target ? std::optional(id_of(*target)) : std::nullopt;
      if (visit.parent != nullptr) steps.push_back({id_of(*visit.parent), visit.link, id});
      if (!id || !planned_.try_emplace(*id, *target).second) return VisitNext::skip;
      expect(1);
      advance(0);
      return visit.parent != nullptr && options().is_shallow ? VisitNext::skip : VisitNext::enter;
    });
    return steps;
  }

  // Returns none for a link that stays one.
  [[nodiscard]] std::optional<Object> target_of(const Visit& visit) const {
    if (visit.object != nullptr) return *visit.object;
    if (visit.link.kind == LinkKind::user_defined) {
      fail(Cause::unsupported,
           "cannot copy {}: only the program that defined its kind of link can make one",
           quote(visit.path));
    }
    const bool is_expanded = visit.link.kind == LinkKind::soft ? options().expands_soft_links
                                                               : options().expands_external_links;
    return is_expanded ? look_up(*visit.parent, visit.link.name) : std::nullopt;
  }

  void make_links(const std::vector<Step>& steps) {
    std::map<ObjectId, std::uint32_t> inner_links;
    for (const Step& step : steps) {
      if (step.target && step.link.kind == LinkKind::hard) ++inner_links[*step.target];
    }
    for (const Step& step : steps) {
      const Object& group = copies_.at(step.parent);
      const std::string& name = step.link.name;
      if (!step.target || copies_.contains(*step.target)) {
        const Link link =
            step.target ? Link{.name = {}, .address = copies_.at(*step.target).address} : step.link;
        changing(group, [&] { create_link(group, name, link); });
        if (!made_.contains(group.address)) delete_on_failure(group, name);
      } else {
        const Object& source = planned_.at(*step.target);
        create_once(*step.target, source, group, name);
        if (!made_.contains(group.address)) delete_on_failure(group, name);
        try_filling_early(unfilled_.back());
        if (may_have_masks_outside(step, inner_links[*step.target])) {
          maybe_masked_.push_back({source, group, name});
        }
      }
      advance(0);
    }
  }

  [[nodiscard]] bool may_have_masks_outside(const Step& step, std::uint32_t inner_links) const {
    if (is_whole_file_) return false;
    const Object& source = planned_.at(*step.target);
    return inspecting(source, [&] { return source.header().link_count(); }) > inner_links ||
           (options().is_shallow && kind_of(source) == ObjectKind::dataset &&
            has_link(planned_.at(step.parent), step.link.name + kMasksSuffix));
  }

  void copy_masks(const std::vector<MaybeMasked>& tables) {
    // A write would make each later search of the file start anew, so all searches come first.
    std::vector<MaskDatasets> masks;
    masks.reserve(tables.size());
    for (const MaybeMasked& table : tables) masks.push_back(masks_to_copy(table.source));
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const Object& group = tables[i].group;
      for (const auto& [column, mask] : masks[i]) {
        const std::string path = fmt::format("{}{}/{}", tables[i].path, kMasksSuffix, column);
        if (copies_.contains(id_of(mask.object())) || holds_same_mask(group, path, mask)) continue;
        if (look_up(group, path)) {
          fail(Cause::exists, "the copy's validity bits belong at {}, which is taken", quote(path));
        }
        const std::string first_link = first_missing_link(group, path);
        expect(1);
        create(mask.object(), group, path);  // Columns that share a mask get a copy each.
        delete_on_failure(group, first_link);
      }
    }
  }

  // ---- Objects ----

  const Object& create_once(const ObjectId& id, const Object& source, const Object& group,
                            const std::string& path) {
    if (std::ranges::count(under_way_, id) > 0) {
      fail(Cause::unsupported, "its fill value leads back to itself");
    }
    if (under_way_.size() > kMaxFillValueChain) {
      fail(Cause::limit, "more than {} fill values lead from one to the next", kMaxFillValueChain);
    }
    under_way_.push_back(id);
    Object copy = create(source, group, path);
    under_way_.pop_back();
    return copies_.emplace(id, std::move(copy)).first->second;
  }

  // Makes an object that is to be filled in later.
  Object create(const Object& source, const Object& group, const std::string& path) {
    require_may_embed(source);
    WrittenAmount elements;
    bool has_references = false;
    Object copy = while_copying(source, [&] {
      if (kind_of(source) != ObjectKind::dataset) {
        return create_without_elements(source, group, path);
      }
      const Dataset model = open_dataset(source);
      has_references = model.header().type->has_references();
      return create_like(model, group, path, elements);
    });
    made_.insert(copy.address);
    expect(elements.nbytes);
    unfilled_.push_back({source, copy, false, elements, has_references});
    return copy;
  }

  static Object create_without_elements(const Object& source, const Object& group,
                                        const std::string& path) {
    TypePtr type;
    const bool tracks_order = inspecting(source, [&] {
      const ObjectHeader header = source.header();
      if (header.kind() == ObjectKind::datatype) {
        type =
            parse_datatype(header.require(MessageType::datatype), header.file().limits().nesting);
      }
      return header.tracks_attribute_order() || tracks_link_order(header);
    });
    return changing(group, [&] {
      return type != nullptr ? commit_type(group, path, *type, tracks_order)
                             : create_group(group, path, {.order = tracks_order});
    });
  }

  Object create_like(const Dataset& model, const Object& group, const std::string& path,
                     WrittenAmount& elements) {
    const DatasetHeader& header = model.header();
    std::optional<DatasetSpec> storage =
        options().choose_storage ? options().choose_storage(model) : std::nullopt;
    std::optional<Rows> fill_rows;
    DatasetSpec spec;
    {
      const DatasetAccess now(model, DatasetAccess::Chunks::stored,
                              storage ? Purpose::read : Purpose::read_object);
      spec = in_context([&] { return now->name_in_messages(); },
                        [&] { return spec_like(*now, !storage, fill_rows); });
      if (storage || (!header.is_virtual() && header.external_segments.empty())) {
        elements = measure_written(*now);
      }
      if (storage) {
        Object allowed = model.object();
        allowed.led_from = nullptr;  // The way to the dataset itself has been judged already.
        require_may_embed_elements(Dataset(allowed));
        spec.layout = storage->layout;
        spec.chunk_shape = storage->chunk_shape;
        spec.filters = std::move(storage->filters);
      }
    }
    spec.stored = type_for(model.object(), {header.type, header.committed_type});
    if (!header.fill.bytes.empty() && header.type->has_references()) {
      spec.fill.bytes = translated_fill_value(*this, model);
    }
    return changing(group, [&] { return create_dataset(group, path, std::move(spec)); });
  }

  // Returns the copy's counterpart of a type that `user` has.
  StoredType type_for(const Object& user, const StoredType& stored) {
    if (stored.committed == kNoAddress) return stored;
    const Object type = committed_type_at(user, stored.committed);
    if (const Object* copy = copy_if_planned(type)) return {stored.type, copy->address};
    if (is_at_home(type)) return stored;
    expect(1);
    return {stored.type, create_without_name(type).address};
  }

  const Object& create_without_name(const Object& source) {
    if (!draft_) draft_ = changing(top_group(), [&] { return create_draft(top_group()); });
    return create_once(id_of(source), source, *draft_, std::to_string(draft_size_++));
  }

  // libhdf5 still has a new object open, and opening it again would cost as much as a small one's
  // contents. So they are copied at once, unless they point to something.
  void try_filling_early(Unfilled& next) {
    constexpr std::uint64_t kMostNbytes = 64 * kKiB;
    const std::uint64_t size = std::max<std::uint64_t>(next.elements.nbytes, next.elements.count);
    if (size > kMostNbytes || next.has_references) return;
    while_copying(next.source, [&] {
      const auto attributes = options().without_attributes
                                  ? std::optional(NamedAttributes())
                                  : load_plain_attributes(next.source, kMostNbytes);
      if (!attributes) return;
      copy_comment(next);
      for (const auto& [name, attribute] : *attributes) store_attribute(next.copy, name, attribute);
      if (next.elements.count > 0) copy_elements_of(next, [](Index) {});
      next.is_filled = true;
    });
  }

  void fill_in(const Unfilled& next) {
    const WrittenAmount& all = next.elements;
    Index count = 0;
    std::uint64_t nbytes = 0;
    if (!next.is_filled) {
      copy_comment(next);
      if (!options().without_attributes) copy_attributes(next);
    }
    if (!next.is_filled && all.count > 0) {
      copy_elements_of(next, [&](Index step) {
        count += step;
        const std::uint64_t before = std::exchange(nbytes, all.nbytes_of(count));
        advance(nbytes - before);
      });
    }
    advance(all.nbytes - nbytes + 1);
    if (options().on_copied) options().on_copied(next.source, next.copy);
  }

  void copy_comment(const Unfilled& next) {
    const Object& copy = next.copy;
    const auto comment_of = [](const Object& object) {
      return inquiring(object, [&] { return object.summary().comment; });
    };
    const std::string comment = comment_of(next.source);
    if (comment.empty() || (next.was_there && !comment_of(copy).empty())) return;
    changing(copy, [&] { set_comment(copy, comment); });
    if (next.was_there) {
      on_failure([copy] { changing(copy, [&] { set_comment(copy, ""); }); });
    }
  }

  void copy_attributes(const Unfilled& next) {
    const Object& source = next.source;
    const Object& copy = next.copy;
    for (const std::string& name : names_of_attributes(source)) {
      // A scale gets a new list of its users when all are known.
      if (!is_whole_file_ && name == kUserListName && is_dimension_scale(source)) continue;
      WholeAttribute attribute = load_attribute(source, name);
      if (is_whole_file_ || next.was_there || !is_scale_list(name, *attribute.stored.type)) {
        translate_references(*this, source, attribute.values);
      } else if (!scales_.attach(source, copy, attribute.values)) {
        continue;
      }
      attribute.stored = type_for(source, attribute.stored);
      if (next.was_there && has_attribute(copy, name)) {
        fail(Cause::exists, "{}: it has an attribute {} already", copy.name_in_messages(),
             quote(name));
      }
      store_attribute(copy, name, attribute);
      if (next.was_there) on_failure([copy, name] { remove_attribute(copy, name); });
      advance(0);
    }
  }

  void copy_elements_of(const Unfilled& next, FunctionRef<void(Index)> on_copied) {
    const auto translate_values = [&](Column& values) {
      translate_references(*this, next.source, values);
    };
    copy_elements(
        open_dataset(next.source), open_dataset(next.copy),
        {options().work.threads, options().work.memory_nbytes, translate_values, on_copied});
  }

  // ---- Bookkeeping ----

  void require_may_embed(const Object& source) const {
    if (options().expands_external_links) return;
    const FileAccess access(source, Purpose::inquire);
    require_may_embed_object(source);
  }

  void delete_own_draft() {
    if (draft_) changing(*draft_, [&] { delete_draft(*draft_); });
  }

  // Then the lists of scales are references like any others.
  bool is_whole_file_ = false;

  std::map<ObjectId, Object> planned_;  // These are the sources that are to get a link.
  std::map<ObjectId, Object> copies_;   // The keys are those of their sources.
  std::set<Address> made_;
  std::vector<ObjectId> under_way_;
  std::deque<Unfilled> unfilled_;
  std::vector<MaybeMasked> maybe_masked_;
  ScaleCopier scales_{*this};

  // It holds the copies that a type or a fill value needs before they have a link, or without one.
  std::optional<Object> draft_;
  std::size_t draft_size_ = 0;
};

}  // namespace

void copy_object(const Object& source, const Object& group, const std::optional<std::string>& path,
                 const CopyOptions& options) {
  Copier(group, options).run(source, path);
}

}  // namespace slab
