"""`diff`, --baseline and --waivers."""

import json

from command import CommandTest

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

    def test_files_past_the_limits_are_refused(self):
        (self.folder / "deep").write_text("[" * 100000)
        self.assert_refused(["diff", "deep", "deep"], "more than 32 deep")
        self.assert_refused(["diff", "/dev/zero", "deep"], "64 MiB")
        self.assert_refused([*AUDIT, "--baseline=absent"], "absent")


class Waivers(GatesTest):
    def write(self, text):
        (self.folder / "w.toml").write_bytes(text.encode())
        return "--waivers=w.toml"

    def test_apply_only_while_the_deviation_is_the_same(self):
        (failure,) = self.judged("r", "bc01", status=1)["results"]
        waiver = (
            f'[[waiver]]\r\nid = "{failure["id"]}"\r\ncount = 1\r\ndigest = "{failure["digest"]}"\r\nreason = "known"'
        )
        option = self.write("\ufeff" + waiver)
        self.run_command("merge", "r", option)
        waived = self.judged("r", "bc01", option, status=0)
        self.assertEqual([waived["results"][0][key] for key in ("status", "reason")], ["waived", "known"])
        self.assertNotIn("unused_waivers", waived)
        self.assertNotIn("unused", self.run_command("merge", "r", option).stdout)
        self.run_command("judge", "f16_neg", "--vectors=-", option, stdin=b"4000 bc01", status=1)
        self.assertIn("has changed", self.judged("r", "bc02", option, status=1)["unused_waivers"][0])
        self.assertIn("status is pass", self.judged("r", "bc00", option, status=0)["unused_waivers"][0])
        self.assertIn("unused waiver f16_neg/cpu/vectors", self.run_command(*AUDIT, option).stdout)
        self.judged("r", "bc01", self.write(waiver.replace("count = 1", "count = 2")), status=1)

    def test_a_bad_file_is_refused_with_its_line(self):
        whole = '\n[[waiver]]\nid = "a"\ncount = 1\ndigest = "0x0123456789abcdef"\nreason = "r"'
        for old, new, cause in [
            ('reason = "r"', "", "line 2: the waiver needs its reason"),
            ("count", "cuont", "line 4: unknown key 'cuont'"),
            ("count = 1", "count = 0", "count"),
            ("cdef", "", "16 hex digits"),
            ("[[waiver]]", "[waiver]", "[[waiver]]"),
            ('"a"', '"a', "line 3"),
        ]:
            self.assert_refused([*AUDIT, self.write(whole.replace(old, new))], "w.toml", cause)
