#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "verify/run/settings.hpp"
#include "verify/subjects/code/load.hpp"

namespace halfcheck::cli {

/// What `sweep` or `equiv` was asked for.
class Plan {
 public:
  /// Refuses all that is wrong without loading anything. The arguments must outlive it.
  Plan(const std::string& operation, const OwnCode& code, const OperationOptions& given, const CommonOptions& options);

  /// Null for a tensor operation.
  const verify::Operation* scalar_operation() const { return scalar_; }
  /// The id that a result has if the code could not even be loaded.
  std::string provisional_id() const;

  /// Loads the code. What its compiler has to say against it goes to `messages`, and the checks are then errors.
  std::vector<verify::Check> checks(Loader& loader, std::ostream& messages) const;

 private:
  std::string subject_name() const;
  std::vector<verify::Check> tensor_checks(Loader& loader) const;
  verify::Check scalar_check(Loader& loader, std::ostream& messages) const;

  std::string operation_;
  const verify::Operation* scalar_;
  const OwnCode* code_;
  const OperationOptions* given_;
  const CommonOptions* options_;
};

}  // namespace halfcheck::cli
