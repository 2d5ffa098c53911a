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
  std::uint8_t dlpack_code;  ///< Its DLDataTypeCode. One of a byte or less travels as an unsigned integer.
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
    FormatRow{"e4m3", {4, 3, 0, false}, "float8_e4m3fn", false, 1, "__nv_fp8_e4m3", "cuda_fp8.h"},
    FormatRow{"e5m2", {5, 2}, "float8_e5m2", false, 1, "__nv_fp8_e5m2", "cuda_fp8.h"},
    FormatRow{"e4m3fnuz", {4, 3, 8, false, true, false}, "float8_e4m3fnuz", false, 1},
    FormatRow{"e5m2fnuz", {5, 2, 16, false, true, false}, "float8_e5m2fnuz", false, 1},
    FormatRow{"e2m3", {2, 3, 0, false, false}, "float6_e2m3fn", false, 1, "__nv_fp6_e2m3", "cuda_fp6.h"},
    FormatRow{"e3m2", {3, 2, 0, false, false}, "float6_e3m2fn", false, 1, "__nv_fp6_e3m2", "cuda_fp6.h"},
    FormatRow{"e2m1", {2, 1, 0, false, false}, "float4_e2m1fn", false, 1, "__nv_fp4_e2m1", "cuda_fp4.h"},
    FormatRow{"e8m0", {8, 0, 0, false, true, true, true}, "float8_e8m0fnu", false, 1, "__nv_fp8_e8m0", "cuda_fp8.h"},
};

/// The number of rows, if it has none.
constexpr std::size_t position_of(Format format) {
  return std::ranges::find(formats, format, &FormatRow::format) - formats.begin();
}

constexpr std::size_t position_of(std::string_view name) {
  return std::ranges::find(formats, name, &FormatRow::name) - formats.begin();
}

constexpr const FormatRow& row_of(Format format) { return formats.at(position_of(format)); }

}  // namespace halfcheck::verify
