#include "verify/catalogue/filters.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/system/names.hpp"
#include "verify/catalogue/catalogue.hpp"

namespace halfcheck::cli {
namespace {

using verify::Check;

[[noreturn]] void refuse_filter(const std::string& filter) {
  std::vector<std::string> valid;
  for (const Check& check : verify::catalogue()) {
    valid.push_back(check.id);
    valid.push_back(check.id.substr(0, check.id.find('/')) + "/*");
  }
  throw UsageError(fmt::format("no check matches the filter '{}'; nearest: {}", filter, nearest_names(filter, valid)));
}

}  // namespace

std::vector<Check> select_checks(const std::vector<std::string>& filters) {
  const std::vector<Check>& all = verify::catalogue();
  for (const std::string& filter : filters) {
    if (std::ranges::none_of(all, [&](const Check& check) { return verify::matches(filter, check.id); }))
      refuse_filter(filter);
  }
  std::vector<Check> selected;
  std::ranges::copy_if(all, std::back_inserter(selected), [&](const Check& check) {
    return filters.empty() ||
           std::ranges::any_of(filters, [&](const std::string& filter) { return verify::matches(filter, check.id); });
  });
  return selected;
}

}  // namespace halfcheck::cli
