#include "verify/catalogue/catalogue.hpp"

#include <algorithm>
#include <string>

#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/catalogue/rows.hpp"

namespace halfcheck::verify {

const std::vector<ScalarCheck>& scalar_catalogue() {
  static const Rows all = [] {
    Rows rows;
    add_cuda_conversions(rows);
    add_cuda_integer_conversions(rows);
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
    return checks;
  }();
  return all;
}

}  // namespace halfcheck::verify
