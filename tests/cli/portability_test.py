"""`portability`: the scan, the matrix with stand-in and with real compilers, and lib/ itself."""

import json
import re
import shutil
import subprocess
import unittest

from command import NVCC, ROOT, SANITIZED, CommandTest

MISSING = [name for name in ("clang++-22", "hipcc") if not shutil.which(name)] + ([] if NVCC else ["nvcc"])
COMPILERS = ("nvcc", "clang-cuda", "hipcc")
SYNTAX_ONLY = ["--flag=clang-cuda:-fsyntax-only", "--flag=hipcc:-fsyntax-only"]
OK, FAILED = ("ok", "ok"), ("FAILED", "FAILED")

EITHER_VENDOR = """#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#else
#include <cuda_fp16.h>
#include <cuda/std/version>
#endif
"""
WRAPPER = """struct Half {
  __half_raw raw;
  __host__ __device__ operator __half() const { return __half(raw); }
  __host__ __device__ operator float() const { return __half2float(__half(raw)); }
};
"""

# Each line that ends in "//!" has one finding, and no other line has any.
SCANNED = r"""
float a = __internal_half2float(bits); //!
float a2 = __internal_\
half2float(bits);
unsigned short b = __HALF_TO_US(h); //!
auto c = std::numeric_limits<__half>::lowest(); //!
auto d = std :: numeric_limits < half > :: max(); //!
auto d2 = std::numeric_limits<__nv_bfloat16>::max(); //!
auto e = std::numeric_limits<Eigen::half>::max() + cuda::std::numeric_limits<__half>::max();
__half f = 65520; //!
__half f2 = 65519.99, f3 = 65504.f, f4 = 1e6f * x, f5 = 0177777 - 1, f6 = 0170000, f7 = 1e6_ms;
__half f8 = 65519.999f; //!
__half g = 1, h(-100'000); //!
const __half i[2][2] = {{1, 2}, {3, 0x1p16}}; //!
auto j = __float2half(-FLT_MAX); //!
auto k = static_cast<__half>(-1e+37); //!
auto l = (__half)(1e5) * x; //!
auto m = __half{-std::numeric_limits<float>::max()}; //!
auto n = __floats2half2_rn(f(1e6, 1e6), 7e4f); //!
auto o = sizeof(__half) - 100000 + __float2half_rz(1e6f) + __float2half(1e-9f);
__half_raw p = {0xffff};
using Real = __half;
Real q = 1e5; //!
void r(__half top, int size = 100000) {
  top = -1e9; //!
  bits = top.__x; //!
  { float top = 1e9; top = 1e9; }
  { using Real = float; Real x = 1e9; }
  { int half = 2; use((half) - 100000); }
  other.top = 1e9;
  if (top == 1e9) return;
}
void store(__half* __restrict__ out, float* wide) {
  out[0] = 1e5f; //!
  *out = __FLT_MAX__; //!
  bits = out->__x; //!
  *wide = wide[0] = 1e5f;
}
#if (0)
__half unseen = 1e9;
#endif
void s(float top) { top = 1e9; }
// __internal_half2float \
   __half continued = 1e9;
/* std::numeric_limits<__half>
   __half t = 1e9; */
auto u = "\" __internal_half2float //"; char v = '"'; __half w = 1e9; //!
auto x = R"end( )" __internal_half2float
)end"; int y = 1'000; __half z = 1e9; //!
#if 0
#ifdef A
#endif
don't __internal_half2float(1)
__internal_half2float(1)
#else
#define WIDEN(x) __internal_half2float(x) //!
#endif
namespace own { using namespace half_float; auto top = std::numeric_limits<half>::max(); }
template <> struct std::numeric_limits<__half> {};
auto after = std::numeric_limits<__half>::max();
"""


class PortabilityTest(CommandTest):
    def check(self, *arguments, **options):
        return self.run_command("portability", "--threads=1", *arguments, **options).stdout

    def rows(self, output, name):
        """What each compiler made of a file, without and with the macros."""
        rows = [re.split(r"  +", line) for line in output.splitlines()]
        return {row[0]: (row[1], row[2]) for row in rows if row[3:] == [name]}


