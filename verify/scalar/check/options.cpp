#include "verify/scalar/check/options.hpp"

#include <cmath>

#include <fmt/format.h>

#include "verify/system/names.hpp"
#include "verify/api/translation.hpp"
#include "verify/numbers/text.hpp"

namespace halfcheck::cli {

using verify::instance_norm::Accuracy;
using verify::instance_norm::NormContract;

verify::Contract scalar_contract(const verify::Operation& operation, const OperationOptions& given) {
  Contract contract{.max_ulp = given.has("--max-ulp") ? given.number("--max-ulp") : 0,
                    .flush_subnormals = given.choice("--subnormals", {"keep", "flush"}) == 1,
                    .keep_first = given.choice("--min-max", {"ieee", "first"}) == 1,
                    .saturate = given.choice("--out-of-range", {"open", "saturate"}) == 1,
                    .fixed_host_mode = given.choice("--host-mode", {"note", "fixed"}) == 1};
  if (given.has("--rounding")) {
    contract.rounding = static_cast<Rounding>(choose("rounding", given.text("--rounding"), verify::all_roundings));
  }
  try {
    return verify::api::contract_for(operation, contract);
  } catch (const std::invalid_argument& error) {
    throw UsageError(
        fmt::format("{}; see --max-ulp{}", error.what(), given.has("--rounding") ? " and --rounding" : ""));
  }
}

RoiPoolContract roi_pool_contract(verify::Type type, const OperationOptions& given) {
  RoiPoolContract contract;
  if (given.has("--preset")) {
    given.choice("--preset", {"torchvision"});
    if (type == verify::F64::type) throw UsageError("--preset torchvision is for float16 and float32");
    contract = type == verify::F16::type ? torchvision_roi_pool<HalfBits> : torchvision_roi_pool<float>;
  }
  // The words are in the order of the enumerators.
  const auto amend = [&]<class Rule>(Rule& rule, std::string_view option, const std::vector<std::string>& words) {
    if (given.has(option)) rule = static_cast<Rule>(given.choice(option, words));
  };
  amend(contract.geometry, "--geometry", {"exact", "float32", "half"});
  amend(contract.nan, "--nan", {"ignore", "propagate"});
  amend(contract.no_winner, "--no-winner", {"minus-inf", "lowest"});
  return contract;
}

NormContract instance_norm_contract(const OperationOptions& given) {
  NormContract contract{.accuracy = static_cast<Accuracy>(given.choice("--accuracy", {"float32", "tight"}))};
  if (!given.has("--sum-depth")) return contract;
  const double depth = given.number("--sum-depth");
  if (depth < 1 || depth > 0x1p53 || depth != std::floor(depth)) {
    throw UsageError(fmt::format("--sum-depth takes a whole number from 1 up, not '{}'", given.text("--sum-depth")));
  }
  contract.sum_depth = static_cast<std::uint64_t>(depth);
  return contract;
}

Layout chosen_layout(const OperationOptions& given) {
  return static_cast<Layout>(given.choice("--layout", {"channels-first", "channels-last"}));
}

}  // namespace halfcheck::cli
