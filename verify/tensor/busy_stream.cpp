#include "verify/tensor/busy_stream.hpp"

namespace halfcheck::verify {

BusyStream::BusyStream(const std::vector<TensorRef>& arguments, std::chrono::milliseconds pause) {
  for (const TensorRef& argument : arguments) {
    const std::size_t bytes = argument.spec.span_in_bytes();
    enqueue_copy(copies_.emplace_back(bytes).data(), argument.data, bytes);
    enqueue_fill(argument.as(), bytes, std::byte{0});  // any other index might be out of bounds
  }
  finish_device_work();
  thread_stream() = side_stream();
  enqueue_pause(pause);
  for (std::size_t k = 0; k < arguments.size(); ++k)
    enqueue_copy(arguments[k].as(), copies_[k].data(), arguments[k].spec.span_in_bytes());
}

bool BusyStream::is_active() { return thread_stream() == side_stream(); }

}  // namespace halfcheck::verify
