#include "verify/scalar/sweep/narrowing_proof.hpp"

#if HALFCHECK_WITH_CUDA
#include "verify/scalar/fused/device_subject.cuh"
#include "verify/scalar/sweep/sweep.hpp"
#endif

namespace halfcheck::verify {

#if HALFCHECK_WITH_CUDA
/// The lanes' common result. If they differ, a NaN that is not the canonical one, which is right for no input.
template <class F>
struct BothLanes {
  __device__ std::uint16_t operator()(float value, NoOperand /*b*/, NoOperand /*c*/) const {
    const std::uint32_t pair = fused::narrow_pair<F>(value, value);
    return static_cast<std::uint16_t>(pair >> 16 == (pair & 0xffffU) ? pair : 0xffffU);
  }
};

template <class F>
bool proves_narrowing_to(const RunContext& context) {
  using Op = reference::Convert<F32, F>;
  constexpr Rules rules{.canonical_nan = true};
  // The fused sweep carries its reference within it, and needs only the operation's signature.
  const Operation operation{.name = Op::name(), .signature = reference::ShapeOf<Op>::signature};
  const Domain domain = Domain::all(operation.signature);
  const Subject subject = device_subject<Op, std::uint16_t>(BothLanes<F>{}, rules,
                                                            [] __device__() { return Rules{.canonical_nan = true}; });
  const Tally tally = sweep_fused({operation, rules, domain, subject}, {0, domain.size()}, context);
  return tally.is_clean() && tally.cases == domain.size();
}

bool proves_narrowing(Type type, const RunContext& context) {
  // These are the two that PTX narrows to in pairs.
  return type == F16::type ? proves_narrowing_to<F16>(context)
                           : type == BF16::type && proves_narrowing_to<BF16>(context);
}
#else
bool proves_narrowing(Type /*type*/, const RunContext& /*context*/) { return false; }
#endif

}  // namespace halfcheck::verify
