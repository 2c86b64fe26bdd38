#pragma once

#include <array>
#include <list>

#include "libhdf5/module/to_libhdf5.hpp"

namespace slab {

// Remembers what the functions of to_libhdf5.hpp have made, since that takes longer than a small
// change does. An identifier that it returns must not be changed, and is valid until several more
// have been asked for.
class Translations {
 public:
  struct Stored {
    hid_t type;
    std::size_t message_nbytes;
  };

  // Fails if no message can hold the type.
  Stored stored_type(const Datatype& type);
  hid_t memory_type(const Datatype& type);

  // These return creation properties.
  hid_t for_link(const std::string& name);
  hid_t for_attribute(const std::string& name);
  hid_t for_group(Tracking tracking);
  hid_t for_dataset(const DatasetSpec& spec);

  // Returns transfer properties with a conversion buffer of at least this size.
  hid_t for_transfer(std::size_t nbytes);

  // Forgets all without closing it, for a libhdf5 that was shut down.
  void disown();

 private:
  static constexpr std::size_t kMostTypes = 32;

  // They are two, since libhdf5 sorts the fields of a type that it converts from.
  struct KnownType {
    Datatype type;
    Id stored{};
    Id in_memory{};
    std::size_t message_nbytes = 0;
  };

  KnownType& entry_for(const Datatype& type);

  std::list<KnownType> types_;  // The most recently used comes first.
  Id utf8_link_;
  Id utf8_attribute_;
  std::array<Id, 4> groups_;  // There is one for each kind of Tracking.
  Id dataset_;
  Id small_transfer_;
  std::optional<DatasetSpec> dataset_spec_;  // It is null if the properties cannot be used again.
};

}  // namespace slab
