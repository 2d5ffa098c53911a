#pragma once

#include <halfcheck/config.hpp>

// CUDA's half types have host code too, which any C++ compiler can build. So a build without device code may still
// have the headers, and CMake then defines this.
#ifndef HALFCHECK_WITH_CUDA_HEADERS
#define HALFCHECK_WITH_CUDA_HEADERS HALFCHECK_WITH_CUDA
#endif

#if HALFCHECK_WITH_CUDA_HEADERS
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>
#endif
