#include "verify/catalogue/filters.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <map>
#include "verify/catalogue/catalogue.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

[[noreturn]] void refuse_filter(const std::string& filter) {
  std::vector<std::string> valid;
  for (const Check& check : catalogue()) {
    valid.push_back(check.id);
    valid.push_back(check.operation + "/*");
  }
  throw UsageError(fmt::format("no check matches the filter '{}'; nearest: {}", filter, nearest_names(filter, valid)));
}

}  // namespace

std::vector<Check> select_checks(const std::vector<std::string>& filters) {
  const std::vector<Check>& all = catalogue();
  if (filters.empty()) return all;
  const std::vector<ScalarCheck>& rows = scalar_catalogue();
  const auto takes_triples = [&](std::size_t i) { return i < rows.size() && rows[i].operation->signature.arity == 3; };
  std::map<std::size_t, bool> is_named_fma;  // by position
  for (const std::string& filter : filters) {
    std::vector<std::size_t> matched;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (matches(filter, all[i].id)) matched.push_back(i);
    }
    if (matched.empty()) refuse_filter(filter);
    // A filter names an FMA if it matches nothing else, so that one such as '*/cuda/*' does not ask for hours of work.
    const bool names_fmas = std::ranges::all_of(matched, takes_triples);
    for (const std::size_t i : matched) is_named_fma[i] |= names_fmas;
  }
  std::vector<Check> selected;
  for (const auto& [i, is_named] : is_named_fma) {
    selected.push_back(all[i]);
    if (!is_named) continue;
    ScalarCheck row = rows[i];
    row.all_triples_at_deep = true;
    selected.back() = make_check(std::move(row));
  }
  return selected;
}

}  // namespace halfcheck::verify
