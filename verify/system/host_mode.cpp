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

}  // namespace

HostModeScope::HostModeScope(HostMode mode) {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
  switch (mode) {
    case HostMode::round_up: std::fesetround(FE_UPWARD); break;
    case HostMode::round_down: std::fesetround(FE_DOWNWARD); break;
    case HostMode::round_toward_zero: std::fesetround(FE_TOWARDZERO); break;
    case HostMode::flush_to_zero: flush_subnormals(); break;
    case HostMode::standard: break;
  }
}

HostModeScope::~HostModeScope() { std::fesetenv(&saved_); }

}  // namespace halfcheck::verify
