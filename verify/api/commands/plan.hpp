#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "verify/api/commands/commands.hpp"
#include "verify/api/options.hpp"
#include "verify/subjects/code/load.hpp"

namespace halfcheck::verify {

/// What `sweep` or `equiv` was asked for.
class Plan {
 public:
  /// Refuses all that is wrong without loading anything. The request must outlive it.
  Plan(const SweepRequest& request, const DeviceChoice& device);

  /// Null for a tensor operation.
  const Operation* scalar_operation() const { return operation_.scalar; }
  /// The id that a result has if the code could not even be loaded.
  std::string provisional_id() const;

  /// Loads the code. If it does not compile, the checks are errors.
  std::vector<Check> checks(Loader& loader) const;

 private:
  std::string subject_name() const;
  Check scalar_check(Loader& loader) const;

  const SweepRequest* request_;
  AnyOperation operation_;
  DeviceChoice device_;
};

}  // namespace halfcheck::verify
