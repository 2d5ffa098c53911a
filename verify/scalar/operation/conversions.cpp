#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/conversion.hpp"

namespace halfcheck::verify {
namespace {

using reference::Convert;

/// Adds the way through float, which differs only where a float cannot hold the integer and `To` does not overflow.
template <class From, class To>
struct FromInteger : Convert<From, To> {
  static constexpr reference::Expected<To> expect(const reference::PreparedRules& rules, reference::Register<From> a) {
    if constexpr (From::bits >= 32 && std::is_same_v<To, BF16>) {
      if (rules.via_float) return Convert<F32, To>::expect(rules, Convert<From, F32>::expect(rules, a).bits);
    }
    return Convert<From, To>::expect(rules, a);
  }
};

template <class F, class... Integers>
void add_integer_conversions(std::vector<Operation>& list) {
  (list.push_back(define<Convert<F, Integers>>("to integer", oracle::conversion())), ...);
  list.push_back(define<Convert<F, Bool>>("to integer", oracle::conversion()));
  (list.push_back(define<FromInteger<Integers, F>>("from integer", oracle::conversion())), ...);
}

template <class F>
void add_conversions_of(std::vector<Operation>& list) {
  list.push_back(define<Convert<F, F32>>("widening", oracle::conversion()));
  list.push_back(define<Convert<F, F64>>("widening", oracle::conversion()));
  list.push_back(define<Convert<F32, F>>("narrowing", oracle::conversion()));
  list.push_back(define<Convert<F64, F>>("narrowing", oracle::conversion()));
  add_integer_conversions<F, I8, U8, I16, U16, I32, U32, I64, U64>(list);
}

}  // namespace

void add_conversions(std::vector<Operation>& list) {
  add_conversions_of<F16>(list);
  add_conversions_of<BF16>(list);
}

}  // namespace halfcheck::verify
