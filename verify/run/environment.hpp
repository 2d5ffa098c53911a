#pragma once

#include <string_view>

#include "verify/run/device/device.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify {

std::string_view version();

Environment describe_environment(const Device& device, Isa isa);

}  // namespace halfcheck::verify
