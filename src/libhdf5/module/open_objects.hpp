#pragma once

#include <list>
#include <unordered_map>
#include <unordered_set>

#include "format/block.hpp"
#include "libhdf5/module/calls.hpp"

namespace slab {

// Keeps the objects of a file open that were used last, since opening one takes about as long as
// changing it. An identifier that it returns is valid until several more have been asked for.
class OpenObjects {
 public:
  // Borrows the file, whose objects must be closed or disowned before it is.
  explicit OpenObjects(const Id& file) : file_(file) {}

  // Both fail as "unsupported" if libhdf5 cannot open the object.
  hid_t get(Address address);
  hid_t get_with_chunk_cache(Address dataset);

  Address adopt(Id created);

  // Both ask libhdf5 only once for as long as the object is open.
  bool is_datatype(Address address);
  std::size_t element_nbytes_of(Address dataset);

  // libhdf5 remembers the last chunk that it looked up. After H5Dwrite_chunk that memory has the
  // old mask of skipped filters, with which libhdf5 would garble the chunk. Only closing ends it.
  void note_direct_write(Address dataset);
  void close_if_written_directly(Address dataset);

  // Closing can fail, since it stores the chunks that libhdf5 has cached.
  void close(Address address);
  void close_all();

  // Closes those that have not been used since the last such call. A flush visits all the others.
  void close_unused();

  // Both forget all objects, and ignore failures. The second is for a libhdf5 that was shut down.
  void drop();
  void disown();

 private:
  static constexpr std::size_t kLeastCapacity = 16;
  static constexpr std::size_t kMostCapacity = 4096;
  static constexpr std::size_t kMostChunkCaches = 16;

  struct Open {
    Address address;
    Id id;
    bool has_chunk_cache = false;
    bool was_written_directly = false;
    bool was_used = true;
    H5I_type_t kind = H5I_UNINIT;
    std::size_t element_nbytes = 0;
  };

  hid_t remember(Address address, Id id);

  const Id& file_;
  std::list<Open> open_;  // The most recently used comes first.
  std::unordered_map<Address, std::list<Open>::iterator> places_;
  std::size_t capacity_ = kLeastCapacity;  // It grows whenever one has to be opened again.
  std::unordered_set<Address> opened_before_;
  std::list<Address> with_chunk_cache_;
};

}  // namespace slab
