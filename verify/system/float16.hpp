#pragma once

// Whether the compiler has _Float16 in C++. On Arm, GCC 12 defines the type's macros, but has it only in C.
#if defined(__FLT16_MAX__) && (defined(__x86_64__) || defined(__clang__) || __GNUC__ >= 13)
#define HALFCHECK_HAS_FLOAT16 1
#else
#define HALFCHECK_HAS_FLOAT16 0
#endif
