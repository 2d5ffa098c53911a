#include "verify/catalogue/small_formats/rows.cuh"

#include "verify/run/device/device.hpp"

namespace halfcheck::verify {
namespace {

/// What the code that the GPU runs was built with.
struct Instructions {
  bool of_fp8 = false;  ///< Those of e4m3 and e5m2.
  bool of_others = false;
};

#if HALFCHECK_WITH_CUDA
__global__ void find_instructions([[maybe_unused]] Instructions* found) {
#if __CUDA_ARCH__ >= 890
  found->of_fp8 = true;
#endif
#if __CUDA_FP8_INTERNAL_CAN_RELY_ON_PTX_FOR_SHORTTYPESCVT__
  found->of_others = true;
#endif
}
#endif

Instructions built_with() {
  Instructions found;
  const DeviceBuffer memory(sizeof found);
  enqueue_upload(memory.data(), &found, sizeof found);
#if HALFCHECK_WITH_CUDA
  find_instructions<<<1, 1, 0, cudaStreamPerThread>>>(reinterpret_cast<Instructions*>(memory.data()));
#endif
  copy_to_host(&found, memory.data(), sizeof found);
  return found;
}

const char* emulated() { return "the header emulates it on this GPU"; }

template <bool Instructions::* Needed>
const char* instruction_if() {
  static const Instructions built = built_with();
  return built.*Needed ? "it uses a conversion instruction on this GPU" : emulated();
}

/// As the headers choose.
auto* note_of(const Signature& signature, const Rules& rules) {
  const bool narrows = signature.result.is_small_float();
  const Type small = narrows ? signature.result : signature.operands[0];
  if (small == E8M0::type) return &instruction_if<&Instructions::of_others>;
  const bool has_none = signature.operands[0] == F64::type ||
                        (small.bits == 8 ? !rules.saturates : rules.rounding != Rounding::nearest_even);
  if (narrows && has_none) return &emulated;
  return small.bits == 8 ? &instruction_if<&Instructions::of_fp8> : &instruction_if<&Instructions::of_others>;
}

}  // namespace

void add_lane(Rows& rows, OperationName operation, std::string name, const Contract& contract, const Routine& routine,
              unsigned lane, unsigned lanes) {
  const auto add_variant = [&](std::string_view word) {
    name += name.find('/') == std::string::npos ? '/' : '-';
    name += word;
  };
  if (name.starts_with("__nv_cvt")) {
    if (contract.rules.rounding != Rounding::nearest_even) add_variant(name_of(contract.rules.rounding));
    if (contract.rules.saturates) add_variant("saturate");
  }
  if (lane != 0) add_variant(lanes == 2 ? "high" : "lane" + std::to_string(lane));
  ScalarCheck& row = add_row(rows, operation, name, contract, routine);
  if (routine.target == Target::cuda) row.note = note_of(row.operation->signature, contract.rules);
}

}  // namespace halfcheck::verify
