#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include <halfcheck/subject.h>
#include <halfcheck/config.hpp>
#include <halfcheck/detail/dense.hpp>

// From a user's callable, in its own types, to the C ABI.
namespace halfcheck::detail {

/// As much of a C++ type as is needed to tell whether it can stand for an operand or a result.
struct NativeType {
  std::size_t bytes = 0;
  bool is_floating = false;
  bool is_integral = false;
  bool is_signed = false;

  template <class T>
  static constexpr NativeType of() {
    return {sizeof(T), std::is_floating_point_v<T>, std::is_integral_v<T>, std::is_signed_v<T>};
  }
};

struct Erased {
  halfcheck_subject subject{.abi = HALFCHECK_ABI};
  std::shared_ptr<void> state{};  ///< Owns `subject.context`.
};

struct ErasedFunction : Erased {
  NativeType result{};
  std::size_t arity = 0;
  std::array<NativeType, 3> operands{};
  /// For a device function with 2^32 or 2^48 inputs.
  void (*dense)(void* context, const DenseBatch& batch, void* stream) = nullptr;
};

// std::function could deduce these, but under clang it refuses a call operator that is for the device alone.
template <class Callable>
struct Plain : Plain<decltype(&Callable::operator())> {};
template <class R, class... Operands>
struct Plain<R (*)(Operands...)> {
  using type = std::remove_cvref_t<R>(std::remove_cvref_t<Operands>...);
};
template <class R, class... Operands>
struct Plain<R (*)(Operands...) noexcept> : Plain<R (*)(Operands...)> {};
template <class R, class Class, class... Operands>
struct Plain<R (Class::*)(Operands...) const> : Plain<R (*)(Operands...)> {};
template <class R, class Class, class... Operands>
struct Plain<R (Class::*)(Operands...) const noexcept> : Plain<R (*)(Operands...)> {};

template <class Signature, class Callable>
struct Deduced {
  using type = Signature;
};
template <class Callable>
struct Deduced<void, Callable> {
  using type = typename Plain<std::decay_t<Callable>>::type;
};

/// `Signature`, or if that is void, the callable's own.
template <class Signature, class Callable>
using SignatureOf = typename Deduced<Signature, Callable>::type;

template <class To, class From>
HALFCHECK_HOST_DEVICE To with_bits_of(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "halfcheck reads a value as its bits and never converts it");
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}

template <class T>
using WordOf = std::conditional_t<sizeof(T) == 1, std::uint8_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                                     std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>>;

template <class Signature>
struct Calls;

template <class R, class... Operands>
struct Calls<R(Operands...)> {
  static_assert(sizeof...(Operands) >= 1 && sizeof...(Operands) <= 3, "an operation has one to three operands");

#ifdef __NVCC__
#pragma nv_exec_check_disable  // each instance is called only where its callable can run
#endif
  template <class Callable, std::size_t... K>
  HALFCHECK_HOST_DEVICE static void one(const Callable& callable, const halfcheck_batch& batch, std::size_t i,
                                        std::index_sequence<K...> /*operands*/) {
    static_cast<WordOf<R>*>(batch.results)[i] = with_bits_of<WordOf<R>>(callable(with_bits_of<Operands>(
        static_cast<const WordOf<Operands>*>(K == 0 ? batch.a : (K == 1 ? batch.b : batch.c))[i])...));
  }

  using Each = std::index_sequence_for<Operands...>;

  static constexpr unsigned arity = sizeof...(Operands);
  using Result = WordOf<R>;
  using DenseOperand = std::conditional_t<arity == 1, std::uint32_t, std::uint16_t>;
  static constexpr bool can_be_dense = sizeof(R) <= 2 && ((sizeof(Operands) == sizeof(DenseOperand)) && ...);

  template <class Callable>
  static ErasedFunction erase(Callable callable, std::uint32_t target, int (*batch)(void*, const halfcheck_batch*)) {
    ErasedFunction erased;
    erased.state = std::make_shared<Callable>(std::move(callable));
    erased.subject.target = target;
    erased.subject.context = erased.state.get();
    erased.subject.batch = batch;
    erased.result = NativeType::of<R>();
    erased.arity = sizeof...(Operands);
    erased.operands = {NativeType::of<Operands>()...};
    return erased;
  }
};

struct OnHost {
  template <class Signature, class Callable>
  static ErasedFunction erase(Callable callable) {
    return Calls<Signature>::erase(
        std::move(callable), HALFCHECK_ON_CPU, [](void* context, const halfcheck_batch* call) {
          const halfcheck_batch batch = *call;  // a copy that no store to the results can alias
          for (std::size_t i = 0; i < batch.count; ++i) {
            Calls<Signature>::one(*static_cast<const Callable*>(context), batch, i, typename Calls<Signature>::Each{});
          }
          return 0;
        });
  }
};

#ifdef __CUDACC__
template <class Signature, class Callable>
__global__ void batch_kernel(Callable callable, halfcheck_batch batch) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < batch.count) Calls<Signature>::one(callable, batch, i, typename Calls<Signature>::Each{});
}

template <class Signature, class Callable>
__global__ void dense_kernel(Callable callable, DenseBatch batch) {
  using Own = Calls<Signature>;
  run_dense<typename Own::DenseOperand, Own::arity, typename Own::Result>(
      batch, [&](const void* a, const void* b, const void* c, void* result) {
        Own::one(callable, {1, a, b, c, result, nullptr}, 0, typename Own::Each{});
      });
}

struct OnDevice {
  template <class Signature, class Callable>
  static void launch_dense(void* context, const DenseBatch& batch, void* stream) {
    constexpr unsigned threads = DenseBatch::block_threads;
    dense_kernel<Signature><<<batch.threads / threads, threads, 0, static_cast<cudaStream_t>(stream)>>>(
        *static_cast<const Callable*>(context), batch);
  }

  template <class Signature, class Callable>
  static int launch(void* context, const halfcheck_batch* call) {
    constexpr unsigned threads = 256;
    const auto blocks = static_cast<unsigned>((call->count + threads - 1) / threads);
    batch_kernel<Signature><<<blocks, threads, 0, static_cast<cudaStream_t>(call->stream)>>>(
        *static_cast<const Callable*>(context), *call);
    return 0;
  }

  template <class Signature, class Callable>
  static ErasedFunction erase(Callable callable) {
    ErasedFunction erased =
        Calls<Signature>::erase(std::move(callable), HALFCHECK_ON_CUDA, &launch<Signature, Callable>);
    if constexpr (Calls<Signature>::can_be_dense) erased.dense = &launch_dense<Signature, Callable>;
    return erased;
  }
};
#endif

}  // namespace halfcheck::detail
