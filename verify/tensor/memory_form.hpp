#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "verify/tensor/tensor.hpp"

namespace halfcheck::verify {

/// How an argument lies in memory.
enum class Form : std::uint8_t {
  plain,
  misaligned,
  half_aligned,
  transposed,
  permuted,
  sliced,
  spaced,
  stepped,
  broadcast,
  // These two are of a whole call, on a GPU.
  busy,
  large
};

/// The forms that a kernel can be given. `strided` has the misaligned starts too.
enum class Views : std::uint8_t { none, misaligned, strided, strided_but_aligned };

struct FormRow {
  Form form;
  std::string_view name;
  std::string_view predicate;  ///< It follows a tensor's name, unless the form is of a whole call.
};

inline constexpr auto form_rows = std::to_array<FormRow>({
    {Form::misaligned, "misaligned", "starts one element off alignment"},
    {Form::half_aligned, "half-aligned", "starts 8 bytes off alignment"},
    {Form::transposed, "transposed", "is a transposed view"},
    {Form::permuted, "permuted", "is a view whose second axis is innermost"},
    {Form::sliced, "sliced", "is a view sliced from a larger tensor"},
    {Form::spaced, "spaced", "is a view with a step of 2 along its first axis"},
    {Form::stepped, "stepped", "is a view with a step of 2 along its last axis"},
    {Form::broadcast, "broadcast", "is a view broadcast along its first axis"},
    {Form::busy, "on a busy stream", "a side stream is still writing the arguments"},
    {Form::large, "past 2^31 elements", "a tensor has more than 2^31 elements"},
});

constexpr bool is_of_whole_call(Form form) { return form >= Form::busy; }

constexpr const FormRow& row_of(Form form) { return form_rows.at(static_cast<std::size_t>(form) - 1); }

/// How far from an aligned address it starts, in bytes.
constexpr std::size_t start_of(Form form, Type type) {
  return form == Form::misaligned ? type.bytes() : (form == Form::half_aligned ? 8 : 0);
}

/// The strides of that form, for a tensor in C order.
TensorSpec view_of(const TensorSpec& spec, Form form);

/// Makes each slice along the first axis equal to the first, as a broadcast view needs.
void repeat_first_slice(Tensor& tensor);

/// Copies a tensor in C order to where the strides of `view` put its elements.
void scatter(const Tensor& tensor, const TensorSpec& view, std::byte* memory);

}  // namespace halfcheck::verify
