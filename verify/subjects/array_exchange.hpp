#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include <optional>
#include "verify/run/device/device.hpp"
#include "verify/tensor/tensor.hpp"

namespace halfcheck::verify {

/// Hands arrays to a callee that allocates its own results, one call at a time, and waits for them.
class ArrayExchange {
 public:
  /// It sets where the results lie, and they last until its next call. On a device it makes `stream` wait for them.
  /// If the call allows that, it may instead return why it refuses.
  using Callee = std::function<std::optional<std::string>(TensorCall&)>;

  ArrayExchange(Target target, void* stream, Callee callee);

  Target target() const { return target_; }

  /// Passes copies of the arguments, and copies each result to the place that the call gives for it. If the call holds
  /// the callee to leaving arguments unchanged, those that are no result are copied back, for the driver to see.
  void call_on_copies(TensorCall call);

  /// Passes the arguments themselves, which have owners, and returns the one result where it lies.
  const void* call_in_place(TensorCall call);

  /// Runs other work of the callee's, between two of its calls.
  void in_turn(const std::function<void()>& work) {
    const std::scoped_lock lock(turn_);
    work();
  }

 private:
  struct Block {
    std::size_t bytes;
    std::shared_ptr<void> memory;
  };

  std::shared_ptr<void> allocate(std::size_t bytes);
  void replace_with_copy(TensorRef& argument);
  void copy(void* destination, const void* source, std::size_t bytes) const;
  void invoke(TensorCall& call) const;

  Target target_;
  void* stream_;
  Callee callee_;
  std::mutex turn_;
  std::mutex blocks_mutex_;
  std::vector<Block> blocks_;
};

}  // namespace halfcheck::verify
