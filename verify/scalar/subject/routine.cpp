#include "verify/scalar/subject/routine.hpp"

#include <functional>

namespace halfcheck::verify {

Subject subject_of(const Routine& routine) {
  Subject subject{.target = routine.target,
                  .fused_rules = routine.fused_rules,
                  .fused_uses_intervals = routine.fused_uses_intervals,
                  .short_batches = routine.target == Target::cpu ? 256U : 0U,  // a compiler makes the host's tails
                  .unavailable = routine.unavailable};
  if (routine.run == nullptr) return subject;
  subject.run = std::bind_front(routine.run, routine.state);
  if (routine.run_fused != nullptr) subject.run_fused = std::bind_front(routine.run_fused, routine.state);
  if (routine.has_other_lane) subject.run_beside_others = std::bind_front(routine.run, routine.beside_others);
  return subject;
}

}  // namespace halfcheck::verify
