#include "properties/checks/law_checks.hpp"

namespace halfcheck::properties {

void add_law_checks(std::vector<verify::Check>& /*checks*/) {
  throw verify::UsageError("the laws need RapidCheck, which was not found when this halfcheck was built");
}

}  // namespace halfcheck::properties
