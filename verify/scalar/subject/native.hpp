#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "verify/numbers/signature.hpp"

// Between the engine's words and the C++ types in which a subject is written.
namespace halfcheck::verify {

/// The C++ type of tag T, given the type `Half` that a subject uses for 16-bit floats.
template <class T, class Half>
struct NativeOf {
  using Word = typename T::Word;
  using Floating = std::conditional_t<T::bits <= 16, Half, std::conditional_t<T::bits == 32, float, double>>;
  using Whole = std::conditional_t<T::type.is_signed_integer(), std::make_signed_t<Word>, Word>;
  using type = std::conditional_t<T::type.is_floating(), Floating, Whole>;
};

/// Stands for the `b` and `c` of an operation that has none.
struct NoOperand {};

/// The same bits as another type. Not std::bit_cast, which some half types are not trivial enough for.
template <class To, class From>
HALFCHECK_HOST_DEVICE To same_bits(const From& from) {
  static_assert(sizeof(To) == sizeof(From),
                "a result is read as its bits and never converted, so its width must be right");
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

/// Makes `function(a, b, c)`, written in native types, a function from operand words to a result word.
template <class Function, class Half, class Callable>
struct OnWords;

template <class R, class... Operands, class Half, class Callable>
struct OnWords<R(Operands...), Half, Callable> {
  Callable function;

#ifdef __NVCC__
#pragma nv_exec_check_disable  // each instance is called only where its callable can run
#endif
  HALFCHECK_HOST_DEVICE typename R::Word operator()(typename Operands::Word... words) const {
    using Word = typename R::Word;
    if constexpr (sizeof...(Operands) == 1) {
      return same_bits<Word>(function(same_bits<Native<Operands>>(words)..., NoOperand{}, NoOperand{}));
    } else if constexpr (sizeof...(Operands) == 2) {
      return same_bits<Word>(function(same_bits<Native<Operands>>(words)..., NoOperand{}));
    } else {
      return same_bits<Word>(function(same_bits<Native<Operands>>(words)...));
    }
  }

 private:
  template <class T>
  using Native = typename NativeOf<T, Half>::type;
};

}  // namespace halfcheck::verify

/// The parameters and body of a lambda that returns `expression`, written in terms of `a`, `b` and `c`.
/// Clang takes no [[maybe_unused]] after `__device__`.
#define HALFCHECK_EXPRESSION(...)                                     \
  (auto a, auto b, auto c) {                                          \
    static_cast<void>(a), static_cast<void>(b), static_cast<void>(c); \
    return __VA_ARGS__;                                               \
  }
