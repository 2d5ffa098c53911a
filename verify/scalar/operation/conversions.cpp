#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/conversion.hpp"

namespace halfcheck::verify {
namespace {

using reference::Convert;
using reference::Fields;

/// Adds the way through float, which differs only where a float cannot hold the integer and `To` does not overflow.
template <class From, class To>
struct FromInteger : Convert<From, To> {
  static constexpr reference::Expected<To> expect(const reference::PreparedRules& rules, reference::Register<From> a) {
    if constexpr (From::bits >= 32 && To::bits == 16 && Fields<To>::bias >= 24) {
      if (rules.via_float) return Convert<F32, To>::expect(rules, Convert<From, F32>::expect(rules, a).bits);
    }
    return Convert<From, To>::expect(rules, a);
  }
};

template <class F, class... Integers>
void add_integer_conversions(std::vector<Operation>& list) {
  (list.push_back(define<Convert<F, Integers>>(OperationKind::to_integer, oracle::conversion())), ...);
  list.push_back(define<Convert<F, Bool>>(OperationKind::to_integer, oracle::conversion()));
  (list.push_back(define<FromInteger<Integers, F>>(OperationKind::from_integer, oracle::conversion())), ...);
}

template <class F>
void add_conversions_of(std::vector<Operation>& list) {
  list.push_back(define<Convert<F, F32>>(OperationKind::widening, oracle::conversion()));
  list.push_back(define<Convert<F, F64>>(OperationKind::widening, oracle::conversion()));
  list.push_back(define<Convert<F32, F>>(OperationKind::narrowing, oracle::conversion()));
  list.push_back(define<Convert<F64, F>>(OperationKind::narrowing, oracle::conversion()));
  if constexpr (F::type.is_small_float()) {
    for_each_format<16>([&]<class Half>(Half) {
      list.push_back(define<Convert<F, Half>>(OperationKind::widening, oracle::conversion()));
      list.push_back(define<Convert<Half, F>>(OperationKind::narrowing, oracle::conversion()));
    });
  }
  add_integer_conversions<F, I8, U8, I16, U16, I32, U32, I64, U64>(list);
}

}  // namespace

void add_conversions(std::vector<Operation>& list) {
  const auto add = [&]<class F>(F) { add_conversions_of<F>(list); };
  for_each_format<16>(add);
  for_each_format<8>(add);
}

}  // namespace halfcheck::verify
