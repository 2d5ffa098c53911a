#include "verify/compilers/toolchain/source.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/system/wording.hpp"

namespace halfcheck::verify::toolchain {
namespace {

std::string call_text(std::string_view& rest, bool packed) {
  constexpr std::string_view symbols = "+-*PSTMFNA";
  constexpr std::array names{"add", "sub", "mul", "add", "sub", "mul", "max", "fma", "neg", "abs"};
  constexpr std::array arities{2, 2, 2, 2, 2, 2, 2, 3, 1, 1};
  const char symbol = rest.at(0);
  rest.remove_prefix(1);
  const std::size_t which = symbols.find(symbol);
  if (which == std::string_view::npos) return {symbol};
  std::vector<std::string> arguments(arities.at(which));
  for (std::string& argument : arguments) argument = call_text(rest, packed);
  const bool rounds = symbol == 'P' || symbol == 'S' || symbol == 'T';
  return fmt::format("__h{}{}{}({})", names.at(which), packed ? "2" : "", rounds ? "_rn" : "",
                     fmt::join(arguments, ", "));
}

std::string_view stem_of(Format format) { return format == binary16 ? "half" : "bfloat16"; }

std::string cuda_type_of(const Kernel& kernel) {
  return std::string(row_of(kernel.format).cuda_type) + (kernel.lanes == 2 ? "2" : "");
}

std::string lane_text(const Operand& operand, std::size_t k, std::size_t lane) {
  const std::uint16_t offset = operand.offset.at(lane);
  if (operand.origin == Origin::literal) return fmt::format("{:#06x}", offset);
  if (operand.origin == Origin::parameter) return fmt::format("(unsigned short)(p{}{})", k, lane == 0 ? "" : " >> 16");
  return fmt::format("(unsigned short)(i{}{})", operand.step == 1 ? "" : fmt::format(" * {}u", operand.step),
                     offset == 0 ? "" : fmt::format(" + {}u", offset));
}

std::string operand_text(const Kernel& kernel, std::size_t k) {
  const Operand& operand = kernel.operands[k];
  if (operand.origin == Origin::memory) return fmt::format("in[{} + i]", k * patterns);
  const std::string_view stem = stem_of(kernel.format);
  const auto lane = [&](std::size_t n) { return fmt::format("__ushort_as_{}({})", stem, lane_text(operand, k, n)); };
  return kernel.lanes == 1 ? lane(0) : fmt::format("__halves2{}2({}, {})", stem, lane(0), lane(1));
}

std::string kernel_text(const Kernel& kernel) {
  constexpr std::array pragmas{"", "#pragma unroll 1\n", "#pragma unroll 4\n"};
  constexpr std::array walks{
      "{\n    const unsigned i = blockIdx.x * 256 + threadIdx.x;",
      "for (unsigned i = threadIdx.x; i < 65536; i += 256) {",
      "for (int i = 65535 - (int)threadIdx.x; i >= 0; i -= 256) {",
      "for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < 65536; i += gridDim.x * blockDim.x) {",
      "for (unsigned k = 0; k < 16; ++k) {\n    const unsigned i = (blockIdx.x * 256 + threadIdx.x) * 16 + k;"};
  const std::string type = cuda_type_of(kernel);
  std::string text = fmt::format(
      "\nextern \"C\" __global__ void {0}({1}* out, const {1}* in,\n"
      "    unsigned p0, unsigned p1, unsigned p2, unsigned p3) {{\n{2}  {3}\n",
      kernel.name(), type, pragmas.at(static_cast<std::size_t>(kernel.unroll)),
      walks.at(static_cast<std::size_t>(kernel.walk)));
  for (std::size_t k = 0; k < kernel.operands.size(); ++k)
    text += fmt::format("    const {} {} = {};\n", type, static_cast<char>('a' + k), operand_text(kernel, k));
  const std::string value = expression_text(kernel);
  if (!kernel.is_canary) return text + fmt::format("    out[i] = {};\n  }}\n}}\n", value);
  return text +
         fmt::format("    if (i != 0x1234) out[i] = __ushort_as_{0}(__{0}_as_ushort({1}) ^ (i == 0x4321));\n  }}\n}}\n",
                     stem_of(kernel.format), value);
}

constexpr std::string_view poison_text = R"(
// Leaves `word` in the registers, so that code which reads one before writing it is not right by luck.
extern "C" __global__ void poison(unsigned word) {
  __shared__ volatile unsigned cell[256];
  unsigned held[56];
  cell[threadIdx.x] = word;
#pragma unroll
  for (int k = 0; k < 56; ++k) held[k] = cell[threadIdx.x];
#pragma unroll
  for (int k = 0; k < 56; ++k) cell[threadIdx.x] = held[k];
}
)";

constexpr std::string_view main_text = R"(
int main() {{
  const unsigned lanes = {lanes}, count = 65536 * lanes, guard = 128;
  static unsigned short host[4 * count], got[guard + count + guard];
{inputs}  unsigned short *in = nullptr, *out = nullptr;
  if (cudaMalloc(&in, sizeof host) || cudaMalloc(&out, sizeof got)) return puts("no usable GPU"), 2;
  cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
  int wrong = 0;
  for (int run = 0; run < 4 && !wrong; ++run) {{
    const unsigned fill = run % 2 ? 0x5a5a : 0xa5a5;
    cudaMemset(out, fill & 0xff, sizeof got);
    poison<<<{poison_blocks}, 256>>>(run % 2 ? {second_word:#x} : {first_word:#x});
    {name}<<<{blocks}, 256>>>(({type}*)(out + guard), (const {type}*)in, {parameters:#x});
    cudaError_t error = cudaGetLastError();
    if (!error) error = cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
    if (error) return puts(cudaGetErrorString(error)), 1;

    for (unsigned i = 0; i < guard; ++i) wrong |= got[i] != fill || got[guard + count + i] != fill;
    if (wrong) puts("wrote outside its outputs");
{checks}  }}
  puts(wrong ? "WRONG" : "right");
  return wrong != 0;
}}
)";

constexpr std::string_view check_text = R"(
// Is an output none of the results that a legal fusing gives? Any NaN matches any NaN.
int is_wrong(const unsigned short* got, unsigned index, std::initializer_list<unsigned> legal) {{
  for (unsigned want : legal)
    if (got[index] == want || ((got[index] & 0x7fff) > {0:#x} && (want & 0x7fff) > {0:#x})) return 0;
  printf("output %u is 0x%04x; legal:", index, got[index]);
  for (unsigned want : legal) printf(" 0x%04x", want);
  puts("");
  return 1;
}}
)";

}  // namespace

std::string expression_text(const Kernel& kernel) {
  std::string_view rest = kernel.expression.prefix;
  return call_text(rest, kernel.lanes == 2);
}

std::string source_of(std::span<const Kernel> kernels) {
  std::string text = "#include <cuda_fp16.h>\n";
  if (std::ranges::count(kernels, bfloat16, &Kernel::format) != 0) text += "#include <cuda_bf16.h>\n";
  for (const Kernel& kernel : kernels) text += kernel_text(kernel);
  return text.append(poison_text);
}

std::string reproducer(const Kernel& kernel, const Outcome& outcome, const std::vector<std::string>& remarks) {
  std::string text;
  for (const std::string& remark : remarks) text += "// " + printable(remark) + "\n";
  std::string inputs;
  std::array<std::uint32_t, 4> parameters{};
  for (std::size_t k = 0; k < kernel.operands.size(); ++k) {
    const Operand& operand = kernel.operands[k];
    if (operand.origin == Origin::parameter) parameters.at(k) = operand.both_lanes();
    if (operand.origin != Origin::memory) continue;
    inputs += fmt::format(
        "  for (unsigned i = 0; i < count; ++i)\n"
        "    host[{} * count + i] = (unsigned short)(i / lanes * {}u + (i % lanes ? {}u : {}u));\n",
        k, operand.step, operand.offset[1], operand.offset[0]);
  }
  std::string checks;
  for (const WrongOutput& wrong : outcome.samples)
    checks += fmt::format("    wrong += is_wrong(got + guard, {}, {{{:#06x}}});\n", wrong.index,
                          fmt::join(wrong.legal, ", "));
  return text + "#include <cstdio>\n#include <initializer_list>\n" + source_of({&kernel, 1}) +
         fmt::format(check_text, kernel.format.infinity()) +
         fmt::format(fmt::runtime(main_text), fmt::arg("lanes", kernel.lanes), fmt::arg("inputs", inputs),
                     fmt::arg("poison_blocks", poison_threads / 256), fmt::arg("first_word", poison_words[0]),
                     fmt::arg("second_word", poison_words[1]), fmt::arg("name", kernel.name()),
                     fmt::arg("blocks", kernel.threads() / 256), fmt::arg("type", cuda_type_of(kernel)),
                     fmt::arg("parameters", fmt::join(parameters, ", ")), fmt::arg("checks", checks));
}

}  // namespace halfcheck::verify::toolchain
