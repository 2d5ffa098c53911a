#pragma once

#include <string_view>

#include "verify/report/report.hpp"
#include "verify/run/device/device.hpp"
#include "verify/system/isa.hpp"

namespace halfcheck::verify {

std::string_view version();

Environment describe_environment(const Device& device, Isa isa);

}  // namespace halfcheck::verify
