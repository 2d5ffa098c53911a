#pragma once

#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// Throws ReportError if a verdict is denied by its own counts. A damaged report must not turn into a pass.
void require_consistent(const Report& report);

}  // namespace halfcheck::verify
