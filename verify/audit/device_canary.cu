#include "verify/audit/canary.hpp"

#if HALFCHECK_WITH_CUDA
#include "verify/adapter/device_subject.cuh"
#endif

namespace halfcheck::verify {

Subject device_canary_subject([[maybe_unused]] Canary canary) {
#if HALFCHECK_WITH_CUDA
  return device_subject<Canary::Op, std::uint16_t>(canary, Rules{}, [] __device__() { return Rules{}; });
#else
  throw CudaError("halfcheck was built without the CUDA Toolkit");
#endif
}

}  // namespace halfcheck::verify
