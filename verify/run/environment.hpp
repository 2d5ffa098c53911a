#pragma once

#include <string_view>

#include "verify/report/report.hpp"
#include "verify/run/device/device.hpp"
#include "verify/system/isa.hpp"

namespace halfcheck::verify {

std::string_view version();

Environment describe_environment(const Device& device, Isa isa);

/// Adds when the run, which has just ended, began; and the commit that was checked out when the process first asked.
void add_time_and_commit(Report& report);

}  // namespace halfcheck::verify
