"""Gates for users' own code: names, baselines, joined reports, two builds, and waivers that name inputs."""

import re
import shlex
import shutil
import subprocess
import unittest
from datetime import datetime, timezone
from xml.etree import ElementTree

from command import CommandTest

ON_HOST = ["--device=cpu", "--level=quick", "--bits"]
RIGHT_SUMS = "3c00 3c00 4000\n4000 4000 4400\n"


class VectorTest(CommandTest):
    def judge(self, vectors, *options, operation="f16_add", status=0):
        self.write("v.txt", vectors)
        return self.run_command("judge", operation, "--vectors=v.txt", *options, status=status).stdout

    def ids(self, name):
        return [result["id"] for result in self.load(name)["results"]]


class Baselines(VectorTest):
    def test_a_change_that_still_passes_fails_against_the_subjects_part_of_a_baseline(self):
        def sweep(name, expression, *options, status=0):
            command = ["sweep", "f16_abs", *ON_HOST, "--name", name, f"--expr=uint16_t({expression})", *options]
            return self.run_command(*command, status=status).stdout

        sweep("mask", "a & 0x7fff", "--json=mask.json")
        self.judge(RIGHT_SUMS, "--name=chip", "--json=chip.json")
        self.run_command("merge", "mask.json", "chip.json", "--json=all.json")
        self.assertEqual(self.ids("all.json"), ["f16_abs/cpu/mask", "f16_add/cpu/chip"])
        self.assertIn("NO CHANGE", self.judge(RIGHT_SUMS, "--name=chip", "--baseline=all.json"))
        other_nans = "(a & 0x7fff) > 0x7c00 ? 0x7fff : a & 0x7fff"
        self.assertIn("changed f16_abs/cpu/mask", sweep("mask", other_nans, "--baseline=all.json", status=1))
        self.assertIn("gone f16_add/cpu/chip", self.judge(RIGHT_SUMS, "--name=new", "--baseline=all.json", status=1))

    def test_a_name_is_one_part_of_an_id(self):
        self.write("v.txt", RIGHT_SUMS)
        for name in ["", "a/b", "a@b", "a b"]:
            self.assert_refused(["judge", "f16_add", "--vectors=v.txt", "--name", name], "a name is made of")
            self.assert_refused(["sweep", "f16_abs", "--expr=a", "--name", name], "a name is made of")

    def test_the_files_of_diff_fail_on_a_change_and_not_on_an_old_failure(self):
        self.judge("3c00 3c00 4001\n", "--name=broken", "--json=broken.json", status=1)
        for file, nan in [("old", "7e00"), ("new", "7fff")]:
            self.judge(f"7e00 3c00 {nan}\n", "--name=nan", "--json=nan.json")
            self.run_command("merge", "broken.json", "nan.json", f"--json={file}.json", status=1)
        for new, status, failing, title in [
            ("new", 1, ["f16_add/cpu/nan"], "NOT COMPARABLE"),
            ("old", 0, [], "NO CHANGE"),
        ]:
            self.run_command("diff", "old.json", f"{new}.json", "--junit=d.xml", "--html=d.html", status=status)
            cases = list(ElementTree.parse(self.folder / "d.xml").iter("testcase"))
            self.assertEqual([case.get("name") for case in cases if len(case)], failing)
            self.assertEqual(len(cases), 2)
            self.assertIn(f"<title>halfcheck: {title}", (self.folder / "d.html").read_text()[:1000])
        self.assert_refused(["diff", "old.json", "new.json", "--html=old.json"], "overwrite")


class Joining(VectorTest):
    def test_each_result_keeps_its_own_replay_and_shards_are_merged_first(self):
        for index in range(2):
            self.judge(RIGHT_SUMS, "--name=good", f"--shard={index}/2", f"--json=s{index}.json")
        self.judge("3c00 3c00 4001\n", "--name=bad", "--json=bad.json", status=1)
        self.run_command("merge", "s1.json", "bad.json", "s0.json", "--json=all.json", status=1)
        self.assertEqual([result["cases"] for result in self.load("all.json")["results"]], [2, 1])
        replay = re.search("replay: halfcheck (.*)", self.run_command("merge", "all.json", status=1).stdout)[1]
        self.assertEqual(shlex.split(replay), ["judge", "f16_add", "--vectors=v.txt", "--name=bad"])
        self.assert_refused(["merge", "s0.json", "bad.json"], "s0.json lacks shards 1 of 2")
        self.assert_refused(["merge", "all.json", "bad.json"], "overlaps", "--name")

    def test_an_interrupted_run_among_whole_ones_is_no_pass(self):
        for name in "ab":
            self.judge(RIGHT_SUMS, f"--name={name}", f"--json={name}.json")
        self.write("b.json", (self.folder / "b.json").read_text().replace('"partial": false', '"partial": true'))
        self.assertIn("INTERRUPTED", self.run_command("merge", "a.json", "b.json", status=3).stdout)

    @unittest.skipUnless(shutil.which("git"), "Git is not installed")
    def test_a_report_says_when_and_on_which_commit(self):
        def git(*arguments):
            command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments]
            return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout.strip()

        self.judge(RIGHT_SUMS, "--json=r.json")
        self.assertNotIn("commit", self.load("r.json"))
        started = datetime.strptime(self.load("r.json")["started"], "%Y-%m-%dT%H:%M:%S%z")
        self.assertLess(abs((datetime.now(timezone.utc) - started).total_seconds()), 600)
        git("init")
        git("add", "v.txt")
        git("commit", "--message=Add vectors")
        for vectors, suffix in [(RIGHT_SUMS, ""), (RIGHT_SUMS * 2, "-dirty")]:
            self.judge(vectors, "--json=r.json")
            self.assertEqual(self.load("r.json")["commit"], git("rev-parse", "HEAD") + suffix)

    def test_portability_gives_a_report_that_diff_takes(self):
        command = ["portability", "--compiler=none", "k.cu"]
        self.write("k.cu", "float f(float x) { return x; }\n")
        self.run_command(*command, "--json=old.json")
        self.write("k.cu", "#include <cuda_fp16.h>\n__half f() { return std::numeric_limits<__half>::max(); }\n")
        self.run_command(*command, "--json=new.json", status=1)
        self.assertIn("k.cu:2", self.load("new.json")["results"][0]["diagnosis"])
        self.assertIn("pass -> fail", self.run_command("diff", "old.json", "new.json", status=1).stdout)
        self.assert_refused([*command, "--json=k.cu"], "overwrite")


