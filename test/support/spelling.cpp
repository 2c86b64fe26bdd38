#include "support/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <map>

namespace test {
namespace {

// Appends an element, which it is given by its address in libhdf5's memory or its number in ours.
template <class Element>
using Speller = std::function<void(Element, std::string&)>;

template <class Element>
using FieldSpellers = std::map<std::string, Speller<Element>>;

template <class Element>
Speller<Element> spell_fields(FieldSpellers<Element> fields) {
  return [fields = std::move(fields)](Element element, std::string& out) {
    for (const auto& [name, spell] : fields) spell(element, out.append(name).append("="));
  };
}

// The x87's padding is never set.
std::size_t significant_nbytes(std::size_t nbytes, bool is_extended) {
  return is_extended ? 10 : nbytes;
}

std::string spell_target(std::uint64_t address, const std::vector<std::int64_t>& region,
                         bool is_attribute) {
  return fmt::format("->{}{}{};", address, region, is_attribute ? "@" : "");
}

// libhdf5 opens the file of such a reference for writing, which a test must not do to its input.
struct LeadsElsewhere {};

#if H5_VERSION_GE(1, 12, 0)
bool leads_elsewhere(hid_t origin, const H5R_ref_t& reference) {
  std::array<char, 4096> own{};
  std::array<char, 4096> target{};
  ok(H5Fget_name(origin, own.data(), own.size()));
  ok(H5Rget_file_name(&reference, target.data(), target.size()));
  return own != target;
}
#endif

std::string spell_their_reference(hid_t origin, hid_t type, const char* element) try {
#if H5_VERSION_GE(1, 12, 0)
  if (H5Tequal(type, H5T_STD_REF) > 0) {
    H5R_ref_t reference;
    std::memcpy(&reference, element, sizeof reference);
    const H5R_type_t kind = H5Rget_type(&reference);
    if (leads_elsewhere(origin, reference)) throw LeadsElsewhere();
    const Id object(H5Ropen_object(&reference, H5P_DEFAULT, H5P_DEFAULT));
    const Id attribute =
        kind == H5R_ATTR ? Id(H5Ropen_attr(&reference, H5P_DEFAULT, H5P_DEFAULT)) : Id();
    const bool is_region = kind == H5R_DATASET_REGION1 || kind == H5R_DATASET_REGION2;
    return spell_target(
        peer::address_of(object),
        is_region ? peer::selected_offsets(Id(H5Ropen_region(&reference, H5P_DEFAULT, H5P_DEFAULT)))
                  : std::vector<std::int64_t>(),
        kind == H5R_ATTR);
  }
#endif
  const H5R_type_t kind = H5Tget_size(type) == sizeof(hobj_ref_t) ? H5R_OBJECT : H5R_DATASET_REGION;
  std::array<std::uint64_t, 2> aligned{};
  std::memcpy(aligned.data(), element, H5Tget_size(type));
  const Id object(H5Rdereference2(origin, H5P_DEFAULT, kind, aligned.data()));
  return spell_target(peer::address_of(object),
                      kind == H5R_OBJECT
                          ? std::vector<std::int64_t>()
                          : peer::selected_offsets(Id(H5Rget_region(origin, kind, aligned.data()))),
                      false);
} catch (const std::runtime_error&) {
  return "->nothing;";
}

std::string spell_our_reference(const h5slab::Object& origin, const h5slab::Type& type,
                                const char* element) try {
  const h5slab::Referent target = origin.follow(type, element);
  std::vector<std::int64_t> offsets;
  const Extents shape = target.region ? target.region->shape() : Extents();
  while (target.region && offsets.size() < target.region->selected_count()) {
    const Extents point = target.region->points(offsets.size(), 1);
    std::uint64_t offset = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      offset = offset * shape[axis] + point[axis];
    }
    offsets.push_back(static_cast<std::int64_t>(offset));
  }
  return spell_target(target.object.info().address, offsets, target.attribute.has_value());
} catch (const h5slab::Error&) {
  return "->nothing;";
}

template <class T>
T load_as(const char* element) {
  T value;
  std::memcpy(static_cast<void*>(&value), element, sizeof value);
  return value;
}

Speller<const char*> their_speller(hid_t origin, hid_t type) {
  const std::size_t nbytes = H5Tget_size(type);
  const H5T_class_t type_class = H5Tget_class(type);
  if (type_class == H5T_COMPOUND) {
    FieldSpellers<const char*> fields;
    for (int i = 0; i < H5Tget_nmembers(type); ++i) {
      char* name = H5Tget_member_name(type, i);
      fields[name] = [offset = H5Tget_member_offset(type, i),
                      spell = their_speller(origin, Id(H5Tget_member_type(type, i)))](
                         const char* element, std::string& out) { spell(element + offset, out); };
      H5free_memory(name);
    }
    return spell_fields(std::move(fields));
  }
  if (type_class == H5T_ARRAY || type_class == H5T_VLEN) {
    const Id base(H5Tget_super(type));
    return [=, step = H5Tget_size(base), spell = their_speller(origin, base)](const char* element,
                                                                              std::string& out) {
      const hvl_t items = type_class == H5T_VLEN ? load_as<hvl_t>(element)
                                                 : hvl_t{nbytes / step, const_cast<char*>(element)};
      out += fmt::format("[{}]", items.len);
      for (std::size_t i = 0; i < items.len; ++i) {
        spell(static_cast<const char*>(items.p) + i * step, out);
      }
    };
  }
  if (type_class == H5T_REFERENCE) {
    return
        [origin, own = std::make_shared<Id>(H5Tcopy(type))](const char* element, std::string& out) {
          out += spell_their_reference(origin, *own, element);
        };
  }
  if (H5Tis_variable_str(type) > 0) {
    return [](const char* element, std::string& out) {
      const char* text = load_as<const char*>(element);
      out += text != nullptr ? fmt::format("'{}'", text) : "null";
    };
  }
  const bool is_extended = H5Tequal(type, H5T_NATIVE_LDOUBLE) > 0;
  return [=](const char* element, std::string& out) {
    out.append(element, significant_nbytes(nbytes, is_extended));
  };
}

Speller<std::uint64_t> our_speller(const h5slab::Object& origin, h5slab::Values own) {
  const auto values = std::make_shared<const h5slab::Values>(std::move(own));
  const auto type = std::make_shared<const h5slab::Type>(values->type());
  const h5slab_type_info info = type->info();
  if (info.type_class == H5SLAB_CLASS_COMPOUND) {
    FieldSpellers<std::uint64_t> fields;
    for (std::size_t i = 0; i < info.member_count; ++i) {
      fields[type->member(i).name] = our_speller(origin, values->child(i));
    }
    return spell_fields(std::move(fields));
  }
  if (values->info().child_count > 0) {
    const std::uint64_t size =
        peer::product({info.array_shape, info.array_shape + info.array_rank});
    return [=, spell = our_speller(origin, values->child(0))](std::uint64_t i, std::string& out) {
      const std::int64_t* offsets = values->info().offsets;
      const std::uint64_t first = offsets != nullptr ? offsets[i] : i * size;
      const std::uint64_t end = offsets != nullptr ? offsets[i + 1] : first + size;
      out += fmt::format("[{}]", end - first);
      for (std::uint64_t k = first; k < end; ++k) spell(k, out);
    };
  }
  return [&origin, values, type, info](std::uint64_t i, std::string& out) {
    if (info.type_class == H5SLAB_CLASS_VARIABLE_STRING) {
      out += values->is_null(i) ? "null" : fmt::format("'{}'", values->string(i));
      return;
    }
    const char* element = static_cast<const char*>(values->info().data) + i * info.nbytes;
    if (info.type_class == H5SLAB_CLASS_REFERENCE) {
      out += spell_our_reference(origin, *type, element);
    } else {
      out.append(element, significant_nbytes(info.nbytes, info.native == H5SLAB_LONG_DOUBLE));
    }
  };
}

}  // namespace

