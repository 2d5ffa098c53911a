#include "verify/tensor/formula/device/evaluation.hpp"

#if HALFCHECK_WITH_CUDA
#include <fmt/format.h>

#include "verify/tensor/device_tensor.hpp"

namespace halfcheck::verify::formula::device {
namespace {

constexpr std::size_t slab = 1 << 24;

template <class T>
std::shared_ptr<T> room_for(std::size_t count) {
  return std::static_pointer_cast<T>(enqueue_allocation(std::max<std::size_t>(count, 1) * sizeof(T)));
}

template <class T>
std::shared_ptr<T> zeros(std::size_t count) {
  std::shared_ptr<T> made = room_for<T>(count);
  enqueue_fill(made.get(), count * sizeof(T), std::byte{0});
  return made;
}

/// Every size fits, by Plan::in_slabs().
std::uint32_t narrow(std::size_t size) { return static_cast<std::uint32_t>(size); }

/// Neighbours that step as one axis become one, since each costs a division.
std::vector<Stride> axes_of(const Node& view) {
  std::vector<Stride> axes;
  for (std::size_t k = view.shape.size(); k-- > 0;) {
    if (view.shape[k] == 1) continue;
    if (!axes.empty() && view.strides[k] == std::int64_t{axes.back().step} * axes.back().extent) {
      axes.back().extent *= narrow(view.shape[k]);
    } else {
      axes.push_back({narrow(view.shape[k]), static_cast<std::int32_t>(view.strides[k])});
    }
  }
  for (std::size_t k = 0; k + 1 < axes.size(); ++k) axes[k].reciprocal = UINT64_MAX / axes[k].extent + 1;
  return axes;
}

}  // namespace

Evaluation::Evaluation(const Plan& plan, const std::vector<Tensor>& arguments)
    : plan_(plan.in_slabs(slab)), arguments_(&arguments) {
  const std::vector<std::vector<std::size_t>> last_reads = plan_.last_reads();
  for (std::size_t id = 0; id <= plan_.result(); ++id) {
    std::shared_ptr<Ball> balls;
    if (plan_.is_stored(id)) {
      balls = room_for<Ball>(plan_.node(id).size());
      compute(id, balls.get());
      for (const std::size_t done : last_reads[id]) stored_[done].reset();
    }
    stored_.push_back(std::move(balls));
  }
  program_ = compile(plan_.result());
}

Ball Evaluation::ball(std::size_t index) {
  Program one = program_;
  one.elements = narrow(index + 1);
  Ball* const out = allocate<Ball>(1);
  store(one, narrow(index), out, 1, 1);
  Ball found;
  finish_device_work();
  copy_to_host(&found, out, sizeof found);
  return found;
}

/// Device memory is slow to get, so small arrays share a block.
std::byte* Evaluation::allocate_bytes(std::size_t bytes) {
  bytes = (bytes / 256 + 1) * 256;
  if (bytes > free_.size()) {
    const std::size_t size = bytes + (1 << 20);
    free_ = {blocks_.emplace_back(zeros<std::byte>(size)).get(), size};
  }
  return std::exchange(free_, free_.subspan(bytes)).data();
}

template <class T>
T* Evaluation::upload(const std::vector<T>& values) {
  T* const copy = allocate<T>(values.size());
  enqueue_upload(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

Source Evaluation::source_of(std::size_t id) const {
  const Node& node = plan_.node(id);
  if (node.step != Step::argument) return {stored_[id].get(), narrow(node.size()), true};
  return {device_data(arguments_->at(node.number)), narrow(node.size()), false, node.type};
}

Instruction Evaluation::instruction_for(std::size_t id) {
  const Node& node = plan_.node(id);
  if (node.step == Step::argument || (id < stored_.size() && stored_[id] != nullptr)) {
    return {.pointwise = {Step::view},
            .source = source_of(id),
            .rank = 1,
            .axes = upload<Stride>({{narrow(node.size()), 1}})};
  }
  Instruction made{plan_.pointwise(id), plan_.rounding_after(id)};
  if (node.step == Step::view || node.step == Step::take) made.source = source_of(node.operands[0]);
  if (node.step != Step::view) return made;
  const std::vector<Stride> axes = axes_of(node);
  made.offset = narrow(node.number);
  made.rank = narrow(axes.size());
  made.axes = upload(axes);
  return made;
}

Program Evaluation::compile(std::size_t root) {
  const std::vector<std::size_t> order = plan_.order_for(root, stored_.size());
  std::vector<std::size_t> last_reader(root + 1);
  for (const std::size_t id : order) {
    for (const std::size_t operand : plan_.node(id).operands) last_reader[operand] = id;
  }
  std::vector<std::uint16_t> slot_of(root + 1);
  std::vector<std::size_t> needed_until{SIZE_MAX};  // for each slot
  std::vector<Instruction> code;
  for (const std::size_t id : order) {
    Instruction& made = code.emplace_back(instruction_for(id));
    const std::vector<std::size_t>& operands = plan_.node(id).operands;
    const auto slot = [&](std::size_t k) { return k < operands.size() ? slot_of[operands[k]] : std::uint16_t{0}; };
    std::tie(made.a, made.b, made.c) = std::tuple(slot(0), slot(1), slot(2));
    const std::size_t free =
        std::ranges::find_if(needed_until, [&](std::size_t reader) { return reader <= id; }) - needed_until.begin();
    if (free == Program::most_slots)
      throw std::runtime_error(
          fmt::format("the formula keeps more than {} values at once, which only the host can judge", free - 1));
    needed_until.resize(std::max(needed_until.size(), free + 1));
    needed_until[free] = last_reader[id];
    made.result = slot_of[id] = static_cast<std::uint16_t>(free);
  }
  return {upload(code), narrow(code.size()), narrow(needed_until.size()), narrow(plan_.node(root).size())};
}

void Evaluation::compute(std::size_t id, Ball* balls) {
  const Node& node = plan_.node(id);
  const std::uint32_t size = narrow(node.size());
  if (node.step == Step::table) {
    enqueue_upload(balls, plan_.table(id).data(), size * sizeof(Ball));
  } else if (node.step == Step::concatenate) {
    const std::size_t inner = TensorSpec({}, node.shape).strides[node.number];
    for (std::size_t start = 0; const std::size_t operand : node.operands) {
      const std::size_t run = plan_.node(operand).shape[node.number] * inner;
      store(compile(operand), 0, balls + start, narrow(run), narrow(node.shape[node.number] * inner));
      start += run;
    }
  } else if (node.step == Step::scatter) {
    const Program places = compile(node.operands[1]);
    const auto positions = room_for<Ball>(places.elements);
    store(places, 0, positions.get(), places.elements, places.elements);
    scatter(compile(node.operands[0]), positions.get(), size, plan_.depth(), plan_.rounding_after(id),
            zeros<BallSum>(size + 1).get(), balls);
  } else if (node.step == Step::contract) {
    const Contraction made = plan_.contraction(id, [&](std::size_t k) { return stored_[k].get(); });
    contract(made, plan_.rounding_after(id), room_for<Factors>(made.batches * (made.rows + made.columns)).get(), balls);
  } else if (is_reduction(node.step)) {
    const Program terms = compile(node.operands[0]);
    const std::uint32_t length = narrow(plan_.node(node.operands[0]).shape.back());
    const Reduction empty(node, plan_.depth());
    if (node.step == Step::running_sum) {
      running_sums(terms, length, empty, plan_.rounding_after(id), balls);
    } else if (node.rounds == Rounds::surely) {
      rounded_sums(terms, length, {node.type}, balls);
    } else {
      reduce(terms, length, empty, plan_.rounding_after(id),
             room_for<Reduction>(partial_reductions(terms.elements, length)).get(), balls);
    }
  } else {
    store(compile(id), 0, balls, size, size);
  }
}

}  // namespace halfcheck::verify::formula::device
#endif
