"""`diff`, --baseline and --waivers."""

import json
import re

from command import ROOT, CommandTest

AUDIT = ["audit", "--device=cpu", "--filter=f16_to_f32/*/eigen", "--filter=f32_to_f16/cpu/eigen"]


class GatesTest(CommandTest):
    def save(self, name, *arguments, **options):
        self.run_command(*arguments, "--json", name, **options)
        return self.load(name)

    def judged(self, name, result, *arguments, status):
        command = ["judge", "f16_neg", "--vectors=-", *arguments]
        return self.save(name, *command, stdin=f"3c00 {result}".encode(), status=status)


class Diff(GatesTest):
    def test_timing_and_the_environment_are_no_change_but_the_latter_is_shown(self):
        self.save("old", *AUDIT)
        new = self.save("new", *AUDIT, "--threads=1")
        self.assertRegex(self.run_command("diff", "old", "new").stdout, "^NO CHANGE: .* 2 unchanged")
        new["environment"]["cuda"] = "99"
        (self.folder / "new").write_bytes(b"\xef\xbb\xbf" + json.dumps(new, indent=1).replace("\n", "\r\n").encode())
        self.assertRegex(self.run_command("diff", "old", "new").stdout, "cuda: .* -> 99")

    def test_a_changed_digest_is_a_change_though_both_pass_and_is_narrowed(self):
        for name, payload in [("old", 0), ("new", 1)]:
            expression = f"uint16_t(a ^ 0x8000 ^ (a == 0x7e00) * {payload})"
            self.save(name, "sweep", "f16_neg", "--device=cpu", "--bits", "--expr", expression)
        shown = self.run_command("diff", "old", "new", status=1).stdout
        self.assertRegex(shown, "changed f16_neg/cpu/expr\n  digest: .* within inputs 0x7000 to 0x7fff\n")

    def test_a_control_character_survives_the_replay_command(self):
        name = "a\t'b\\"
        (self.folder / name).write_text("3c00 bc01")
        shown = self.run_command("judge", "f16_neg", "--vectors", name, status=1).stdout
        self.assertIn(r"$'a\x09\'b\\'", shown)

    def test_other_inputs_are_not_comparable(self):
        self.save("old", *AUDIT)
        self.save("new", *AUDIT, "--seed=2")
        shown = self.run_command("diff", "old", "new", status=1).stdout
        self.assertIn("not comparable f32_to_f16/cpu/eigen", shown)
        self.assertNotIn("f16_to_f32", shown)

    def test_a_check_that_is_gone_or_newly_skipped_is_a_change_and_skips_alone_prove_nothing(self):
        self.save("old", *AUDIT)
        self.save("fewer", *AUDIT[:-1])
        self.save("skipped", "audit", "--device=cuda", *AUDIT[2:], status=3)
        self.assertIn("gone f32_to_f16/cpu/eigen", self.run_command("diff", "old", "fewer", status=1).stdout)
        self.assertIn("new f32_to_f16/cpu/eigen", self.run_command("diff", "fewer", "old").stdout)
        self.assertIn("newly skipped", self.run_command("diff", "old", "skipped", status=1).stdout)
        self.run_command("diff", "skipped", "skipped", status=3)

    def test_a_baseline_gates_the_checks_that_were_chosen(self):
        old = self.save("old", *AUDIT)
        self.assertNotIn("family", self.run_command(*AUDIT[:-1], "--baseline=old").stdout)
        old["results"][0]["max_ulp"] = 3
        (self.folder / "old").write_text(json.dumps(old))
        shown = self.run_command(*AUDIT, "--baseline=old", "--junit=r.xml", "--html=r.html", status=1).stdout
        self.assertIn("ULPs: 3 -> 0", shown)
        self.assertRegex((self.folder / "r.xml").read_text(), "<error.*ULPs: 3 -&gt; 0")
        self.assertIn("ULPs: 3 -&gt; 0", (self.folder / "r.html").read_text())
        self.assert_refused([*AUDIT, "--baseline=old", "--json=./old"], "overwrite")

    def test_every_reader_refuses_a_verdict_that_its_counts_deny(self):
        self.save("old", *AUDIT)
        text = (self.folder / "old").read_text()
        for old, new, cause in [
            ('"mismatches":0,"unjudged"', '"mismatches":5,"unjudged"', "damaged"),
            ('"unjudged":0', '"unjudged":5', "damaged"),
            ('"status":"pass"', '"status":"waived"', "damaged"),
            ('"cases":65536', '"cases":6553', "damaged"),
            ('"status":"pass"', '"status":"fail","status":"pass"', '"status" twice'),
        ]:
            self.write("bad", text.replace(old, new))
            for command in (
                ["diff", "old", "bad"],
                ["diff", "bad", "old"],
                ["merge", "bad"],
                [*AUDIT, "--baseline=bad"],
            ):
                self.assert_refused(command, "bad", cause)

    def test_an_interrupted_run_proves_nothing(self):
        self.write("partial", json.dumps(self.save("old", *AUDIT) | {"partial": True}))
        self.assertRegex(
            self.run_command("diff", "old", "partial", status=3).stdout, "new run was interrupted\nINCOMPLETE"
        )
        self.assertIn("old run was interrupted", self.run_command(*AUDIT, "--baseline=partial", status=3).stdout)

    def test_a_new_check_that_is_skipped_or_waived_is_a_change(self):
        self.save("old", *AUDIT[:-1])
        for name, status in [("f16_neg/cuda/__hneg", "skipped"), ("f64_to_f16/cpu/eigen", "waived")]:
            self.save("new", *AUDIT[:-1], f"--filter={name}")
            self.assertIn(f"new {name}: {status} (", self.run_command("diff", "old", "new", status=1).stdout)

    def test_the_reports_of_the_first_release_compare(self):
        for path in (ROOT / "tests/data/release_0.1.0/schema_1.json", *(ROOT / "docs/audits").iterdir()):
            self.assertIn("NO CHANGE", self.run_command("diff", path, path).stdout)

    def test_all_stored_text_stays_text_on_a_terminal(self):
        def corrupted(value, key=""):
            if isinstance(value, dict):
                rename = key in ("classes", "mismatches_by_region")
                return {(corrupted(name) if rename else name): corrupted(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [corrupted(item, key) for item in value]
            is_text = isinstance(value, str) and not re.search("status|coverage|level|digest|map", key)
            return value + "\x1b[2J\x9b\u202e\nPASS" if is_text else value

        fixture = ROOT / "tests/data/release_0.1.0/schema_1.json"
        report = json.loads(fixture.read_text()) | {"fallback": "", "unused_waivers": [""]}
        report["environment"] |= {"variables": {"CXX": ""}, "files": {"lib.so": ""}}
        for result in report["results"]:
            result["notes"] = [""] if result["status"] in ("fail", "waived") else []
        self.write("r", json.dumps(corrupted(report)))
        for command in (["merge", "r"], ["diff", fixture, "r"]):
            shown = self.run_command(*command, status=1).stdout
            self.assertIn(r"\x1b[2J\xc2\x9b\xe2\x80\xae\x0aPASS", shown)
            self.assertNotRegex(shown, "[\x1b\x9b\u202e]|\nPASS")

    def test_files_past_the_limits_are_refused(self):
        (self.folder / "deep").write_text("[" * 100000)
        self.assert_refused(["diff", "deep", "deep"], "more than 32 deep")
        self.assert_refused(["diff", "/dev/zero", "deep"], "64 MiB")
        self.assert_refused([*AUDIT, "--baseline=absent"], "absent")


class Waivers(GatesTest):
    def waivers(self, text):
        self.write("w.toml", text)
        return "--waivers=w.toml"

    def test_apply_only_while_the_deviation_is_the_same(self):
        (failure,) = self.judged("r", "bc01", status=1)["results"]
        waiver = f'[[waiver]]\r\nid = "{failure["id"]}"\r\ncount = 1\r\ndigest = "{failure["digest"]}"\r\n'
        waiver += 'reason = "known" # v2.4'
        option = self.waivers("\ufeff" + waiver)
        self.run_command("merge", "r", option)
        waived = self.judged("r", "bc01", option, status=0)
        self.assertEqual([waived["results"][0][key] for key in ("status", "reason")], ["waived", "known"])
        self.assertNotIn("unused_waivers", waived)
        self.assertNotIn("unused", self.run_command("merge", "r", option).stdout)
        self.run_command("judge", "f16_neg", "--vectors=-", option, stdin=b"4000 bc01", status=1)
        self.assertIn("has changed", self.judged("r", "bc02", option, status=1)["unused_waivers"][0])
        self.assertIn("status is pass", self.judged("r", "bc00", option, status=0)["unused_waivers"][0])
        self.assertIn("unused waiver f16_neg/cpu/vectors", self.run_command(*AUDIT, option).stdout)
        self.judged("r", "bc01", self.waivers(waiver.replace("count = 1", "count = 2")), status=1)

    def test_a_bad_file_is_refused_with_its_line(self):
        whole = '\n[[waiver]]\nid = "a"\ncount = 1\ndigest = "0x0123456789abcdef"\nreason = "r"'
        for old, new, cause in [
            ('reason = "r"', "", "line 2: the waiver needs its reason"),
            ("count", "cuont", "line 4: unknown key 'cuont'"),
            ("count = 1", "count = 0", "count"),
            ("cdef", "", "16 hex digits"),
            ("[[waiver]]", "[waiver]", "[[waiver]]"),
            ('"a"', '"a', "line 3"),
            ("count", "a." * 200000 + "count", "line 4: a waiver has no dotted key"),
            ("[[waiver]]", "[" + "'a'." * 200000 + "a]", "dotted"),
            ('"r"', "'''a.''''\n" + "a." * 200000 + "a = 1", "line 7: a waiver has no dotted key"),
            ('"r"', "[" * 200000, "line 6"),
        ]:
            self.assert_refused([*AUDIT, self.waivers(whole.replace(old, new))], "w.toml", cause)


class TensorInputs(GatesTest):
    def judge(self, epsilon="1e-5", **files):
        folder = ROOT / "tests/data/instance_norm/offset1000"
        files = {"input": "input", "scale": "scale", "bias": "bias", "output": "../normal/output_cudnn"} | files
        options = [f"--{option}={folder / name}.npy" for option, name in files.items()]
        return ["judge", "instance_norm", f"--epsilon={epsilon}", *options]

    def test_shards_and_baselines_do_not_cross_a_change_of_files(self):
        self.save("whole", *self.judge(), status=1)
        self.save("0", *self.judge(), "--shard=0/2", status=1)
        self.save("1", *self.judge(), "--shard=1/2")
        self.run_command("merge", "0", "1", status=1)
        for change, cause in [
            ({"bias": "scale"}, "--bias"),
            ({"output": "input"}, "--output"),
            ({"epsilon": 1}, "inputs"),
        ]:
            self.save("1", *self.judge(**change), "--shard=1/2")
            self.assert_refused(["merge", "0", "1"], cause)
        self.save("other", *self.judge(epsilon="1.00001e-5"), status=1)
        self.assertIn("not comparable instance_norm", self.run_command("diff", "whole", "other", status=1).stdout)

    def test_a_waiver_is_tied_to_the_inputs_that_it_names(self):
        (failure,) = self.save("r", *self.judge(), status=1)["results"]
        waiver = '[[waiver]]\nid = "{id}"\ncount = {mismatches}\ndigest = "{digest}"\nreason = "r."\n'.format(**failure)
        tie = f'inputs = "{failure["inputs"]}"'
        self.write("w.toml", waiver)
        self.assertIn(tie, self.run_command(*self.judge(), "--waivers=w.toml").stdout)
        self.write("w.toml", waiver + tie)
        self.assertNotIn(tie, self.run_command(*self.judge(), "--waivers=w.toml").stdout)
        other = self.save("r", *self.judge(epsilon="1.00001e-5"), "--waivers=w.toml", status=1)
        self.assertEqual(
            [other["results"][0][key] for key in ("digest", "mismatches")], [failure["digest"], failure["mismatches"]]
        )
        self.assertIn("the inputs have changed", other["unused_waivers"][0])
