"""`--lib`: the code that is judged is the library's own, and a report says all that it was made of."""

import subprocess

from sweep_test import NEGATE, SUBJECT, SweepTest

MASK = "uint16_t mask(void) {{ return {}; }}"
USES_MASK = "uint16_t mask(void); uint16_t neg(uint16_t a) { return a ^ mask(); }"
BESIDE = ["-L.", "-Wl,-rpath,$ORIGIN"]
TANH = """float tanhf(float);
uint16_t f(uint16_t a) { union { uint16_t u; _Float16 h; } x = {a}; x.h = tanhf(x.h); return x.u; }
"""
WRONG_TANH = "float tanhf(float x) { return x; }"


class Binding(SweepTest):
    def tanh(self, library, status):
        return self.result("f16_tanh", *library, "--symbol=f", "--max-ulp=1", status=status)

    def test_a_library_calls_its_own_function_and_not_the_systems(self):
        self.tanh(self.library(TANH), 0)
        self.tanh(self.library(TANH + WRONG_TANH, "own.so", "-fno-builtin"), 1)

    def test_and_that_of_its_dependency_even_if_halfcheck_has_loaded_one_of_that_name(self):
        for name in ("libmine.so", "libgomp.so.1"):
            self.library(WRONG_TANH, name, f"-Wl,-soname,{name}")
            command = [
                "cc",
                "-shared",
                "-fPIC",
                "-include",
                "stdint.h",
                self.write("f.c", TANH),
                name,
                *BESIDE,
                "-olib.so",
            ]
            subprocess.run(command, cwd=self.folder, check=True)
            self.tanh(["--lib=lib.so"], 1)

    def test_so_does_an_expression(self):
        self.write(
            "own.h",
            'extern "C" __attribute__((noinline)) float tanhf(float x) noexcept { return x; }\n'
            + TANH.partition("\n")[2],
        )
        options = ["--bits", "--include=own.h", "--flag=-fno-builtin", "--expr=f(a)", "--max-ulp=1"]
        self.result("f16_tanh", *options, status=1)

    def test_a_symbol_that_it_leaves_undefined_is_named_in_the_verdict(self):
        command = ["cc", "-shared", "-fPIC", "-include", "stdint.h", self.write("f.c", TANH), "-olib.so"]
        subprocess.run(command, cwd=self.folder, check=True)
        shown = self.run_command("sweep", "f16_tanh", "--lib=lib.so", "--symbol=f", "--max-ulp=1").stdout
        self.assertRegex(shown.splitlines()[-1], "^PASS.*tanhf, which was taken from .*libm")

    def test_an_entry_that_only_a_dependency_defines_is_refused(self):
        self.library(SUBJECT % ("uint16_t neg(uint16_t a) { return a ^ 0x8000; }", "1"), "libdep.so")
        library = self.library("int unrelated;", "lib.so", *BESIDE, "-Wl,--no-as-needed", "-ldep")
        self.assert_refused(["sweep", "f16_neg", *library, "--symbol=neg"], "does not define neg", "libdep.so")
        self.assert_refused(["sweep", "f16_neg", *library], "does not define halfcheck_subject_for")

    def test_a_name_that_the_linker_would_expand_is_refused(self):
        self.library("uint16_t neg(uint16_t a) { return a; }", "$PLATFORM.so")
        self.assert_refused(["sweep", "f16_neg", "--lib=$PLATFORM.so", "--symbol=neg"], "with $PLATFORM in it")


class Identity(SweepTest):
    def assert_shards_follow(self, rebuild, subject, cause, **options):
        for name, shard, mask in [("a", 0, "0x8000"), ("b", 1, "0x8000"), ("c", 1, "0x8000 | (mask == 0)")]:
            rebuild(MASK.format(mask) + ("int more;" if name == "c" else ""))
            self.result("f16_neg", *subject, f"--shard={shard}/2", **options)
            (self.folder / "report.json").rename(self.folder / name)
        self.assertEqual(self.report("merge", "a", "b")["results"][0]["coverage"], "exhaustive")
        self.assert_refused(["merge", "a", "c"], cause)

    def rebuild_mask(self, source):
        self.library(source, "libmask.so")

    def test_covers_a_dependency_of_a_dependency(self):
        self.rebuild_mask(MASK.format(0))
        self.library(USES_MASK, "libmiddle.so", *BESIDE, "-lmask")
        library = self.library(
            "uint16_t neg(uint16_t); uint16_t f(uint16_t a) { return neg(a); }", "lib.so", *BESIDE, "-lmiddle"
        )
        self.assert_shards_follow(self.rebuild_mask, [*library, "--symbol=f"], "libmask.so")
        self.assertRegex(self.run_command("diff", "b", "c").stdout, "source: .*\n  libmask.so: 0x.* -> 0x")

    def test_covers_what_the_library_loads_as_it_runs(self):
        source = """#include <dlfcn.h>
        uint16_t neg(uint16_t a) {
          uint16_t (*mask)(void) = dlsym(dlopen("./libmask.so", RTLD_NOW), "mask");
          return a ^ mask();
        }"""
        self.assert_shards_follow(self.rebuild_mask, [*self.library(source), "--symbol=neg"], "libmask.so")

    def test_covers_an_object_that_an_expression_links(self):
        def rebuild(source):
            self.library(source, "mask.o", "-c")

        self.write("mask.h", 'extern "C" uint16_t mask();')
        subject = ["--bits", "--include=mask.h", "--flag=mask.o", "--expr=uint16_t(a ^ mask())"]
        self.assert_shards_follow(rebuild, subject, "--expr")


class Replay(SweepTest):
    def test_has_the_variables_that_chose_the_code(self):
        (self.folder / "a b").mkdir()
        self.library(MASK.format(1), "a b/libmask.so")
        library = [*self.library(USES_MASK, "lib.so", "-La b", "-lmask"), "--symbol=neg"]
        env = {"LD_LIBRARY_PATH": "a b", "CXX": self.script("cxx", 'exec c++ "$@"')}
        shown = self.run_command("sweep", "f16_neg", *library, env=env, status=1).stdout
        self.assertIn("replay: LD_LIBRARY_PATH='a b' halfcheck sweep", shown)
        shown = self.run_command(
            "sweep", "f16_abs", "--device=cpu", "--bits", "--expr", NEGATE, env=env, status=1
        ).stdout
        self.assertRegex(shown, f"replay: .*CXX={env['CXX']} .*halfcheck sweep")
