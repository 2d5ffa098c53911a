#pragma once

#include <vector>

#include "verify/report/gates/merge.hpp"

namespace halfcheck::verify {

/// Reports that have a check in common are of one run, as shards are.
std::vector<std::vector<NamedReport>> by_run(std::vector<NamedReport> reports);

/// One report of all the checks of whole runs, which have none in common. Throws ReportError.
Report join(std::vector<NamedReport> runs);

}  // namespace halfcheck::verify
