#pragma once

#include "verify/operations/roi_pool/kernel.hpp"

namespace halfcheck::verify::roi_pool {

/// The textbook forward pass for half, which compares with the toolkit's `__hgt` and never widens.
Kernel native_half_kernel(Target target);

RoiBoxes boxes_of(Type type, const void* boxes);

}  // namespace halfcheck::verify::roi_pool
