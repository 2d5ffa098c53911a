#pragma once

// Marks a function that is compiled for the host and, under a GPU compiler, for the device.
#if defined(__CUDACC__) || defined(__HIPCC__)
#define HALFCHECK_HOST_DEVICE __host__ __device__
#else
#define HALFCHECK_HOST_DEVICE
#endif

// The CMake target defines this as 1 when the library is built with the CUDA Toolkit. Under hipcc, HIP stands in.
#ifndef HALFCHECK_WITH_CUDA
#if defined(__CUDACC__) || defined(__HIPCC__)
#define HALFCHECK_WITH_CUDA 1
#else
#define HALFCHECK_WITH_CUDA 0
#endif
#endif
