// CUDA's arithmetic.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/reference/arithmetic.hpp"

namespace halfcheck::verify {

void add_cuda_arithmetic(Rows& rows) { HALFCHECK_ROW(reference::Add<F16>, "__hadd_rn", cuda_fp16, __hadd_rn(a, b)); }

}  // namespace halfcheck::verify
