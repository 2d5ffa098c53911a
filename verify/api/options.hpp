#pragma once

#include <span>
#include <string>
#include <vector>

#include "verify/operations/operation.hpp"
#include "verify/scalar/operation/operation.hpp"

// The operations by name, and the options that depend on them. Everything here throws UsageError.
namespace halfcheck::verify {

/// A scalar operation or a tensor operation. The other is null.
struct AnyOperation {
  const Operation* scalar = nullptr;
  const TensorOperation* tensor = nullptr;

  static AnyOperation named(const std::string& name);
  std::vector<Option> options() const;
  /// Refuses the options of other operations. `name` is what the user called this one.
  void require_own(const Settings& settings, std::string_view name) const;
};

std::vector<std::string> operation_names();

struct OptionGroup {
  std::string_view name;  ///< What takes them: "scalars", "tensors", or one tensor operation.
  std::span<const Option> options;
};

std::vector<OptionGroup> option_groups();

/// Refuses all but the options of a tensor core's instruction.
void require_mma_options(const Settings& settings, std::string_view name);

Rounding rounding_of(const Settings& settings);
Contract scalar_contract(const Operation& operation, const Settings& settings);

}  // namespace halfcheck::verify
