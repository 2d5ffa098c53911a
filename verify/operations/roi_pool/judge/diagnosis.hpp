#pragma once

#include <string>
#include <vector>

#include "verify/operations/roi_pool/judge/forward_judge.hpp"

namespace halfcheck::verify::roi_pool {

/// One or two departures from the contract, under which every element of a case would be right.
struct Explanation {
  Model model;
  std::string text;
};

/// Up to `most`, the likeliest first.
std::vector<Explanation> explanations(const ForwardJudge& judge, const Outputs& outputs, std::size_t most);

/// The likeliest, or "".
std::string diagnose(const ForwardJudge& judge, const Outputs& outputs);

}  // namespace halfcheck::verify::roi_pool
