#pragma once

#include <initializer_list>
#include <string>

#include "lakedex/options.h"

/// The settings that AWS's tools share: environment variables, and the profiles in their files.
namespace lakedex::s3 {

/// The value of the first variable that is set; empty if none is.
std::string Environment(std::initializer_list<const char*> names);

/// The settings of the profile that AWS_PROFILE names, or of the default one. Those that the profile gives for S3
/// alone, under `s3` or in its `services` section, replace the general ones. Empty if there is no such profile.
Options ReadProfile();

}  // namespace lakedex::s3
