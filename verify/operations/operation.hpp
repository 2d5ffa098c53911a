#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "verify/operations/settings.hpp"
#include "verify/run/check.hpp"
#include "verify/tensor/memory_form.hpp"

namespace halfcheck::verify {

/// An argument or a result of the forward pass.
struct TensorRole {
  std::string name;
  std::vector<std::string_view> axes;  ///< Equal names have equal extents, and a number is the extent itself.
  bool has_gradient = false;           ///< The first result always has one.
  bool is_weight = false;              ///< It may have another type than the rest.
  double neutral = 0;                  ///< Its value in the smallest call, in which each named axis has one element.
  bool is_index = false;               ///< It says where, as boxes and targets do, so its values are not free.
  bool is_mask = false;                ///< It has truth values or floats.
};

/// What the shapes of an operation vary.
struct Axis {
  std::string_view name;
  std::size_t small;  ///< Its extent while another varies.
  std::size_t most;   ///< Where its ladder of powers of two ends.
  Extents real;       ///< Extents of real networks, ascending.
  bool may_exceed_a_grid = true;
};

/// A kernel that takes the declared arguments and parameters, and gives the declared results. Its backward pass also
/// takes the results' gradients, and gives the gradient of each argument that has one.
struct TensorSubject {
  std::string name{};
  Target target = Target::cpu;
  Type type = F16::type;
  Type weights = F16::type;      ///< Or that of another argument which is no activation, such as boxes.
  std::optional<Type> output{};  ///< Of the first result and its gradient, if not `type`.
  bool has_backward = false;
  std::size_t results = 1;  ///< Unless the operation needs them all, all but the first are optional.
  bool takes_smallest = true;
  bool takes_series = false;  ///< Each call is dear, so it would have many small ones in one TensorCall.
  Views views = Views::strided;
  TensorKernel kernel{};
};

/// All that the commands and Python know of a tensor operation.
struct TensorOperation {
  std::string_view name;
  std::string_view family;           ///< The line of the audit's summary in which its checks are counted.
  std::string_view contract_source;  ///< The page that says what is right.
  std::vector<Type> types;
  std::vector<TensorRole> arguments;
  std::vector<Parameter> parameters{};  ///< Those of the smallest call.
  std::vector<std::string_view> parameter_names{};
  /// The names of both in the order of a call, unless the parameters come last.
  std::vector<std::string_view> signature{};
  std::vector<TensorRole> results;
  std::vector<Axis> axes{};            ///< Those of the first argument come first. A shape has an extent for each.
  std::vector<Extents> real_shapes{};  ///< One of them has a tensor of 2^22 elements.
  std::vector<Extents> view_shapes{};  ///< Those at which the forms of memory are tried: an aligned and a ragged one.
  Extents repeated_shape{};            ///< What a tensor past 2^31 elements repeats, if not the aligned one of those.
  /// Changes a generated shape to one that the operation takes, if its axes depend on each other.
  std::function<void(Extents& shape)> fit{};
  bool needs_every_result = false;
  bool may_refuse_smallest = false;
  bool is_given_by_argument = false;  ///< A user names a shape by that of each argument, and not by the axes.
  bool judges_on_device = false;      ///< Its `judge` takes tensors that lie on a GPU, and works there.
  std::vector<Option> options{};      ///< Beside those that all tensor operations have.
  std::string_view usage{};           ///< The flags that `judge` needs.

  /// The checks of a kernel on the operation's own cases.
  std::function<std::vector<Check>(const TensorSubject&, const Settings&)> sweep;
  /// The check of tensors that were computed elsewhere. It reads them, so that a bad one is refused before any work.
  std::function<Check(const Settings&)> judge;

  bool has_backward() const { return std::ranges::any_of(arguments, &TensorRole::has_gradient); }

  /// What a pass reads, and what it writes. A gradient's name is "grad_" and that of its tensor.
  std::vector<TensorRole> inputs(bool is_backward) const;
  std::vector<TensorRole> outputs(bool is_backward) const;

  /// A check of the operation, with all but its `run` and its `cost`.
  Check blank_check(Target target, std::string_view subject, std::string contract) const;
};

/// Throws UsageError.
std::optional<std::uint64_t> sum_depth_of(const Settings& settings);

/// "--sum-depth 159 would admit it, ..."
std::string depth_advice(Syntax syntax, std::uint64_t depth);

/// The registry.
const std::vector<const TensorOperation*>& tensor_operations();

}  // namespace halfcheck::verify
