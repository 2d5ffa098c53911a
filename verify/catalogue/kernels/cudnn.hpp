#pragma once

#include <string>

#include "verify/operations/instance_norm/kernel.hpp"

// cuDNN, loaded at run time: the file that HALFCHECK_CUDNN names, or else libcudnn from the loader's path.
namespace halfcheck::verify::instance_norm {

/// Why cuDNN cannot be loaded. Empty if it can.
const std::string& cudnn_problem();
/// "9.13.0". cuDNN must be loadable.
std::string cudnn_version();

/// Only enqueues the call that TensorRT's plugin makes: a batch norm in training, spatial-persistent mode, over one
/// image of images * channels channels. So `scale` and `bias` are floats, one for each plane. Channels last
/// takes one such call for each image.
/// One thread at a time may call it. Throws CudaError.
void enqueue_cudnn(const InstanceNorm& norm, Type type, const void* input, const float* scale, const float* bias,
                   void* output);

/// The same as a subject. As the plugin does, it widens the weights on the host and repeats them for each image.
void cudnn_on_device(const NormCall& call);

}  // namespace halfcheck::verify::instance_norm
