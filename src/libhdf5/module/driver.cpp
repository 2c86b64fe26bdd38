#include "libhdf5/module/driver.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <tuple>
#include <utility>

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

namespace slab {
namespace {

struct DriverSettings {
  DeferredErrorFile* written;
};

struct DriverFile : H5FD_t {
  DriverSettings settings;
  std::shared_ptr<const ByteSource> source;
  FileId id;
  haddr_t end_of_addresses = 0;
  haddr_t next_in_block = 0;  // These two bound what is left of the latest block for metadata.
  haddr_t end_of_block = 0;
};

const DriverFile& file_of(const H5FD_t* file) {
  return *static_cast<const DriverFile*>(file);
}

H5FD_t* open_file(const char* path, unsigned /*flags*/, hid_t access, haddr_t /*max_address*/) try {
  const auto* settings = static_cast<const DriverSettings*>(H5Pget_driver_info(access));
  const std::shared_ptr<const ByteSource> source = settings->written->open(path);
  if (source == nullptr) return nullptr;
  auto* const file = new DriverFile{{}, *settings, source, source->id()};
  ++settings->written->driver_opens;
  return file;
} catch (...) {
  keep_callback_failure();
  return nullptr;
}

herr_t read_bytes(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
                  std::size_t nbytes, void* buffer) try {
  // A DeferredErrorFile gives zeros past its end.
  std::ignore = file_of(file).source->read_up_to(address, {static_cast<Byte*>(buffer), nbytes});
  return 0;
} catch (...) {
  keep_callback_failure();
  return -1;
}

herr_t write_bytes(H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t address,
                   std::size_t nbytes, const void* data) {
  DeferredErrorFile& written = *file_of(file).settings.written;
  const Bytes bytes(static_cast<const Byte*>(data), nbytes);
  // libhdf5 passes the global heap off as raw data, so only its signature tells.
  if (kind != H5FD_MEM_DRAW || as_text(bytes).starts_with("GCOL")) written.has_new_metadata = true;
  written.write(address, bytes);
  return 0;
}

haddr_t allocate_at_end(DriverFile& file, hsize_t nbytes) {
  const haddr_t start = file.end_of_addresses;
  if (nbytes > file.maxaddr - start) return HADDR_UNDEF;
  file.end_of_addresses += nbytes;
  file.settings.written->note_end_of_addresses(file.end_of_addresses);
  return start;
}

// libhdf5 has such blocks too, but gives up what is left of one at each flush, and those are many.
haddr_t allocate_in_blocks(H5FD_t* handle, H5FD_mem_t kind, hid_t /*transfer*/, hsize_t nbytes) {
  DriverFile& file = *static_cast<DriverFile*>(handle);
  const hsize_t block_nbytes = file.settings.written->metadata_block_nbytes;
  const bool is_metadata = kind != H5FD_MEM_DRAW && kind != H5FD_MEM_GHEAP;
  const bool must_be_aligned = file.alignment > 1 && nbytes >= file.threshold;
  if (!is_metadata || must_be_aligned || nbytes > block_nbytes)
    return allocate_at_end(file, nbytes);
  if (nbytes > file.end_of_block - file.next_in_block) {
    const haddr_t block = allocate_at_end(file, block_nbytes);
    if (block == HADDR_UNDEF) return block;
    file.next_in_block = block;
    file.end_of_block = block + block_nbytes;
  }
  return std::exchange(file.next_in_block, file.next_in_block + nbytes);
}

H5FD_class_t describe_driver() {
  H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 505;  // From the range for drivers that are not registered.
#endif
  driver.name = "h5slab";
  driver.maxaddr = (haddr_t{1} << 63) - 1;
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(DriverSettings);
  driver.fapl_get = [](H5FD_t* file) {  // For the files that this one leads to.
    void* copy = H5allocate_memory(sizeof(DriverSettings), false);
    if (copy != nullptr) *static_cast<DriverSettings*>(copy) = file_of(file).settings;
    return copy;
  };
  driver.open = open_file;
  driver.close = [](H5FD_t* file) {
    --file_of(file).settings.written->driver_opens;
    delete &file_of(file);
    return herr_t{0};
  };
  driver.cmp = [](const H5FD_t* a, const H5FD_t* b) {
    const auto order = std::tie(file_of(a).settings.written, file_of(a).id) <=>
                       std::tie(file_of(b).settings.written, file_of(b).id);
    return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
  };
  driver.query = [](const H5FD_t*, unsigned long* features) {
    // There are no buffers, since we write raw data behind libhdf5's back.
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return herr_t{0};
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return file_of(file).end_of_addresses; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    static_cast<DriverFile*>(file)->end_of_addresses = end;
    file_of(file).settings.written->note_end_of_addresses(end);
    return herr_t{0};
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return file_of(file).source->size();
  };
  driver.read = read_bytes;
  driver.write = write_bytes;
  driver.truncate = [](H5FD_t* file, hid_t, hbool_t /*closing*/) {
    file_of(file).settings.written->resize(file_of(file).end_of_addresses);
    return herr_t{0};
  };
  const std::array<H5FD_mem_t, H5FD_MEM_NTYPES> as_the_default_driver H5FD_FLMAP_DICHOTOMY;
  std::ranges::copy(as_the_default_driver, driver.fl_map);
  return driver;
}

}  // namespace

Id access_for_writing(DeferredErrorFile& file, bool places_metadata) {
  const DriverSettings settings{&file};
  // Registered anew each time, since the program may have closed libhdf5 in between.
  H5FD_class_t description = describe_driver();
  if (places_metadata) description.alloc = allocate_in_blocks;
  const Id driver(H5FDregister(&description));
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_driver(access, driver, &settings));
  if (places_metadata) checked(H5Pset_meta_block_size(access, 0));
  return access;
}

}  // namespace slab
