#pragma once

#include <cstdint>
#include <string_view>

// One plain loop, compiled once for each instruction set and chosen at run time. Only these wrappers carry a target
// attribute, so no inline function built for AVX-512 can be picked by the linker for a machine that lacks it.
namespace halfcheck::verify {

enum class Isa : std::uint8_t { portable, avx2, avx512 };

constexpr std::string_view name_of(Isa isa) {
  if (isa == Isa::portable) return "portable";
  return isa == Isa::avx2 ? "avx2" : "avx512";
}

/// The widest instruction set that this processor runs. It runs all narrower ones too.
Isa best_isa();

namespace detail {

template <auto Loop, class... Arguments>
[[gnu::flatten]] auto on_portable(Arguments... arguments) {
  return Loop(arguments...);
}

#ifdef __x86_64__
template <auto Loop, class... Arguments>
[[gnu::flatten, gnu::target("avx2")]] auto on_avx2(Arguments... arguments) {
  return Loop(arguments...);
}

template <auto Loop, class... Arguments>
[[gnu::flatten, gnu::target("avx512f,avx512bw,avx512dq,avx512vl")]] auto on_avx512(Arguments... arguments) {
  return Loop(arguments...);
}
#endif

}  // namespace detail

template <auto Loop, class... Arguments>
auto vectorised([[maybe_unused]] Isa isa, Arguments... arguments) {
#ifdef __x86_64__
  if (isa == Isa::avx512) return detail::on_avx512<Loop>(arguments...);
  if (isa == Isa::avx2) return detail::on_avx2<Loop>(arguments...);
#endif
  return detail::on_portable<Loop>(arguments...);
}

}  // namespace halfcheck::verify
