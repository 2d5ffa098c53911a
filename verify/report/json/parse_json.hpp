#pragma once

#include <functional>
#include <string_view>

#include <nlohmann/json.hpp>

namespace halfcheck::verify {

/// Parses a report in linear time, and within the limits of json.hpp. Each item of "results" goes to `take_result` as
/// soon as it ends, and is not kept. Throws ReportError.
nlohmann::ordered_json parse_report(std::string_view text,
                                    const std::function<void(const nlohmann::ordered_json&)>& take_result);

}  // namespace halfcheck::verify
