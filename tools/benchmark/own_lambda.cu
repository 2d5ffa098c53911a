// A user's device lambda, through the installed API.
#include <halfcheck/sweep.hpp>

#include "tools/benchmark/measure.hpp"
#include "verify/report/json/json.hpp"

#if HALFCHECK_WITH_CUDA
#include <cuda_fp16.h>

namespace halfcheck::bench {

double lambda_seconds() {
  gpu_context();
  const Report report =
      sweep("f16_add", on_device<__half(__half, __half)>([] __device__(__half a, __half b) { return a + b; }));
  if (!report.passed() || !report.exhaustive()) throw std::logic_error(report.summary());
  return verify::from_json(report.json()).results.front().seconds;
}

[[maybe_unused]] const bool has_lambda = at_start([] {
  add_figure("gpu/expression/lambda", 11, lambda_seconds);
  add_ratio("gpu/expression/lambda", "gpu/expression/check");
});

}  // namespace halfcheck::bench
#endif
