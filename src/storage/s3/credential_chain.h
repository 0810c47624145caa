#pragma once

#include "storage/s3/settings.h"

namespace lakedex::s3 {

/// What the AWS SDK inside Arrow finds now: a profile, a process, a web identity, single sign-on, or the role of the
/// container or machine. The SDK renews those that expire. Throws if it finds none.
Credentials CredentialsFromChain();

}  // namespace lakedex::s3
