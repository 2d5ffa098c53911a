#include "verify/operation/define.hpp"
#include "verify/reference/conversion.hpp"

namespace halfcheck::verify {
namespace {

using reference::Convert;

template <class F, class... Integers>
void add_integer_conversions(std::vector<Operation>& list) {
  (list.push_back(define<Convert<F, Integers>>("to integer", oracle::conversion())), ...);
  list.push_back(define<Convert<F, Bool>>("to integer", oracle::conversion()));
  (list.push_back(define<Convert<Integers, F>>("from integer", oracle::conversion())), ...);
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

void add_conversions(std::vector<Operation>& list) { add_conversions_of<F16>(list); }

}  // namespace halfcheck::verify
