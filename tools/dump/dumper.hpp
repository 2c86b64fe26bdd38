#pragma once

#include <optional>
#include <set>

#include "tools/common/input.hpp"
#include "tools/dump/binary.hpp"
#include "tools/dump/ddl_writer.hpp"
#include "tools/render/data_writer.hpp"

namespace h5slab::tools {

struct DumpOptions {
  bool shows_data = true;  // This is about the data of datasets.
  bool shows_attributes = true;
  bool shows_attribute_data = true;
  bool shows_properties = false;
  h5slab_order order = H5SLAB_BY_NAME;
  bool is_descending = false;
  std::optional<BinaryForm> binary;
  DataStyle style;
  InputOptions input;
};

// Writes the objects of one file. Each `name` is printed as it is given.
class Dumper {
 public:
  // The data of datasets goes to `data_out`, which may be the printer of `ddl`.
  Dumper(const DumpOptions& options, DdlWriter& ddl, Printer& data_out, const Object& root)
      : options_(options), ddl_(ddl), data_out_(data_out), home_root_(id_of(root.info())) {}

  void write_object(const Object& object, const std::string& name, Subset* subset = nullptr);
  void write_link(const Object& group, const Entry& link, const std::string& name);
  void write_unnamed_type(const Object& inside, std::uint64_t address, const std::string& name);

  // If the attribute `is_named` in the arguments, its data goes where that of datasets goes.
  void write_attribute(const Object& owner, const std::string& name, bool is_named = false);

  // Writes the list that -n prints.
  void write_contents(const Object& root, bool with_attributes);

 private:
  void write_group(const Object& group, const h5slab_object_info& info);
  void write_dataset(const Object& object, const h5slab_object_info& info, Subset* subset);
  void write_named_type(const Type& type, const std::string& name);
  void write_attributes(const Object& owner);
  void write_type_and_space(const Object& owner, const Type& type, const Space& space);
  void write_data(const Dataset& dataset, Subset* subset);
  void write_external_target(const Object& group, const Entry& link);
  [[nodiscard]] std::vector<Entry> ordered(std::vector<Entry> entries) const;

  const DumpOptions& options_;
  DdlWriter& ddl_;
  Printer& data_out_;
  ObjectId home_root_;
  Catalog catalog_;
  std::set<ObjectId> written_;
};

}  // namespace h5slab::tools
