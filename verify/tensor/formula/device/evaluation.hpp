#pragma once

#include <span>
#include <vector>

#include "verify/run/device/device.hpp"
#include "verify/tensor/formula/device/kernels.hpp"

namespace halfcheck::verify::formula::device {

/// One result of a formula, on tensors that lie on the calling thread's device. What the plan stores is computed at
/// once. The result itself takes no memory, since whatever reads it runs its program.
class Evaluation {
 public:
  Evaluation(const Plan& plan, const std::vector<Tensor>& arguments);

  Program program() const { return program_; }
  Ball ball(std::size_t index);

  /// Zeros, which last as long as this does.
  template <class T>
  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

 private:
  std::byte* allocate_bytes(std::size_t bytes);
  template <class T>
  T* upload(const std::vector<T>& values);

  Source source_of(std::size_t id) const;
  Instruction instruction_for(std::size_t id);
  Program compile(std::size_t root);
  void compute(std::size_t id, Ball* balls);

  Plan plan_;
  const std::vector<Tensor>* arguments_;
  std::vector<std::shared_ptr<std::byte>> blocks_;
  std::span<std::byte> free_;
  std::vector<std::shared_ptr<Ball>> stored_;  ///< It grows as the nodes are passed.
  Program program_{};
};

}  // namespace halfcheck::verify::formula::device
