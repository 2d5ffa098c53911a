#include <halfcheck/half.hpp>

namespace halfcheck {

void widen_weights(const std::uint16_t* weights, std::size_t count, float* widened) {
  for (std::size_t i = 0; i < count; ++i) widened[i] = widen(HalfBits{weights[i]});
}

}  // namespace halfcheck
