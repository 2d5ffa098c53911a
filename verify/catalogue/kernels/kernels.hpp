#pragma once

#include <vector>

#include "verify/catalogue/kernels/native_roi_pool.hpp"
#include "verify/operations/instance_norm/checks.hpp"
#include "verify/operations/roi_pool/checks.hpp"

// The built-in kernels as subjects, and their rows.
namespace halfcheck::verify::roi_pool {

Kernel library_kernel(Target target, Type type, const RoiPoolContract& contract = {});

void add_checks(std::vector<Check>& checks);
/// Those that release 0.1.0 did not have.
void add_later_checks(std::vector<Check>& checks);

}  // namespace halfcheck::verify::roi_pool

namespace halfcheck::verify::instance_norm {

void library_on_host(const NormCall& call);
void library_on_device(const NormCall& call);

/// The library on both targets, and cuDNN.
void add_checks(std::vector<Check>& checks);
void add_later_checks(std::vector<Check>& checks);

}  // namespace halfcheck::verify::instance_norm