class Scan(PortabilityTest):
    def test_it_finds_the_marked_lines_and_no_others(self):
        marked = [n for n, line in enumerate(SCANNED.split("\n"), 1) if line.endswith(("//!", "__internal_\\"))]
        for text in (SCANNED, "\ufeff" + SCANNED.replace("\n", "\r\n"), SCANNED.replace("\n", "\r")):
            self.write("a.cu", text)
            output = self.check("a.cu", "--compiler=none", status=1)
            self.assertEqual([int(n) for n in re.findall(r"^a\.cu:(\d+): ", output, re.M)], marked, output)
        for remedy in ("__half2float(__half(raw))", "0xfbff", "the largest finite half is 65504"):
            self.assertIn(remedy, output)

    def test_a_source_cut_off_anywhere_is_read_to_its_end(self):
        tails = ["/*", '"a\\', 'R"x', 'R"x(', "#", "typedef", "__half a[", "__half a = {{", "(__half)", "})", "\\"]
        tails += ["#if 0\n#if A\n#endif", "/**/"]
        names = [self.write(f"{n}.cu", "\ufeff__half h = 1e9;\n" + tail).name for n, tail in enumerate(tails)]
        output = self.check(*names, "--compiler=none", status=1)
        self.assertEqual(output.count("overflows"), len(tails))
        unclosed = re.findall(r":2: this (.*) is never closed", output)
        self.assertEqual(unclosed, ["comment", "raw string", "raw string", "#if 0"])

    def test_the_library_is_clean(self):
        files = [str(path) for pattern in ("*.?pp", "*.cu*") for path in (ROOT / "lib").rglob(pattern)]
        self.assertIn("Scan: 0 findings", self.check(*files, "--compiler=none"))

    def test_bad_input_is_refused(self):
        self.write("a.cu", "")
        self.write("wide.cu", "i\0n\0t\0")
        self.write("kernel.py", "# a comment\n")
        self.write("cut.json", '[{"directory": ')
        self.write("bare.json", '[{"file": "a.cu"}]')
        for arguments, cause in [
            ([], "name the source files"),
            (["absent.cu"], "cannot read absent.cu"),
            (["."], "is a folder"),
            (["/dev/null"], "not a plain file"),
            (["wide.cu"], "UTF-16"),
            (["kernel.py"], "not C++"),
            (["a.cu", "--compiler=nvc"], "nvcc"),
            (["a.cu", "--flag=-I"], "lacks its value"),
            (["a.cu", "--compile-commands=."], "cannot read ./compile_commands.json"),
            (["a.cu", "--compile-commands=cut.json"], "not a compilation database"),
            (["a.cu", "--compile-commands=bare.json"], "directory"),
        ]:
            self.assert_refused(["portability", *arguments], cause)


class StandIns(PortabilityTest):
    """Scripts play the compilers, for what real ones cannot be made to do."""

    def setUp(self):
        super().setUp()
        self.write("src/a.cu", "")
        self.compiler("nvcc", "")

    def compiler(self, name, script):
        canary = 'case "$*" in */canary.cu*) exit 1;; esac'
        known = '[ "$1" = --list-gpu-code ] && echo sm_100 sm_61 sm_90 && exit'
        self.script(f"bin/{name}", f'{known}\n{canary}\nprintf "%s|" "$@" > "$0.log"\n{script}')

    def check(self, *arguments, env=None, **options):
        env = {"PATH": str(self.folder / "bin"), "CUDACXX": ""} | (env or {})
        return super().check("src/a.cu", *arguments, env=env, **options)

    def test_variables_of_nvcc_are_shown_and_cannot_choose_the_gpu(self):
        self.assertIn("nvcc also reads NVCC_APPEND_FLAGS=-DX\n", self.check(env={"NVCC_APPEND_FLAGS": "-DX"}))
        self.check(env={"NVCC_PREPEND_FLAGS": "-O2 -arch=sm_90"}, status=2)

    def test_macros_for_the_host_compiler_come_from_the_database(self):
        command = "nvcc -Xcompiler=-fPIC,-DONE -Xcompiler -D --compiler-options TWO a.cu"
        self.write("compile_commands.json", json.dumps([{"directory": "src", "file": "a.cu", "command": command}]))
        self.check("--compiler=nvcc")
        self.assertRegex((self.folder / "bin/nvcc.log").read_text(), r"sm_\d+\|-DONE\|-DTWO\|")

    def test_an_absent_compiler_is_skipped_and_is_an_error_if_named(self):
        rows = self.rows(self.check(), "src/a.cu")
        self.assertEqual((rows["nvcc"], rows["clang-cuda"]), (OK, ("skipped", "skipped")))
        self.check("--compiler=nvcc", "--compiler=clang-cuda", status=3)

    def test_a_crash_is_a_finding(self):
        self.compiler("nvcc", "kill -KILL $$")
        self.assertEqual(self.rows(self.check(status=1), "src/a.cu")["nvcc"], ("CRASHED", "CRASHED"))

    def test_a_compiler_that_can_compile_nothing_is_neither_a_finding_nor_a_pass(self):
        for name in ("nvcc", "hipcc"):
            self.compiler(name, "echo 'host_config.h:9:2: error: unsupported GNU version'; exit 1")
        self.assertIn("nvcc is skipped: it cannot compile even the half header: unsupported", self.check(status=3))

    def test_it_builds_for_the_oldest_and_the_newest_unless_told_otherwise(self):
        self.compiler("nvcc", 'case "$*" in *sm_61*) echo "src/a.cu(1): error: too old"; exit 1;; esac')
        output = self.check("--compiler=nvcc", status=1)
        self.assertIn("src/a.cu:1: nvcc for sm_61: too old", output)
        self.assertIn("nvcc built for sm_61, sm_90\n", output)
        for flag in ("-arch=sm_86", "nvcc:-arch=compute_86"):
            self.assertIn("nvcc built for sm_86\n", self.check("--compiler=nvcc", f"--flag={flag}"))
        command = "nvcc -dc -gencode arch=compute_61,code=sm_61 -gencode=arch=compute_89,code=[sm_89,compute_89] a.cu"
        self.write("compile_commands.json", json.dumps([{"directory": "src", "file": "a.cu", "command": command}]))
        self.assertIn("nvcc built for sm_61, sm_89\n", self.check("--compiler=nvcc", status=1))
        self.assertIn("nvcc built for sm_80\n", self.check("--compiler=nvcc", "--flag=-arch=sm_80"))
        self.assertIn("|-rdc|true|", (self.folder / "bin/nvcc.log").read_text())

    def test_flags_come_from_the_database_and_are_spelt_for_each_compiler(self):
        self.compiler("hipcc", "")
        self.write("build/more.rsp", "-isystem=/system")
        command = r"""nvcc -I../inc "-DNAME=\"a b\"" --options-file more.rsp -std=gnu++17 -Werror all-warnings -o a.o
            --generate-code=arch=compute_90,code=[sm_90] --expt-relaxed-constexpr -c ../src/a.cu"""
        build = str(self.folder.resolve() / "build")
        entries = [
            {"directory": build, "file": "../src/other.cu", "arguments": ["nvcc", "-DOTHER"]},
            {"directory": build, "file": "../src/a.cu", "command": command},
        ]
        self.write("build/compile_commands.json", json.dumps(entries))
        self.assertIn("flags from", self.check("--flag=-DGIVEN", "--flag=hipcc:-O1"))
        shared = f'-I|{build}/../inc|-DNAME="a b"|-isystem|/system|'
        nvcc, hipcc = ((self.folder / f"bin/{name}.log").read_text() for name in ("nvcc", "hipcc"))
        self.assertIn(f"-std=c++17|-x|cu|-arch=sm_90|{shared}--expt-relaxed-constexpr|-DGIVEN|-D__CUDA_NO_HALF", nvcc)
        self.assertIn(f"-std=c++17|-x|hip|--offload-arch=gfx90a|{shared}-O1|-DGIVEN|-D__CUDA_NO_HALF", hipcc)


