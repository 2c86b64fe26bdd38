#include "libhdf5/module/open_objects.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {

hid_t OpenObjects::get(Address address) {
  if (const auto found = places_.find(address); found != places_.end()) {
    open_.splice(open_.begin(), open_, found->second);
    open_.front().was_used = true;
    return open_.front().id;
  }
  Id opened = in_context(
      [] {
        return std::string(
            "it cannot be changed, since it is damaged or needs a build with a newer libhdf5");
      },
      [&] { return Id(open_by_address(file_, address), Cause::unsupported); });
  if (opened_before_.contains(address)) capacity_ = std::min(capacity_ + 1, kMostCapacity);
  return remember(address, std::move(opened));
}

// Of the ways to open by address, only a reference takes access properties.
hid_t OpenObjects::get_with_chunk_cache(Address dataset) {
  const hid_t plain = get(dataset);
  if (open_.front().has_chunk_cache) return plain;
  close(dataset);
  if (with_chunk_cache_.size() == kMostChunkCaches) close(with_chunk_cache_.front());
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  checked(H5Pset_chunk_cache(access, 521, 4 * kMiB, 1));
  const hobj_ref_t reference = dataset;
  const hid_t id = remember(dataset, Id(H5Rdereference2(file_, access, H5R_OBJECT, &reference)));
  open_.front().has_chunk_cache = true;
  with_chunk_cache_.push_back(dataset);
  return id;
}

Address OpenObjects::adopt(Id created) {
  const Address address = address_of(created);
  remember(address, std::move(created));
  return address;
}

bool OpenObjects::is_datatype(Address address) {
  const hid_t id = get(address);
  H5I_type_t& kind = open_.front().kind;
  if (kind == H5I_UNINIT) kind = H5Iget_type(id);
  return kind == H5I_DATATYPE;
}

std::size_t OpenObjects::element_nbytes_of(Address dataset) {
  const hid_t id = get(dataset);
  std::size_t& nbytes = open_.front().element_nbytes;
  if (nbytes == 0) nbytes = H5Tget_size(Id(H5Dget_type(id)));
  return nbytes;
}

void OpenObjects::note_direct_write(Address dataset) {
  get(dataset);
  open_.front().was_written_directly = true;
}

void OpenObjects::close_if_written_directly(Address dataset) {
  const auto found = places_.find(dataset);
  if (found != places_.end() && found->second->was_written_directly) close(dataset);
}

hid_t OpenObjects::remember(Address address, Id id) {
  if (opened_before_.size() == kMostCapacity) opened_before_.clear();
  opened_before_.insert(address);
  open_.push_front({address, std::move(id)});
  places_[address] = open_.begin();
  if (open_.size() > capacity_) close(open_.back().address);
  return open_.front().id;
}

void OpenObjects::close(Address address) {
  const auto found = places_.find(address);
  if (found == places_.end()) return;
  const hid_t id = found->second->id.release();
  if (found->second->has_chunk_cache) with_chunk_cache_.remove(address);
  open_.erase(found->second);
  places_.erase(found);
  checked(H5Oclose(id));
}

void OpenObjects::close_all() {
  while (!open_.empty()) close(open_.front().address);
}

void OpenObjects::close_unused() {
  while (open_.size() > kLeastCapacity && !open_.back().was_used) close(open_.back().address);
  for (Open& object : open_) object.was_used = false;
  capacity_ = std::max(open_.size(), kLeastCapacity);
}

void OpenObjects::drop() {
  open_.clear();
  places_.clear();
  with_chunk_cache_.clear();
}

void OpenObjects::disown() {
  for (Open& object : open_) object.id.release();
  drop();
}

}  // namespace slab
