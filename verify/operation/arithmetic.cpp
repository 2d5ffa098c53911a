#include "verify/reference/arithmetic.hpp"
#include "verify/operation/define.hpp"

namespace halfcheck::verify {

void add_arithmetic(std::vector<Operation>& list) {
  list.push_back(define<reference::Add<F16>>("arithmetic", oracle::sum()));
}

}  // namespace halfcheck::verify
