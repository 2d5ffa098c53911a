#include "verify/catalogue/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>

#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/catalogue/rows.hpp"
#include "verify/catalogue/tensor_cores.hpp"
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

const std::vector<ScalarCheck>& scalar_catalogue() {
  static const Rows all = [] {
    Rows rows;
    add_cuda_conversions(rows);
    add_cuda_integer_conversions(rows);
    add_cuda_fp8(rows);
    add_cuda_fp6_and_fp4(rows);
    add_cuda_comparisons(rows);
    add_cuda_packed_comparisons(rows);
    add_cuda_arithmetic(rows);
    add_cuda_fused_arithmetic(rows);
    add_cuda_atomics(rows);
    add_cuda_functions(rows);
    add_library_rows(rows);
    add_f16c_rows(rows);
    add_float16_rows(rows);
    add_eigen_rows(rows);
    // The others visit all triples only if a filter names them.
    for (ScalarCheck& row : rows) row.all_triples_at_deep = row.id() == "f16_fma/cuda/__hfma";
    std::ranges::stable_sort(rows, {},
                             [](const ScalarCheck& row) { return std::pair(row.operation, row.subject.target); });
    return rows;
  }();
  return all;
}

const std::vector<Check>& catalogue() {
  static const std::vector<Check> all = [] {
    std::vector<Check> checks;
    for (const ScalarCheck& scalar : scalar_catalogue()) checks.push_back(make_check(scalar));
    roi_pool::add_checks(checks);
    instance_norm::add_checks(checks);
    // Later checks come last, so that each shard keeps the earlier ones that it had.
    roi_pool::add_later_checks(checks);
    instance_norm::add_later_checks(checks);
    mma::add_checks(checks);
    return checks;
  }();
  return all;
}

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
