"""`sweep` and `equiv` on a GPU."""

import subprocess

from command import HALFCHECK, NVCC, ROOT, CommandTest

LIBRARY = """#include <cuda_fp16.h>
#include <halfcheck/subject.h>
__global__ void add(halfcheck_batch call) {
  const size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i < call.count) ((__half*)call.results)[i] = ((const __half*)call.a)[i] + ((const __half*)call.b)[i];
}
static int batch(void*, const halfcheck_batch* call) {
  add<<<(call->count + 255) / 256, 256, 0, (cudaStream_t)call->stream>>>(*call);
  return cudaGetLastError();
}
const halfcheck_subject* halfcheck_subject_for(const char*) {
  static const halfcheck_subject subject{HALFCHECK_ABI, HALFCHECK_ON_CUDA, nullptr, batch};
  return &subject;
}
"""

SWIGLU = """#include <cuda_bf16.h>
#include <halfcheck/subject.h>
struct Matrix {
  __nv_bfloat16* data;
  size_t row_step, column_step;
  __device__ __nv_bfloat16& at(size_t i, size_t columns) const {
    return data[i / columns * row_step + i % columns * column_step];
  }
};
static Matrix matrix(const halfcheck_call* call, const char* name) {
  const halfcheck_tensor* tensor = halfcheck_tensor_named(call, name);
  return {(__nv_bfloat16*)tensor->data, tensor->strides[0], tensor->strides[1]};
}
__global__ void swiglu(Matrix gate, Matrix up, Matrix output, size_t size, size_t columns) {
  const size_t i = size_t(blockIdx.x) * 256 + threadIdx.x;
  if (i >= size) return;
  const float x = gate.at(i, columns);
  output.at(i, columns) = x / (1 + expf(-x)) * float(up.at(i, columns));
}
static int forward(void*, const halfcheck_call* call) {
  const size_t* shape = halfcheck_tensor_named(call, "output")->shape;
  const size_t size = shape[0] * shape[1];
  swiglu<<<(size + 255) / 256, 256, 0, (cudaStream_t)call->stream>>>(
      matrix(call, "gate"), matrix(call, "up"), matrix(call, "output"), size, shape[1]);
  return cudaGetLastError();
}
const halfcheck_subject* halfcheck_subject_for(const char*) {
  static halfcheck_subject subject{HALFCHECK_ABI, HALFCHECK_ON_CUDA};
  subject.tensor_type = subject.parameter_type = HALFCHECK_BF16;
  subject.forward = forward;
  return &subject;
}
"""


