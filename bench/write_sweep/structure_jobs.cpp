// These jobs make, link, count, copy and delete many small objects, and their attributes.

#include <fmt/core.h>

#include "bench/write_sweep/job.hpp"

namespace bench {
namespace {

using h5slab::File;
using h5slab::Object;
using peer::Id;
using peer::ok;

constexpr std::size_t kLength = 16;

h5slab::Dataset add_dataset(const Object& group, const std::string& name) {
  static const h5slab::Type type = h5slab::Type::of<float>();
  h5slab::Dataset dataset = group.create_dataset(name, type, {kLength});
  dataset.write(usual_values(kLength).data(), kLength * sizeof(float));
  return dataset;
}

Id add_dataset(hid_t group, const std::string& name) {
  Id dataset(H5Dcreate2(group, name.c_str(), H5T_NATIVE_FLOAT, peer::make_space({kLength}),
                        H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  peer::write_all(dataset, usual_values(kLength).data(), H5T_NATIVE_FLOAT);
  return dataset;
}

Id add_group(hid_t parent, const std::string& name) {
  return Id(H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

void add_number(hid_t object, const std::string& name, int number) {
  peer::add_attribute(object, name, H5T_NATIVE_INT, {}, &number);
}

void add_soft_link(hid_t group, const std::string& name) {
  ok(H5Lcreate_soft("/", group, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

// Each library does its step for the numbers below `count`, on the root group.
template <class Ours, class Theirs>
WriteJob repeated(const char* what, int count, const Ours& ours, const Theirs& theirs) {
  return {fmt::format("{} {}", count, what),
          [=](const File& file) {
            const Object root = file.object();
            for (int i = 0; i < count; ++i) ours(root, i);
          },
          [=](hid_t file, const auto& /*commit*/) {
            for (int i = 0; i < count; ++i) theirs(file, i);
          }};
}

WriteJob datasets(int count) {
  return repeated(
      "datasets", count, [](const Object& root, int i) { add_dataset(root, name_of(i)); },
      [](hid_t root, int i) { add_dataset(root, name_of(i)); });
}

WriteJob groups(const char* what, int count) {
  return repeated(
      what, count, [](const Object& root, int i) { root.create_group(name_of(i)); },
      [](hid_t root, int i) { add_group(root, name_of(i)); });
}

WriteJob groups_beside_many(int count) {
  WriteJob job = groups("groups beside 100000 links", count);
  job.prepare = [](hid_t root) {
    for (int i = 1; i <= 100'000; ++i) add_soft_link(root, name_of(-i));
  };
  return job;
}

WriteJob counted_links(int count) {
  return repeated(
      "links, named by their count", count,
      [](const Object& root, int) { root.link_soft(name_of(root.count_links()), "/"); },
      [](hid_t root, int) {
        H5G_info_t info;
        ok(H5Gget_info(root, &info));
        add_soft_link(root, name_of(info.nlinks));
      });
}

WriteJob datasets_with_attributes(int count) {
  return repeated(
      "datasets with 5 attributes", count,
      [](const Object& root, int i) {
        const Object made = add_dataset(root, name_of(i)).object();
        for (int k = 0; k < 5; ++k) made.write_attribute(name_of(k), i);
      },
      [](hid_t root, int i) {
        const Id made = add_dataset(root, name_of(i));
        for (int k = 0; k < 5; ++k) add_number(made, name_of(k), i);
      });
}

WriteJob attributes_of_root(int count) {
  return repeated(
      "attributes of one group", count,
      [](const Object& root, int i) { root.write_attribute(name_of(i), i); },
      [](hid_t root, int i) { add_number(root, name_of(i), i); });
}

WriteJob on_old_datasets(WriteJob job, int count) {
  job.prepare = [count](hid_t root) {
    for (int i = 0; i < count; ++i) add_dataset(root, name_of(i));
  };
  return job;
}

WriteJob attributes_of_old_datasets(int count) {
  const WriteJob job = repeated(
      "old datasets get an attribute", count,
      [](const Object& root, int i) { root.open(name_of(i)).write_attribute("n", i); },
      [](hid_t root, int i) {
        add_number(Id(H5Oopen(root, name_of(i).c_str(), H5P_DEFAULT)), "n", i);
      });
  return on_old_datasets(job, count);
}

WriteJob deletions(int count) {
  const WriteJob job = repeated(
      "old datasets are deleted", count,
      [](const Object& root, int i) { root.delete_link(name_of(i)); },
      [](hid_t root, int i) { ok(H5Ldelete(root, name_of(i).c_str(), H5P_DEFAULT)); });
  return on_old_datasets(job, 2 * count);
}

WriteJob copy_of_group(int count) {
  return {.name = fmt::format("copy of a group of {} datasets", count),
          .with_h5slab = [](const File& file) { file.object("old").copy_to(file.object(), "new"); },
          .with_libhdf5 =
              [](hid_t file, const auto& /*commit*/) {
                ok(H5Ocopy(file, "old", file, "new", H5P_DEFAULT, H5P_DEFAULT));
              },
          .prepare =
              [count](hid_t root) {
                const Id old = add_group(root, "old");
                for (int i = 0; i < count; ++i) add_number(add_dataset(old, name_of(i)), "n", i);
              }};
}

}  // namespace

std::vector<WriteJob> structure_jobs() {
  std::vector<WriteJob> jobs;
  for (const peer::Format format : {peer::Format::v18, peer::Format::earliest}) {
    for (WriteJob job : {datasets(10), datasets(1000), datasets(10'000), datasets(100'000),
                         groups("groups", 10'000), groups_beside_many(1000), counted_links(3000),
                         datasets_with_attributes(1000), attributes_of_root(1000),
                         attributes_of_old_datasets(10'000), deletions(1000), deletions(10'000),
                         copy_of_group(1000), copy_of_group(10'000)}) {
      job.format = format;
      jobs.push_back(std::move(job));
    }
  }
  for (const int count : {10, 1000}) jobs.emplace_back(datasets(count)).syncs = true;
  return jobs;
}

}  // namespace bench
