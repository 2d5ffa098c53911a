#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <halfcheck/format.hpp>
#include <string_view>

namespace halfcheck::verify {

/// All that halfcheck knows of a floating-point format.
struct FormatRow {
  std::string_view name;  ///< In the names of operations.
  Format format;
  std::string_view numpy_name;
  bool is_native_to_numpy;   ///< If not, ml_dtypes has it.
  std::uint8_t dlpack_code;  ///< Its DLDataTypeCode.
  // The type of an expression's operand, where C has none.
  std::string_view cuda_type{};
  std::string_view cuda_header{};
  std::string_view host_type{};
};

inline constexpr std::array formats{
    FormatRow{"f16", binary16, "float16", true, 2, "__half", "cuda_fp16.h", "_Float16"},
    FormatRow{"bf16", bfloat16, "bfloat16", false, 4, "__nv_bfloat16", "cuda_bf16.h"},
    FormatRow{"f32", binary32, "float32", true, 2},
    FormatRow{"f64", binary64, "float64", true, 2},
};

/// The number of rows, if it has none.
constexpr std::size_t position_of(Format format) {
  return std::ranges::find(formats, format, &FormatRow::format) - formats.begin();
}

constexpr const FormatRow& row_of(Format format) { return formats.at(position_of(format)); }

}  // namespace halfcheck::verify