@unittest.skipIf(SANITIZED, "the compilers take long, and the build without sanitizers tries them")
@unittest.skipIf(MISSING, f"needs {MISSING}")
class RealCompilers(PortabilityTest):
    def test_the_ambiguous_comparison(self):
        self.write("a.cu", EITHER_VENDOR + WRAPPER + "__global__ void k(Half* h, bool* b) { *b = h[0] > h[1]; }\n")
        output = self.check("a.cu", "--compiler=nvcc", "--compiler=clang-cuda", *SYNTAX_ONLY, status=1)
        self.assertEqual(self.rows(output, "a.cu"), dict.fromkeys(COMPILERS[:2], ("FAILED", "ok")))
        remedy = "compare in the accumulation type, or define __CUDA_NO_HALF_OPERATORS__"
        self.assertEqual(re.findall(rf"^a\.cu:13: (\S+): .*\n.*{remedy}", output, re.M), ["nvcc", "clang-cuda"])

    def test_the_private_helper(self):
        body = "__host__ __device__ float f(unsigned short bits) { return __internal_half2float(bits); }\n"
        self.write("a.cu", EITHER_VENDOR + body + "__global__ void k(float* x) { *x = f(1); }\n")
        output = self.check("a.cu", "--compiler=nvcc", "--compiler=hipcc", status=1)
        self.assertEqual(self.rows(output, "a.cu"), {"nvcc": FAILED, "hipcc": FAILED})
        self.assertRegex(output, r"a\.cu:8: hipcc: use of undeclared identifier '__internal_half2float'\n.*__half_raw")

    def test_the_fixed_forms_compile_everywhere(self):
        body = """__host__ __device__ float f(unsigned short bits) {
          __half_raw raw; raw.x = bits; return __half2float(__half(raw));
        }
        __global__ void k(Half* h, bool* b) { *b = float(h[0]) > float(h[1]) + f(1); }
        """
        self.write("a b.cu", EITHER_VENDOR + WRAPPER + body)
        self.assertEqual(self.rows(self.check("a b.cu"), "a b.cu"), dict.fromkeys(COMPILERS, OK))

    def test_a_file_for_one_vendor(self):
        self.write("cuda.cu", "#include <cuda_fp16.h>\n__device__ void add(__half* h) { h[0] = h[1] + h[2]; }\n")
        output = self.check("cuda.cu", "--compiler=nvcc", "--compiler=hipcc", status=1)
        self.assertEqual(self.rows(output, "cuda.cu"), {"nvcc": ("ok", "FAILED"), "hipcc": ("not applicable",) * 2})
        self.assertRegex(output, r"cuda\.cu:2: nvcc with NO_HALF: .*\n.*__hadd")
        self.write("hip.cpp", "#include <hip/hip_runtime.h>\n")
        output = self.check("hip.cpp", "--compiler=nvcc", status=3)
        self.assertEqual(self.rows(output, "hip.cpp"), {"nvcc": ("not applicable",) * 2})
        self.assert_refused(["portability", "cuda.cu", "--compiler=nvcc", "--flag=--no-such"], "nvcc refuses a flag")

    def test_an_intrinsic_that_older_gpus_lack(self):
        body = "__global__ void k(__nv_bfloat16* x) { x[0] = __hfma(x[1], x[2], x[3]); }"
        self.write("a.cu", f"#include <cuda_bf16.h>\n{body}\n")
        self.assertRegex(self.check("a.cu", "--compiler=nvcc", status=1), r"a\.cu:2: nvcc for sm_[5-7]\d: ")

    def test_no_name_reaches_the_shell_in_nvcc(self):
        odd = "$(touch RAN)`touch RAN`;touch RAN \"'"
        self.write("a.cu", "")
        self.write("a$b.cu", "not C++")
        self.write(f"{odd}/beside.h", "#define BESIDE 1\n")
        self.write(f"i{odd}/found.h", "#define FOUND 1\n")
        self.write(f"f{odd}.h", "#define FORCED 1\n")
        text = '#include "beside.h"\n#include <found.h>\nstatic_assert(BESIDE + FOUND + FORCED + sizeof(TEXT) == 16);\n'
        source = self.write(f"{odd}/{odd}.cu", text)
        flags = [f"-Ii{odd}", "-include", f"f{odd}.h", '-DTEXT="$(touch RAN)"', "-arch=sm_90"]
        entry = {"directory": str(self.folder), "file": str(source), "arguments": ["nvcc", *flags]}
        self.write("compile_commands.json", json.dumps([entry]))
        options = ["--compiler=nvcc", "--flag=nvcc:-ptx"]
        output = self.check(str(source), "a$b.cu", *options, status=1, env={"TMPDIR": str(source.parent)})
        self.assertEqual(self.rows(output, str(source)), {"nvcc": OK}, output)
        self.assertIn("\na$b.cu:1: nvcc: ", "\n" + output)
        self.assert_refused(["portability", "a.cu", *options, "--flag=-O$(touch RAN)"], "to a shell")
        self.assertEqual(list(self.folder.rglob("RAN")), [])

    def test_a_missing_host_compiler_is_not_the_fault_of_the_file(self):
        self.write("a.cu", "")
        done = self.run_command("portability", "a.cu", "--compiler=nvcc", "--flag=-ccbin=g++-0", status=3)
        self.assertIn("-ccbin names: g++-0", done.stderr)

    def test_a_flag_that_stops_the_compiling_is_no_pass(self):
        self.write("a.cu", "not C++")
        for flag in ("-E", "--version"):
            self.assert_refused(["portability", "a.cu", "--compiler=nvcc", f"--flag={flag}"], "even a wrong file")

    def test_the_library_passes_the_matrix(self):
        # Most of the time goes to the vendors' headers, so the sources share one file.
        sources = sorted(path for path in (ROOT / "lib/src").rglob("*") if path.suffix in (".cpp", ".cu"))
        includes = "".join(f'#include "{path}"\n' for path in sources)
        self.write("lib.cu", includes + 'static_assert(HALFCHECK_WITH_CUDA, "the kernels are left out");\n')
        quick = ["--flag=clang-cuda:--cuda-gpu-arch=sm_90", "--flag=nvcc:-ptx", "--flag=nvcc:-Xcicc=-O0", *SYNTAX_ONLY]
        output = self.check("lib.cu", f"--flag=-I{ROOT}/lib/include", *quick)
        self.assertEqual(self.rows(output, "lib.cu"), dict.fromkeys(COMPILERS, OK))

    def test_the_headers_compile_in_msvc_mode(self):
        headers = "".join(f'#include "{path}"\n' for path in sorted((ROOT / "lib/include").rglob("*.hpp")))
        mode = ["-fms-compatibility", "-fms-compatibility-version=19.40", "-fgnuc-version=12"]
        command = ["clang++-22", *mode, "-std=c++20", "-fsyntax-only", f"-I{ROOT}/lib/include", "-xc++", "-"]
        done = subprocess.run(command, input=headers, text=True, capture_output=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