std::optional<std::string> spell_theirs(hid_t origin, hid_t type, std::uint64_t count,
                                        const std::function<herr_t(void*)>& read) {
  const std::size_t nbytes = H5Tget_size(type);
  std::vector<char> elements(count * nbytes + 1);
  if (read(elements.data()) < 0) return std::nullopt;
  const H5T_class_t type_class = H5Tget_class(type);
  if ((type_class == H5T_INTEGER || type_class == H5T_FLOAT) && nbytes <= 8) {
    return std::string(elements.data(), count * nbytes);
  }
  std::optional<std::string> text = "";
  const Speller<const char*> spell = their_speller(origin, type);
  try {
    for (std::uint64_t i = 0; i < count; ++i) spell(&elements[i * nbytes], *text);
  } catch (const LeadsElsewhere&) {
    text.reset();
  }
#if H5_VERSION_GE(1, 12, 0)
  H5Treclaim(type, peer::make_space({count}), H5P_DEFAULT, elements.data());
#else
  H5Dvlen_reclaim(type, peer::make_space({count}), H5P_DEFAULT, elements.data());
#endif
  return text;
}

std::string spell_ours(const h5slab::Object& origin, const h5slab::Values& values) {
  if (const h5slab_type_info info = values.type().info();
      info.type_class <= H5SLAB_CLASS_FLOAT && info.nbytes <= 8) {
    return {static_cast<const char*>(values.info().data), values.info().data_nbytes};
  }
  std::string text;
  const Speller<std::uint64_t> spell = our_speller(origin, h5slab::Values::share(values.get()));
  for (std::uint64_t i = 0; i < values.size(); ++i) spell(i, text);
  return text;
}

}  // namespace test
