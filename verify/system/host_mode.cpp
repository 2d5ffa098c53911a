#include "verify/system/host_mode.hpp"

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace halfcheck::verify {
namespace {

/// Flushes subnormal operands and results, as a program linked with -ffast-math does.
void flush_subnormals() {
#if defined(__x86_64__)
  _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | (1U << 24)));
#endif
}

/// It is far quicker to ask than to save and set the whole environment. Exception flags are no part of a mode.
bool is_standard() {
#if defined(__x86_64__)
  std::uint16_t x87_control = 0;
  asm volatile("fnstcw %0" : "=m"(x87_control));
  return x87_control == 0x037f && (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#else
  return false;
#endif
}

}  // namespace

HostModeScope::HostModeScope(HostMode mode) {
  if (mode == HostMode::standard && is_standard()) return;
  std::fegetenv(&saved_.emplace());
  std::fesetenv(FE_DFL_ENV);
  switch (mode) {
    case HostMode::round_up: std::fesetround(FE_UPWARD); break;
    case HostMode::round_down: std::fesetround(FE_DOWNWARD); break;
    case HostMode::round_toward_zero: std::fesetround(FE_TOWARDZERO); break;
    case HostMode::flush_to_zero: flush_subnormals(); break;
    case HostMode::standard: break;
  }
}

HostModeScope::~HostModeScope() {
  if (saved_ || !is_standard()) std::fesetenv(saved_ ? &*saved_ : FE_DFL_ENV);
}

}  // namespace halfcheck::verify
