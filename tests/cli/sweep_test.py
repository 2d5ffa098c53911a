"""`sweep` and `equiv` on the host: expressions, libraries, and code that does not survive."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import HALFCHECK, ROOT, CommandTest

NEGATE = "uint16_t(a ^ 0x8000)"
GLM = ["--include", "glm/gtc/packing.hpp", "--expr", "glm::packHalf1x16(a)", "--level", "quick"]
SUBJECT = """#include <halfcheck/subject.h>
%s
const halfcheck_subject* halfcheck_subject_for(const char* operation) {
  static const halfcheck_subject subject = {%s};
  return operation[0] == 'b' ? 0 : &subject;
}
"""


class SweepTest(CommandTest):
    def result(self, *arguments, command="sweep", **options):
        return self.report(command, "--device=cpu", *arguments, **options)["results"][0]

    def negation(self, expression, *arguments, **options):
        return self.result("f16_neg", "--bits", "--expr", expression, *arguments, **options)

    def library(self, source, name="lib.so", *flags):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", name, f"-I{ROOT}/verify/include", "-lm", *flags]
        subprocess.run(command, input=f"#include <stdint.h>\n{source}", text=True, cwd=self.folder, check=True)
        return ["--lib", name]


class Expressions(SweepTest):
    def test_a_right_one_passes_on_every_input(self):
        result = self.result("f16_neg", "--expr", "-a")
        self.assertEqual((result["id"], result["coverage"], result["cases"]), ("f16_neg/cpu/expr", "exhaustive", 65536))

    @unittest.skipUnless(Path("/usr/include/glm").exists(), "glm is not installed")
    def test_glm_rounds_ties_away(self):
        result = self.result("f32_to_f16", *GLM, status=1)
        self.assertEqual((result["mismatches"], result["diagnosis"]), (31744, "rounds ties away from zero"))
        self.assertEqual(result["mismatches_by_region"], {"subnormal result": 1024, "tie": 30720})
        self.assertIn("it would pass with --rounding nearest-away", result["notes"])

    def test_the_report_has_the_flags_and_a_hash_that_follows_the_headers(self):
        def environment(comment):
            (self.folder / "a $(b) #.h").write_text(f"// {comment}\ntypedef unsigned short half;\n")
            self.negation("half(a ^ SIGN)", "--include", "a $(b) #.h", "--flag=-DSIGN=(1 << 15)", "--flag=-std=c++14")
            return self.load("report.json")["environment"]

        first = environment("one")
        self.assertIn("-DSIGN=(1 << 15)", first["flags"])
        self.assertEqual(first["source"], environment("one")["source"])
        self.assertNotEqual(first["source"], environment("two")["source"])

    def test_nothing_passes_through_a_shell(self):
        self.negation(NEGATE + ' /* "; `touch x` $(touch x) */', "--flag=-DX=$(touch x);")
        self.assertEqual(os.listdir(self.folder), ["report.json"])

    def test_a_result_of_another_width_is_a_compile_error(self):
        done = self.run_command("sweep", "f16_neg", "--device=cpu", "--bits", "--expr", "a ^ 0x8000", status=3)
        self.assertIn("must give a type of 2 bytes", done.stderr)
        self.assertIn("nonsense", self.negation("nonsense(a)", status=3)["reason"])
        self.assertIn("cannot run", self.negation(NEGATE, status=3, env={"CXX": "no-such-compiler"})["reason"])

    def test_fast_math_changes_the_subject_and_not_the_reference(self):
        self.negation(NEGATE, "--flag=-ffast-math")
        self.result("f16_isnan", "--expr", "std::isnan(float(a))")
        self.result("f16_isnan", "--expr", "std::isnan(float(a))", "--flag=-ffast-math", status=1)

    def test_wrong_limits_of_the_type_are_noted(self):
        (self.folder / "h.h").write_text(
            "#include <limits>\nstruct H { unsigned short x; };\n"
            "template <> struct std::numeric_limits<H> { static constexpr bool is_specialized = true;"
            " static constexpr bool is_integer = false;"
            " static constexpr int digits = 11, min_exponent = -13, max_exponent = 16;"
            + "".join(
                f"static H {name}() {{ return {{1}}; }}"
                for name in "min max lowest epsilon denorm_min infinity quiet_NaN".split()
            )
            + "};"
        )
        notes = self.negation(f"H{{{NEGATE}}}", "--include=h.h")["notes"]
        self.assertIn("its type's numeric_limits::epsilon() is 0x0001, and should be 0x1400", notes)

    def test_shards_merge_unless_their_sources_differ(self):
        for name, shard, expression in [("a", 0, NEGATE), ("b", 1, NEGATE), ("c", 1, f"({NEGATE})")]:
            self.negation(expression, f"--shard={shard}/2")
            (self.folder / "report.json").rename(self.folder / name)
        self.assertEqual(self.report("merge", "a", "b")["results"][0]["coverage"], "exhaustive")
        self.assert_refused(["merge", "a", "c"], "source")


class Equivalence(SweepTest):
    def test_counts_and_shows_raw_differences(self):
        self.negation(NEGATE, "--other-expr", "uint16_t(a + 0x8000)", command="equiv")
        result = self.negation(NEGATE, "--other-expr", f"uint16_t({NEGATE} | (a == 0x7e00))", command="equiv", status=1)
        (witness,) = result["witnesses"]
        self.assertEqual((witness["inputs"], witness["got"], witness["want"]), (["0x7e00"], "0xfe00", "0xfe01"))

    def test_two_builds_do_not_share_a_dependency_of_one_name(self):
        for version, mask in [("1", "0x8000"), ("2", "0x4000")]:
            (self.folder / version).mkdir()
            self.library(f"uint16_t mask(void) {{ return {mask}; }}", f"{version}/libmask.so")
            source = "uint16_t mask(void); uint16_t neg(uint16_t a) { return a ^ mask(); }"
            self.library(source, f"{version}/lib.so", f"-L{version}", "-lmask", "-Wl,-rpath,$ORIGIN")
        sides = ["--lib=1/lib.so", "--symbol=neg", "--other-lib=2/lib.so", "--other-symbol=neg"]
        self.assertEqual(self.result("f16_neg", *sides, command="equiv", status=1)["mismatches"], 65536)

    def test_a_library_runs_in_the_mode_that_loading_it_sets(self):
        whole = """#include <fenv.h>
        #include <math.h>
        uint16_t whole(uint16_t a) { volatile float x = a / 4.0f; return rintf(x); }
        """
        self.library(whole)
        self.library(whole + "__attribute__((constructor)) void up(void) { fesetround(FE_UPWARD); }", "up.so")
        sides = ["--lib=lib.so", "--symbol=whole", "--other-lib=up.so", "--other-symbol=whole"]
        result = self.result("f16_neg", *sides, command="equiv", status=1)
        self.assertEqual(result["mismatches"], 65536 * 3 // 8)

    def test_two_that_write_nothing_are_not_equal(self):
        idle = self.library(SUBJECT % ("static int f(void* c, const halfcheck_batch* b) { return 0; }", "1, 0, 0, f"))
        result = self.result("f16_neg", *idle, "--other-lib", "lib.so", command="equiv", status=3)
        self.assertIn("unwritten", result["reason"])


class Libraries(SweepTest):
    def test_a_symbol_is_called_with_its_own_types(self):
        library = self.library(
            "#include <math.h>\n_Float16 h(uint16_t a) { union { uint16_t u; _Float16 h; } x = {a}; return x.h; }\n"
            "uint16_t u(_Float16 a) { union { _Float16 h; uint16_t u; } x = {a}; return x.u; }\n"
            "double wide(uint16_t a) { return h(a); }\nuint16_t narrow(float a) { return u(a); }\n"
            "uint16_t byte(int8_t a) { return u(a); }\n_Bool less(uint16_t a, uint16_t b) { return h(a) < h(b); }"
        )
        for operation, symbol in [
            ("f16_to_f64", "wide"),
            ("f32_to_f16", "narrow"),
            ("i8_to_f16", "byte"),
            ("f16_lt", "less"),
        ]:
            self.assertEqual(
                self.result(operation, *library, "--symbol", symbol, "--level=quick")["id"], f"{operation}/cpu/lib"
            )
        self.result("f16_le", *library, "--symbol=less", "--level=quick", status=1)
        self.run_command("sweep", "f16_lt", *library, "--symbol=less", "--device=cuda", status=3)

    def test_a_kernel_gets_its_cases_and_a_crash_names_the_case(self):
        zeros = """#include <string.h>
        static int f(void* c, const halfcheck_instance_norm* n) {
          if (n->channels_last) *(volatile int*)0 = 0;
          memset(n->output, 0, 2 * n->images * n->channels * n->depth * n->height * n->width);
          return 0;
        }"""
        library = self.library(SUBJECT % (zeros, ".abi = 1, .instance_norm_forward = f"))
        result = self.result("instance_norm", *library, "--level=quick", status=1)
        self.assertIn("first fails at", result["envelope"][0]["limit"])
        env = {"ASAN_OPTIONS": "handle_segv=0"}  # or a sanitized build turns the signal into an exit
        result = self.result("instance_norm", *library, "--level=quick", "--layout=channels-last", status=3, env=env)
        self.assertRegex(result["reason"], "signal 11.*it was running")
        self.assert_refused(["sweep", "roi_pool", *library], "neither pass")

    def test_what_cannot_be_loaded_is_wrong_usage(self):
        plain = self.library("int f;")
        self.assert_refused(["sweep", "f16_neg", "--lib", "absent.so"], "absent.so")
        self.assert_refused(["sweep", "f16_neg", *plain], "halfcheck_subject_for", "--symbol")
        self.assert_refused(["sweep", "f16_neg", *plain, "--symbol", "g"], "does not export g")
        self.assert_refused(["sweep", "f16_neg", *plain, "--json", "lib.so"], "overwrite")
        later = self.library(SUBJECT % ("", "3"))
        self.assert_refused(["sweep", "f16_neg", *later], "ABI version 3")
        self.assert_refused(["sweep", "bf16_neg", *later], "no subject for bf16_neg")


class CodeThatDoesNotSurvive(SweepTest):
    def reason(self, statement, *arguments):
        expression = f"[a] {{ if (a == 0x1234) {{ {statement}; }} return {NEGATE}; }}()"
        result = self.negation(expression, "--include=cstdlib", "--include=stdexcept", *arguments, status=3)
        self.assertEqual((result["status"], result["coverage"]), ("error", "partial"))
        self.assertIn("(0x1234)", result["reason"])
        return result["reason"]

    def test_a_crash_an_exit_and_an_exception_are_errors_with_their_input(self):
        self.assertIn("signal 6", self.reason("std::abort()"))
        self.assertIn("exited with status 0", self.reason("std::_Exit(0)"))
        self.assertIn("mine", self.reason('throw std::runtime_error("mine")'))

    def test_a_hang_is_too(self):
        self.assertIn("hung", self.reason("for (volatile int i = 1; i;) {}", "--timeout=1"))

    def test_an_interrupt_of_a_hung_subject_leaves_a_partial_report_and_no_scratch(self):
        hang = f'(std::fclose(std::fopen("started", "w")), pause(), pause(), pause(), {NEGATE})'
        command = [HALFCHECK, "sweep", "f16_neg", "--device=cpu", "--bits", "--include=unistd.h", "--include=cstdio"]
        command += ["--expr", hang, "--timeout=100", "--json=r.json"]
        with subprocess.Popen(
            command, cwd=self.folder, env=os.environ | {"TMPDIR": str(self.folder)}, stdout=subprocess.PIPE
        ) as process:
            while not (self.folder / "started").exists() and process.poll() is None:
                time.sleep(0.05)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"INTERRUPTED", process.communicate(timeout=60)[0])
        self.assertTrue(self.load("r.json")["partial"])
        self.assertEqual(sorted(os.listdir(self.folder)), ["r.json", "started"])


class WrongUsage(SweepTest):
    def test_is_refused_before_anything_is_compiled(self):
        for arguments, cause in [
            (["sweep", "f16_ad", "--expr", "a"], "f16_add"),
            (["sweep", "f16_add"], "--expr"),
            (["sweep", "f16_add", "--expr", "a", "--lib", "x"], "either"),
            (["sweep", "f16_add", "--expr", "a", "+", "b"], "quotes"),
            (["sweep", "f16_add", "--expr", "a", "--rounding", "dwn"], "down"),
            (["sweep", "f16_add", "--expr", "a", "--geometry", "half"], "--geometry"),
            (["sweep", "roi_pool", "--expr", "a"], "--lib"),
            (["equiv", "f16_add", "--expr", "a"], "--other-expr"),
            (["equiv", "f16_add", "--expr", "a", "--other-expr", "b", "--max-ulp", "1"], "--max-ulp"),
        ]:
            self.assert_refused(arguments, cause)
