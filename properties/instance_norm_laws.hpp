#pragma once

#include <vector>

#include <halfcheck/law.hpp>
#include "verify/operations/instance_norm/checks.hpp"

namespace halfcheck::properties {

/// Laws of any instance-norm kernel, tried on generated problems of the subject's types, layout and pass.
/// The context, which a device subject needs, must outlive them.
std::vector<Law> instance_norm_laws(const verify::instance_norm::NormSubject& subject,
                                    const verify::RunContext& context, bool takes_both_layouts = false);

}  // namespace halfcheck::properties
