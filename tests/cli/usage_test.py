"""`list`, `explain`, and what wrong usage is told."""

from command import CommandTest


class List(CommandTest):
    def ids(self, *filters):
        options = [word for pattern in filters for word in ("--filter", pattern)]
        return self.run_command("list", *options).stdout.splitlines()

    def test_ids_are_unique_and_well_formed(self):
        ids = self.ids()
        self.assertEqual(len(ids), len(set(ids)))
        for name in ids:
            self.assertRegex(name, r"^\w+/(cpu|cuda)(/[A-Za-z0-9_.-]+){1,2}$")

    def test_names_checks_whether_or_not_they_can_run(self):
        self.assertLessEqual({"f16_gt/cuda/__hgt", "f32_to_f16/cpu/f16c/toward-zero"}, set(self.ids()))

    def test_a_star_crosses_slashes_and_filters_add_up(self):
        self.assertIn("f32_to_f16/cpu/f16c/toward-zero", self.ids("f32*zero"))
        self.assertEqual(len(self.ids("f16_gt/cuda/__hgt", "f16_gt/cuda/__hgt", "f16_lt/cuda/__hlt")), 2)


class Explain(CommandTest):
    def explained(self, *words):
        return self.run_command("explain", *words).stdout

    def test_a_pattern(self):
        self.assertIn("1.0009765625", self.explained("0x3c01"))
        self.assertIn("subnormal", self.explained("0x0001"))

    def test_a_tie_goes_to_even(self):
        self.assertRegex(self.explained("f32_to_f16", "1.00048828125"), r"nearest-even.*0x3c00")

    def test_a_negative_operand_is_not_an_option(self):
        self.assertIn("true", self.explained("f16_lt", "-inf", "-1"))


class WrongUsage(CommandTest):
    def test_unknown_names_get_the_nearest_valid_ones(self):
        self.assert_refused(["audti"], "audti", "audit")
        self.assert_refused(["audit", "--filtre", "x"], "--filtre", "--filter")
        self.assert_refused(["audit", "--device", "gpu"], "gpu", "cuda")
        self.assert_refused(["audit", "--level", "quik"], "quik", "quick")
        self.assert_refused(["audit", "--reference", "hots"], "host")
        self.assert_refused(["explain", "f16_gtt", "1", "2"], "f16_gtt", "f16_gt")

    def test_every_filter_must_match(self):
        self.assert_refused(["audit", "--filter", "f16_gt/*", "--filter", "f16_gtt/*"], "f16_gtt/*", "f16_gt/*")
        self.assert_refused(["list", "--filter", ""], "no check matches")

    def test_numbers_are_whole_and_in_range(self):
        for option, text in [("--threads", "0"), ("--threads", "2x"), ("--seed", "-1"), ("--seed", str(2**64))]:
            self.assert_refused(["audit", f"{option}={text}"], option, text)

    def test_operands_are_counted_and_checked(self):
        self.assert_refused(["explain", "f16_gt", "1"], "2")
        self.assert_refused(["explain", "0x13c01"], "0x13c01")

    def test_no_command_and_loose_words(self):
        self.assert_refused([], "command")
        self.assert_refused(["audit", "f16_gt"], "--filter")

    def test_control_characters_are_spelt_out(self):
        done = self.run_command("audit", "--filter", "a\x1b[2J\nb", status=2)
        self.assertNotIn("\x1b", done.stderr)
        self.assertEqual(done.stderr.count("\n"), 1)