class OnDevice(CommandTest):
    def setUp(self):
        super().setUp()
        probe = [HALFCHECK, "audit", "--filter", "f16_neg/cuda/__hneg"]
        if b"No device was checked" in subprocess.run(probe, capture_output=True, check=False).stdout:
            self.skipTest("there is no GPU")

    def result(self, *arguments, **options):
        return self.report(*arguments, **options)["results"][0]

    def build_library(self, source, *flags):
        (self.folder / "add.cu").write_text(source)
        options = ["-shared", "-Xcompiler=-fPIC", "-arch=native", f"-I{ROOT}/verify/include"]
        subprocess.run([NVCC, *options, "add.cu", *flags, "-o", "add.so"], cwd=self.folder, check=True)

    def swiglu_at_every_shape(self, old="", new="", level="quick", status=1):
        self.assertIn(old, SWIGLU)
        self.build_library(SWIGLU.replace(old, new))
        return self.report("sweep", "swiglu", "--lib=add.so", f"--level={level}", status=status)["results"][1]

    def test_a_tensor_library_meets_every_form(self):
        shapes = self.swiglu_at_every_shape(level="deep", status=0)["shapes"]
        self.assertRegex(shapes["forms"], r"^misaligned, .*, broadcast, on a busy stream, past 2\^31 elements$")
        self.assertEqual((shapes["not_tried"], shapes["refused"]), ("", []))

    def test_a_tensor_library_that_ignores_its_stream_or_a_stride_fails(self):
        result = self.swiglu_at_every_shape("(cudaStream_t)call->stream", "0")
        self.assertEqual(result["diagnosis"], "fails when a side stream is still writing the arguments")
        self.assertIn("gate is a transposed view", self.swiglu_at_every_shape(" * column_step", "")["diagnosis"])

    def test_a_tensor_library_that_stops_at_32_bits_fails(self):
        result = self.swiglu_at_every_shape("i >= size", "i >= size || int(i) < 0", level="deep")
        self.assertRegex(result["diagnosis"], r"^fails when a tensor has more than 2\^31 elements; leaves .* unwritten")

    def test_a_library_whose_odd_element_is_wrong_fails(self):
        self.build_library(LIBRARY.replace("call.b)[i]", "(i < call.count / 2 * 2 ? call.b : call.a))[i]"))
        result = self.result("sweep", "f16_add", "--lib=add.so", status=1)
        self.assertIn("its code for tails differs", result["diagnosis"])

    def test_an_expression_and_a_library_have_the_digest_of_the_built_in_subject(self):
        self.build_library(LIBRARY)
        want = self.result("audit", "--filter", "f16_add/cuda/__hadd")
        for name, subject in [("expr", "--expr=a + b"), ("lib", "--lib=add.so")]:
            got = self.result("sweep", "f16_add", subject)
            self.assertEqual(got["id"], f"f16_add/cuda/{name}")
            for key in ("cases", "coverage", "region_digests", "max_ulp"):
                self.assertEqual(got[key], want[key])

    def test_the_users_flags_change_the_subject_alone(self):
        through_float = ["sweep", "bf16_mul", "--expr", "__float2bfloat16(float(a) * float(b))", "--level=quick"]
        self.result(*through_float)
        self.assertIn("flush", self.result(*through_float, "--flag=-ftz=true", status=1)["diagnosis"])

    def test_an_equivalence_is_proved_on_every_pair(self):
        result = self.result("equiv", "f16_gt", "--expr", "a > b", "--other-expr", "float(a) > float(b)")
        self.assertEqual((result["id"], result["cases"]), ("f16_gt/cuda/expr/equiv", 2**32))

    def test_an_equivalence_that_fails_has_the_report_of_the_hosts_comparison(self):
        command = ["equiv", "f16_add", "--expr=a + b", "--other-expr=a * b", "--shard=120/512"]
        on_gpu, on_host = (self.result(*command, *more, status=1) for more in ([], ["--reference=host"]))
        self.assertGreater(on_gpu["mismatches"], 2**22)
        self.assertEqual(on_gpu | {"seconds": 0}, on_host | {"seconds": 0})

    def test_a_host_function_runs_on_the_host_unless_the_gpu_was_asked_for(self):
        (self.folder / "h.h").write_text("#include <cstdint>\ninline uint16_t neg(uint16_t a) { return a ^ 0x8000; }")
        command = ["sweep", "f16_neg", "--bits", "--include=h.h", "--expr=neg(a)"]
        self.assertEqual(self.result(*command)["id"], "f16_neg/cpu/expr")
        verdict = self.run_command("merge", "report.json").stdout.splitlines()[-1]
        self.assertRegex(verdict, "^PASS.*It ran on the host, since it does not compile for the GPU: .*error.*neg")
        self.assertIn("does not compile", self.result(*command, "--device=cuda", status=3)["reason"])

    def test_no_name_reaches_the_shell_in_nvcc_and_the_hash_follows_the_header(self):
        odd = "$(touch RAN) `touch RAN` \"'"
        self.write(f"{odd}/{odd}.h", '#include "beside.h"\n')
        command = ["sweep", "f16_neg", "--device=cuda", f"--include={odd}/{odd}.h", "--expr=NEG(a)"]
        hashes = []
        for body in ("-a", "-a", "__hneg(a)"):
            self.write(f"{odd}/beside.h", f"#define NEG(a) {body}\n")
            hashes.append(self.report(*command, env={"TMPDIR": str(self.folder / odd)})["environment"]["source"])
        self.assertEqual([hashes.count(each) for each in hashes], [2, 2, 1])
        self.assertEqual(list(self.folder.rglob("RAN")), [])

    def test_a_compiler_that_hangs_is_an_error_and_no_reason_to_use_the_host(self):
        env = {"CUDACXX": self.script("nvcc", f'case "$*" in *-cubin*) sleep 100;; esac; exec {NVCC} "$@"')}
        for command in (["sweep", "f16_neg", "--expr=-a"], ["toolchain"]):
            self.assertIn(
                "did not finish within 2 s", self.result(*command, "--timeout=2", env=env, status=3)["reason"]
            )

    def test_two_libraries_compare_unless_they_would_share_a_dependency(self):
        self.build_library(LIBRARY)
        (self.folder / "add.so").rename(self.folder / "first.so")
        self.build_library(LIBRARY.replace("] + (", "] - ("))
        self.result("equiv", "f16_add", "--level=quick", "--lib=first.so", "--other-lib=add.so", status=1)
        self.result("equiv", "f16_add", "--level=quick", "--lib=first.so", "--other-lib=first.so")
        for side in ("1", "2"):
            self.write(f"{side}/dep.c", f"int dep = {side};")
            subprocess.run(["cc", "-shared", "dep.c", "-o", "libdep.so"], cwd=self.folder / side, check=True)
            self.build_library(
                LIBRARY, f"-L{side}", "-Xlinker=--no-as-needed", "-ldep", f"-Xlinker=-rpath={self.folder / side}"
            )
            (self.folder / "add.so").rename(self.folder / side / "add.so")
        self.assert_refused(["equiv", "f16_add", "--lib=1/add.so", "--other-lib=2/add.so"], "libdep.so")

    def test_a_sticky_error_is_traced_to_its_input(self):
        wild = "a == __half(1) && b == __half(2) ? __ushort_as_half(*(volatile unsigned short*)8) : a + b"
        result = self.result("sweep", "f16_add", "--expr", wild, status=3)
        self.assertRegex(result["reason"], r"illegal.*a = 1 \(0x3c00\), b = 2 \(0x4000\)")
