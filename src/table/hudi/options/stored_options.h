#pragma once

#include <optional>
#include <string>

#include "lakedex/options.h"
#include "table/hudi/snapshot/snapshot.h"

namespace lakedex::hudi {

/// The options that a table remembers in .hoodie/lakedex.properties, since Hudi records none of them. Two writers that
/// disagree on the index double keys, so the first write that names one stores it for good. A writer that forgets the
/// retention destroys history, so the services' options are stored whenever a write gives them.
class StoredOptions {
 public:
  /// Changes nothing. Throws if `options` contradict what is stored, or what the table's files show.
  StoredOptions(const Snapshot& table, const Options& options);

  const std::string& index() const { return index_; }
  /// The given options, over the stored ones. `lakedex.index` among them is index().
  const Options& options() const { return options_; }

  /// Whether the given options name the index.
  bool is_named() const { return is_named_; }
  /// False if no index is stored yet, or this one replaces it, so that nothing says it suits the files.
  bool is_settled() const { return is_settled_; }

  /// False for another engine's table whose retention was neither given nor shown by its cleans.
  bool knows_retention() const { return knows_retention_; }

  /// Does nothing if there is nothing new to store.
  void Store(Storage& table);
  /// Puts back what Store() replaced.
  void Withdraw(Storage& table) const;

 private:
  std::string index_;
  Options options_;
  Options to_store_;
  std::optional<std::string> replaced_;
  bool is_named_ = false;
  bool is_settled_ = false;
  bool knows_retention_ = false;
};

/// The value of option::kKeyScope for another engine's table, until its index is named or its files show the scope.
inline constexpr const char* kUnknownKeyScope = "unknown";

/// The caller has the lock.
void StoreKeyScope(Storage& table, const std::string& scope);

}  // namespace lakedex::hudi
