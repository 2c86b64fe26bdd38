// libzfp is loaded on first use, and not linked. Distributions build it with OpenMP, whose runtime
// pins the thread that loads it to one core if OMP_PROC_BIND is set, as it is in many cluster jobs.
// Every program that links h5slab would then read on that one core.
#pragma once

#ifdef H5SLAB_WITH_ZFP

#include <zfp.h>

namespace slab {

// Holds the library's functions that we call, under their own names.
struct Libzfp {
  decltype(&::stream_open) stream_open;
  decltype(&::stream_close) stream_close;
  decltype(&::stream_flush) stream_flush;
  decltype(&::zfp_stream_open) zfp_stream_open;
  decltype(&::zfp_stream_close) zfp_stream_close;
  decltype(&::zfp_stream_set_bit_stream) zfp_stream_set_bit_stream;
  decltype(&::zfp_stream_set_rate) zfp_stream_set_rate;
  decltype(&::zfp_stream_set_precision) zfp_stream_set_precision;
  decltype(&::zfp_stream_set_accuracy) zfp_stream_set_accuracy;
  decltype(&::zfp_stream_set_params) zfp_stream_set_params;
  decltype(&::zfp_stream_set_reversible) zfp_stream_set_reversible;
  decltype(&::zfp_read_header) zfp_read_header;
  decltype(&::zfp_write_header) zfp_write_header;
  decltype(&::zfp_compress) zfp_compress;
  decltype(&::zfp_decompress) zfp_decompress;
  decltype(&::zfp_field_blocks) zfp_field_blocks;
  decltype(&::zfp_field_dimensionality) zfp_field_dimensionality;
  decltype(&::zfp_field_size) zfp_field_size;
  decltype(&::zfp_type_size) zfp_type_size;
};

// Returns null if this machine lacks the library.
const Libzfp* libzfp();

}  // namespace slab

#endif