class TwoBuilds(CommandTest):
    def test_they_share_no_inline_variable(self):
        self.write("mask.hpp", "#ifndef MASK\n#define MASK 0x7fff\n#endif\ninline volatile int mask = MASK;\n")
        command = ["equiv", "f16_abs", *ON_HOST, "--include=mask.hpp", "--expr=uint16_t(a & mask)"]
        report = self.report(*command, "--other-flag=-DMASK=0x7ffe", status=1)
        self.assertEqual(report["results"][0]["mismatches"], 0x8000)
        self.assertRegex(report["environment"]["flags"], "-O3; other: .*-DMASK=0x7ffe$")
        self.run_command(*command, "--other-flag=-O1")

    def test_a_build_that_fails_is_named(self):
        done = self.run_command("equiv", "f16_abs", *ON_HOST, "--expr=a", "--other-flag=--no-such-flag", status=3)
        self.assertIn("it does not compile", done.stdout)

    def test_a_library_takes_no_flag(self):
        self.assert_refused(["equiv", "f16_abs", "--lib=a.so", "--other-flag=-O1"], "--other-flag needs --expr")
        self.assert_refused(["equiv", "f16_abs", "--expr=a", "--other-lib=b.so", "--other-flag=-O1"], "--other-flag")


class WaiversByInput(VectorTest):
    # Each sum is wrong: -inf + 1, -inf + -2, 0.5 + NaN, and -0 + -0.
    WRONG = "fc00 3c00 0000\nfc00 c000 0000\n3800 7e00 0000\n8000 8000 0000\n"

    def waive(self, *conditions):
        waivers = [f'[[waiver]]\nid = "f16_add/cpu/k"\nwhere = "{each}"\nreason = "known"\n' for each in conditions]
        self.write("w.toml", "".join(waivers))
        return "--name=k", "--waivers=w.toml"

    def test_they_apply_only_if_they_leave_no_mismatch_out(self):
        rest = "b is nan or a is -0"
        for conditions, status in [
            (["a is -inf", "b is nan", "a is zero"], 0),
            (["Where a is \u2212inf", rest], 0),
            (["a is not finite and |b|<=2", "|a| < 1"], 0),
            (["a < -65504 or a is 0x1p-1 or b is -0.0"], 0),
            (["a is -inf"], 1),
            (["a is +inf", rest], 1),
            (["a is inf and b > -2", rest], 1),
            (["a is inf or b is nan or a is +0"], 1),
            (["b <= inf"], 1),
            (["c is not nan"], 1),
        ]:
            with self.subTest(conditions):
                self.judge(self.WRONG, *self.waive(*conditions), status=status)

    def test_one_survives_a_change_elsewhere_but_not_a_new_mismatch(self):
        options = self.waive("a is -inf")
        self.assertIn("waived f16_add/cpu/k: known", self.judge("fc00 3c00 0000\n" + RIGHT_SUMS, *options))
        shown = self.judge("fc00 3c00 0000\n3c01 0001 0000\n3e00 0002 0000\n", *options, status=1)
        (needed,) = re.findall("unused waiver .* other mismatches lie where (.*)", shown)
        self.run_command("judge", "f16_add", "--vectors=v.txt", *self.waive("a is -inf", needed))

    def test_shards_add_up_to_the_same_inputs(self):
        sweep = ["sweep", "f16_neg", *ON_HOST, "--expr=uint16_t(a > 0x3c00 && a < 0xc000 ? a : a ^ 0x8000)"]
        (whole,) = self.report(*sweep, status=1)["results"]
        self.assertEqual(whole["failing_inputs"][0], [["normal", "1.0009765625", "65504"]])
        self.assertEqual(whole["failing_inputs"][-1], [["normal", "-1.9990234375", "-6.103515625e-05"]])
        for index in range(3):
            self.run_command(*sweep, f"--shard={index}/3", f"--json={index}.json", status=1)
        (merged,) = self.report("merge", "2.json", "0.json", "1.json", status=1)["results"]
        self.assertEqual(merged["failing_inputs"], whole["failing_inputs"])

    def test_a_bad_condition_is_refused_with_its_line(self):
        self.write("v.txt", RIGHT_SUMS)
        for condition in [
            "x is inf",
            "a is",
            "a is big",
            "a is inf and",
            "a < nan",
            "a is -nan",
            "a != 1",
            "|a| < 0x0400",
            "a <= 1e999",
            "a >= 1e-999",
            "|a| is inf or",
        ]:
            command = ["judge", "f16_add", "--vectors=v.txt", *self.waive(condition)]
            self.assert_refused(command, "w.toml, line 3", "not a condition")
