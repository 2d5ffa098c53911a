// A plain C function as a subject. It is called through its very type, since floats and narrow integers have
// conventions of their own.
#include "verify/run/watch.hpp"
#include "verify/subjects/abi.hpp"

namespace halfcheck::verify::abi {
namespace {

template <class Use>
Subject with_c_type(Type type, Use use) {
  if (type == F32::type) return use(float{});
  if (type == F64::type) return use(double{});
  return with_word(type, [&]<class Word>(Word word) {
    return type.is_signed_integer() ? use(std::make_signed_t<Word>{}) : use(word);
  });
}

template <class R, class... Operands>
Subject calling(void* address) {
  Subject subject;
  subject.run = [function = reinterpret_cast<R (*)(Operands...)>(address)](const Batch& batch) {
    using Calls = halfcheck::detail::Calls<R(Operands...)>;
    const halfcheck_batch call{batch.count, batch.a, batch.b, batch.c, batch.results, nullptr};
    Pulse pulse;
    for (std::size_t i = 0; i < batch.count; ++i, pulse()) Calls::one(function, call, i, typename Calls::Each{});
  };
  return subject;
}

}  // namespace

Subject subject_of_symbol(const Signature& signature, void* address) {
  using Half = std::uint16_t;
  if (signature.arity == 3) return calling<Half, Half, Half, Half>(address);
  if (signature.arity == 2) {
    return signature.result == Bool::type ? calling<std::uint8_t, Half, Half>(address)
                                          : calling<Half, Half, Half>(address);
  }
  // One side of every unary operation is a half, or a byte.
  const auto with_one_side = [&]<class Narrow>(Narrow, bool is_result) {
    return is_result ? with_c_type(signature.operands[0], [&]<class T>(T) { return calling<Narrow, T>(address); })
                     : with_c_type(signature.result, [&]<class T>(T) { return calling<T, Narrow>(address); });
  };
  const bool is_result = signature.result.is_floating() && signature.result.bits <= 16;
  const Type narrow = is_result ? signature.result : signature.operands[0];
  return narrow.bits == 16 ? with_one_side(Half{}, is_result) : with_one_side(std::uint8_t{}, is_result);
}

}  // namespace halfcheck::verify::abi
