#pragma once

#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

// Returns whether the transfer list changes values, involves other ranks, or makes libhdf5 refuse
// elements of this size.
bool affects_result(const Api& api, Hid transfer_list, std::size_t element_nbytes);

}  // namespace slab::hdf5
