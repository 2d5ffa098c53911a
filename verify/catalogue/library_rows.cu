// The helpers of lib/. They hold with or without the CUDA Toolkit, so their host rows always run.
#include <halfcheck/half.hpp>

#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/comparison.hpp"
#include "verify/scalar/reference/conversion.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define HALFCHECK_LIBRARY_ROW(Op, subject, ...)                                                      \
  add_row(rows, Op::name, subject, library,                                                          \
          HALFCHECK_ON_DEVICE(Op, library).routine<HalfBits>(HALFCHECK_DEVICE_LAMBDA(__VA_ARGS__))); \
  add_row(rows, Op::name, subject, library,                                                          \
          OnHost<Op::Function>().routine<HalfBits>([] HALFCHECK_EXPRESSION(__VA_ARGS__)))
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

template <Relation Predicate>
using Is = reference::Compare<F16, Predicate>;

inline constexpr Contract library{.source = "halfcheck/half.hpp", .fixed_mode = true};

void add_library_rows(Rows& rows) {
  using ToFloat = reference::Convert<F16, F32>;
  using FromFloat = reference::Convert<F32, F16>;

  HALFCHECK_LIBRARY_ROW(ToFloat, "halfcheck", widen(a));
  add_row<ToFloat>(rows, "widen_weights", library, {.target = Target::cpu, .run = [](const Batch& batch) {
                                                      widen_weights(static_cast<const std::uint16_t*>(batch.a),
                                                                    batch.count, static_cast<float*>(batch.results));
                                                    }});
  HALFCHECK_LIBRARY_ROW(FromFloat, "halfcheck", narrow(a));

  // These meet the same reference as the native operators on every pair, so the two are equal, digests included.
  HALFCHECK_LIBRARY_ROW(Is<Relation::eq>, "accumulation", widen(a) == widen(b));
  HALFCHECK_LIBRARY_ROW(Is<Relation::neu>, "accumulation", widen(a) != widen(b));
  HALFCHECK_LIBRARY_ROW(Is<Relation::lt>, "accumulation", widen(a) < widen(b));
  HALFCHECK_LIBRARY_ROW(Is<Relation::le>, "accumulation", widen(a) <= widen(b));
  HALFCHECK_LIBRARY_ROW(Is<Relation::gt>, "accumulation", widen(a) > widen(b));
  HALFCHECK_LIBRARY_ROW(Is<Relation::ge>, "accumulation", widen(a) >= widen(b));
}

}  // namespace halfcheck::verify
