#include "verify/scalar/check/canary.hpp"

#if HALFCHECK_WITH_CUDA
#include "verify/scalar/fused/device_subject.cuh"
#endif

namespace halfcheck::verify {

std::vector<Subject> device_canary_subjects([[maybe_unused]] Canary canary) {
#if HALFCHECK_WITH_CUDA
  const auto rules = [] __device__() { return Rules{}; };
  return {device_subject<Canary::Op, std::uint16_t, false>(canary, Rules{}, rules),
          device_subject<Canary::Op, std::uint16_t, true>(canary, Rules{}, rules)};
#else
  throw CudaError("halfcheck was built without the CUDA Toolkit");
#endif
}

}  // namespace halfcheck::verify
