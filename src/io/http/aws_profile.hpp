// Reads a profile from the two files that Amazon's tools keep, ~/.aws/config and
// ~/.aws/credentials.
#pragma once

#include <map>
#include <string>

namespace slab {

// Returns the profile's settings by their names in lower case, which are none if neither file has
// it. AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE name other files.
std::map<std::string, std::string> read_aws_profile(const std::string& name);

}  // namespace slab
