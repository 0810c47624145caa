#pragma once

/// Field numbers of the messages in HBase's client protocol, a namespace for each message.
namespace lakedex::hbase::wire {

// clang-format off
namespace connection_header { inline constexpr int kUser = 1, kService = 2; }
namespace user { inline constexpr int kName = 1; }
namespace request_header { inline constexpr int kCallId = 1, kMethod = 3, kHasRequest = 4, kTimeoutMillis = 7; }
namespace response_header { inline constexpr int kCallId = 1, kFailure = 2; }
/// Also the failure of a region or of one action, which has the first two fields only.
namespace failure { inline constexpr int kClass = 1, kTrace = 2, kDoNotRetry = 5; }

namespace region_specifier { inline constexpr int kType = 1, kValue = 2, kByName = 1; }
namespace region_info { inline constexpr int kStart = 3, kEnd = 4, kOffline = 5, kSplit = 6; }
namespace result { inline constexpr int kCell = 1; }
namespace cell { inline constexpr int kRow = 1, kFamily = 2, kQualifier = 3, kValue = 6; }
namespace column { inline constexpr int kFamily = 1; }

namespace scan { inline constexpr int kColumn = 1, kStart = 3, kStop = 4; }
namespace scan_request { inline constexpr int kRegion = 1, kScan = 2, kScannerId = 3, kRows = 4, kClose = 5, kSequence = 6; }
namespace scan_response { inline constexpr int kScannerId = 2, kResult = 5, kMoreInRegion = 8; }

namespace get { inline constexpr int kRow = 1, kColumn = 2; }
namespace mutation { inline constexpr int kRow = 1, kType = 2, kFamilyValues = 3, kPut = 2, kDelete = 3; }
namespace family_values { inline constexpr int kFamily = 1, kValue = 2; }
namespace qualifier_value { inline constexpr int kQualifier = 1, kValue = 2; }
namespace action { inline constexpr int kIndex = 1, kMutation = 2, kGet = 3; }
namespace region_action { inline constexpr int kRegion = 1, kAction = 3; }
namespace multi_request { inline constexpr int kRegionAction = 1; }
namespace multi_response { inline constexpr int kRegionOutcome = 1; }
namespace region_outcome { inline constexpr int kOutcome = 1, kFailure = 2; }
namespace outcome { inline constexpr int kIndex = 1, kResult = 2, kFailure = 3; }

namespace table_name { inline constexpr int kNamespace = 1, kName = 2; }
namespace table_schema { inline constexpr int kName = 1, kFamily = 3; }
namespace procedure_result { inline constexpr int kState = 1, kFailure = 5, kRunning = 1; }
// clang-format on

}  // namespace lakedex::hbase::wire
