#include "verify/system/parallel.hpp"

#include <algorithm>
#include <exception>

#include <omp.h>

#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {

int available_threads() { return omp_get_num_procs(); }

void run_in_parallel(int threads, WorkQueue& queue, const std::function<void(int)>& worker) {
  const auto team = static_cast<int>(std::clamp<std::uint64_t>(queue.count(), 1, std::max(threads, 1)));
  std::exception_ptr failure;
#pragma omp parallel num_threads(team) default(none) shared(queue, worker, failure)
  {
    try {
      worker(omp_get_thread_num());
    } catch (...) {
      queue.close();
#pragma omp critical(halfcheck_failure)
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(int threads, std::uint64_t count, const std::function<void(std::uint64_t)>& body) {
  WorkQueue queue(count);
  run_in_parallel(threads, queue, [&](int) {
    const HostModeScope mode;
    for (std::uint64_t item = 0; queue.take(item);) body(item);
  });
}

}  // namespace halfcheck::verify
