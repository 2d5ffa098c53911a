#pragma once

#include <string>

#include "verify/operations/roi_pool/judge/forward_judge.hpp"

namespace halfcheck::verify::roi_pool {

/// Names the one or two departures from the contract under which every element would be right. "" if none does.
std::string diagnose(const ForwardJudge& judge, const Outputs& outputs);

}  // namespace halfcheck::verify::roi_pool
