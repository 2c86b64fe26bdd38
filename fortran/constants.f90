!> The constants that a program passes or gets. h5slab.h says what each one means.
module h5slab_constants
  implicit none

  !> For an axis of a maximum shape. It has the bits of the C constant once it is widened.
  integer, parameter :: H5SLAB_UNLIMITED = -1

  enum, bind(c)
    enumerator :: H5SLAB_OK = 0
    enumerator :: H5SLAB_ERROR_BAD_ARGUMENT = 1
    enumerator :: H5SLAB_ERROR_NO_FILE = 2
    enumerator :: H5SLAB_ERROR_NOT_HDF5 = 3
    enumerator :: H5SLAB_ERROR_TRUNCATED = 4
    enumerator :: H5SLAB_ERROR_CORRUPT = 5
    enumerator :: H5SLAB_ERROR_NOT_FOUND = 6
    enumerator :: H5SLAB_ERROR_OUT_OF_RANGE = 7
    enumerator :: H5SLAB_ERROR_SHORT_BUFFER = 8
    enumerator :: H5SLAB_ERROR_UNSUPPORTED = 9
    enumerator :: H5SLAB_ERROR_IO = 10
    enumerator :: H5SLAB_ERROR_LOCKED = 11
    enumerator :: H5SLAB_ERROR_FORBIDDEN = 12
    enumerator :: H5SLAB_ERROR_STALE = 13
    enumerator :: H5SLAB_ERROR_LIMIT = 14
    enumerator :: H5SLAB_ERROR_NO_MEMORY = 15
    enumerator :: H5SLAB_ERROR_NO_DEVICE = 16
    enumerator :: H5SLAB_ERROR_DEVICE_FAULT = 17
    enumerator :: H5SLAB_ERROR_CANCELLED = 18
    enumerator :: H5SLAB_ERROR_INTERNAL = 19
    enumerator :: H5SLAB_ERROR_EXISTS = 20
    enumerator :: H5SLAB_ERROR_DENIED = 21
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_MODE_READ = 0
    enumerator :: H5SLAB_MODE_UPDATE = 1
    enumerator :: H5SLAB_MODE_CREATE = 2
    enumerator :: H5SLAB_MODE_REPLACE = 3
    enumerator :: H5SLAB_MODE_UPDATE_OR_CREATE = 4
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_DURABILITY_DISK = 0
    enumerator :: H5SLAB_DURABILITY_PROCESS = 1
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_FORMAT_DEFAULT = 0
    enumerator :: H5SLAB_FORMAT_EARLIEST = 1
    enumerator :: H5SLAB_FORMAT_V1_8 = 2
    enumerator :: H5SLAB_FORMAT_V1_10 = 3
    enumerator :: H5SLAB_FORMAT_LATEST = 4
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_OTHER_FILES_DEFAULT = 0
    enumerator :: H5SLAB_OTHER_FILES_NONE = 1
    enumerator :: H5SLAB_OTHER_FILES_ANY = 2
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_MISSING_SOURCES_ERROR = 0
    enumerator :: H5SLAB_MISSING_SOURCES_FILL = 1
  end enum

  enum, bind(c)
    enumerator :: H5SLAB_FILTER_DEFLATE = 1
    enumerator :: H5SLAB_FILTER_SHUFFLE = 2
    enumerator :: H5SLAB_FILTER_FLETCHER32 = 3
    enumerator :: H5SLAB_FILTER_SZIP = 4
    enumerator :: H5SLAB_FILTER_BZIP2 = 307
    enumerator :: H5SLAB_FILTER_LZF = 32000
    enumerator :: H5SLAB_FILTER_BLOSC = 32001
    enumerator :: H5SLAB_FILTER_LZ4 = 32004
    enumerator :: H5SLAB_FILTER_BITSHUFFLE = 32008
    enumerator :: H5SLAB_FILTER_ZFP = 32013
    enumerator :: H5SLAB_FILTER_ZSTD = 32015
    enumerator :: H5SLAB_FILTER_BLOSC2 = 32026
  end enum
end module
