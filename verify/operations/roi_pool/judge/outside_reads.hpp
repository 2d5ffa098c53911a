#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "verify/operations/roi_pool/judge/forward_judge.hpp"

namespace halfcheck::verify::roi_pool {

/// Among the cases of size_cases(), finds the smallest ROIs for which a kernel returns a cell from outside the ROI.
class OutsideReads {
 public:
  /// It may be called from several threads at once.
  void review(const ForwardJudge& judge, const Outputs& outputs, const Marks& marks);

  /// One for each axis on which it found any.
  std::vector<std::string> notes() const;

 private:
  std::mutex mutex_;
  std::map<int, int> widths_;  ///< By the number of bins.
  std::map<int, int> heights_;
};

}  // namespace halfcheck::verify::roi_pool
