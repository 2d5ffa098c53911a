"""`judge f16_mma --vectors` and `explain f16_mma`, against recorded results and a simulator in fractions."""

import math
import random
import shlex
import struct
from fractions import Fraction

from command import ROOT, CommandTest

RECORDED = ROOT / "tests/data/h200"
FORMATS = {"f16_mma": (5, 10), "bf16_mma": (8, 7)}
FLOAT = (8, 23)
TWO = Fraction(2)


def decode(bits, widths, flushes=False):
    """The value of a finite pattern, and the exponent that its field stands for."""
    exponent_bits, fraction_bits = widths
    field, fraction = divmod(bits % (1 << exponent_bits + fraction_bits), 1 << fraction_bits)
    exponent = max(field, 1) - (1 << exponent_bits - 1) + 1
    significand = fraction + (1 << fraction_bits) if field else 0 if flushes else fraction
    return (-1) ** (bits >> exponent_bits + fraction_bits) * significand * TWO ** (exponent - fraction_bits), exponent


def binade(value):
    guess = abs(value.numerator).bit_length() - value.denominator.bit_length()
    return guess - (abs(value) < TWO**guess)


def to_float(value, rounding):
    unit = TWO ** (max(binade(value), -126) - 23) if value else 1
    return struct.unpack(">I", struct.pack(">f", rounding(value / unit) * unit))[0]


def simulate(name, operands, block=16, kept=25, least=-133, terms=math.trunc, total=math.trunc, **faults):
    """It is for finite operands and sums."""
    flushes = faults.get("flushes", False)
    factors = [decode(bits, FORMATS[name], flushes) for bits in operands[:32]]
    products = [(a * b, i + j) for (a, i), (b, j) in zip(factors[:16], factors[16:], strict=True)]
    c = operands[32]
    for first in range(0, 16, block):
        group = [term for term in (decode(c, FLOAT, flushes), *products[first : first + block]) if term[0]]
        top = max([least, *(binade(value) if faults.get("normalises") else exponent for value, exponent in group)])
        unit = TWO ** (top - kept)
        c = to_float(sum((terms(value / unit) * unit for value, _ in group), Fraction()), total)
    return c


def seeded(name, count=120):
    """Rows of like size, so that they cancel: near 1, subnormal, and with products near the least float."""
    draw = random.Random(7)
    exponent_bits, fraction_bits = FORMATS[name]
    bias = (1 << exponent_bits - 1) - 1
    for n in range(count):
        base = (bias - 3, 0, max(bias - 73, 2))[n % 3]
        fields = [base + draw.randrange(6) for _ in range(32)]
        row = [draw.getrandbits(1) << 15 | field << fraction_bits | draw.getrandbits(fraction_bits) for field in fields]
        yield [*row, 0 if n % 3 else draw.getrandbits(1) << 31 | 0x3F000000 + draw.getrandbits(25)]


def line(operands, result, separator=" "):
    return separator.join([*(f"{bits:04x}" for bits in operands[:32]), f"{operands[32]:08x}", f"{result:08x}"]) + "\n"


def simulated(name, **model):
    return "".join(line(row, simulate(name, row, **model)) for row in seeded(name))


def short(a, b, c, result):
    return line([*a, *[0] * (16 - len(a)), *b, *[0] * (16 - len(b)), c], result)


class MmaTest(CommandTest):
    def judge(self, name, text, *options, status=0):
        return self.report("judge", name, "--vectors", "-", *options, stdin=text.encode(), status=status)["results"][0]


class Model(MmaTest):
    def test_every_result_that_an_h200_gave_passes(self):
        for name in FORMATS:
            result = self.judge(name, (RECORDED / f"{name}.txt").read_text())
            self.assertEqual((result["id"], result["cases"], result["coverage"]), (f"{name}/cpu/vectors", 512, "given"))

    def test_they_fail_as_another_architectures(self):
        for name in FORMATS:
            result = self.judge(name, (RECORDED / f"{name}.txt").read_text(), "--model", "ampere", status=1)
            self.assertEqual(result["diagnosis"], "matches --model hopper")

    def test_each_architecture_has_its_published_parameters(self):
        rows = {"volta": (4, 23, -133), "ampere": (8, 24, -132), "ada": (8, 24, -132), "blackwell": (16, 25, -133)}
        for model, (block, kept, least) in rows.items():
            for name in ["f16_mma"] if model == "volta" else FORMATS:
                result = self.judge(name, simulated(name, block=block, kept=kept, least=least), "--model", model)
                self.assertIn("has not been run", result["notes"][0])

    def test_a_half_accumulator_rounds_to_nearest_even(self):
        def half(a, b, c, result):
            return " ".join(f"{bits:04x}" for bits in [*a, *[0] * (16 - len(a)), *b, *[0] * (16 - len(b)), c, result])

        right = [
            ([0x1000], [0x3C00], 0x3C00, 0x3C00),  # 1 + 2^-11
            ([0x1000], [0x3C00], 0x3C01, 0x3C02),
            ([0x1000, 0x0001], [0x3C00, 0x3800], 0x3C00, 0x3C01),  # 2^-25 more is kept
            ([0x1000, 0x0001], [0x3C00, 0x3400], 0x3C00, 0x3C00),  # and 2^-26 is cut
            ([0x4C00], [0x3C00], 0x7BFF, 0x7C00),
        ]
        self.judge("f16_mma_f16", "".join(half(*case) + "\n" for case in right))
        self.judge("f16_mma_f16", half(*right[1][:3], 0x3C01) + "\n", status=1)

    def test_tf32_has_eight_products_and_ten_fraction_bits(self):
        factors = "3f803fff " * 8 + "3f800000 " * 8
        self.assertEqual(self.judge("tf32_mma", factors + "00000000 41002000\n")["cases"], 1)
        self.judge("tf32_mma", factors + "00000000 41003fff\n", status=1)

    def test_zeros_overflow_and_what_is_not_finite(self):
        right = [
            ([0x8000] * 16, [0x3F80] * 16, 0x80000000, 0),
            ([0x8001], [0x0001], 0, 0),
            ([0x7F00], [0x4000], 0, 0x7F800000),
            ([0xFF00], [0x4000], 0, 0xFF800000),
            ([0x7F00, 0xFF00], [0x7F00, 0x7F00], 0x3F800000, 0),
            ([0x7300], [0x3F80], 0x7F7FFFFF, 0x7F7FFFFF),
            ([0xFF80], [0x0001], 0x7F7FFFFF, 0xFF800000),
            ([0x7F80], [0x0000], 0, 0xFFC00000),
            ([0x7F80], [0x3F80], 0xFF800000, 0x7FFFFFFF),
            ([0x3F80], [0x3F80], 0x7F800001, 0x7FFFFFFF),
        ]
        self.judge("bf16_mma", "".join(short(*case) for case in right))
        wrong = [(a, b, c, 0x7F800000 if d % 2**31 > 0x7F800000 else d ^ 2**31) for a, b, c, d in right]
        self.assertEqual(self.judge("bf16_mma", "".join(short(*case) for case in wrong), status=1)["mismatches"], 10)

    def test_a_simulators_faults_are_named(self):
        faults = {
            "normalises the terms": {"normalises": True},
            "flushes subnormal": {"flushes": True},
            "two's complement": {"terms": math.floor},
            "rounds the terms to nearest": {"terms": round},
            "rounds the sum to nearest": {"total": round},
            "blocks of 16 products, terms cut to 26 fraction bits, sums rounded toward-zero": {"kept": 26},
            "blocks of 8 products, terms cut to 25 fraction bits": {"block": 8},
            "blocks of 16 products, exact terms, sums rounded nearest-even": {"kept": 400, "total": round},
            "one product at a time, exact terms, sums rounded nearest-even": {"block": 1, "kept": 400, "total": round},
        }
        for cause, fault in faults.items():
            self.assertIn(cause, self.judge("f16_mma", simulated("f16_mma", **fault), status=1)["diagnosis"])

    def test_no_cause_is_named_for_a_flipped_bit(self):
        text = "".join(line(row, simulate("f16_mma", row) ^ (n % 5 == 4)) for n, row in enumerate(seeded("f16_mma")))
        result = self.judge("f16_mma", text, status=1)
        self.assertEqual((result["mismatches"], result["diagnosis"]), (24, None))
        self.assertEqual((result["witnesses"][0]["place"], len(result["witnesses"][0]["inputs"])), ("line 5", 33))


class Files(MmaTest):
    ROWS = tuple(seeded("f16_mma", 3))
    CSV = "".join(line(row, simulate("f16_mma", row), ",") for row in ROWS)

    def assert_bad(self, text, *causes):
        self.assert_refused(["judge", "f16_mma", "--vectors", "-"], *causes, stdin=text.encode())

    def test_a_header_changes_nothing(self):
        digest = self.judge("f16_mma", self.CSV)["digest"]
        for form, last in (("{}{}", "d"), ("{}_{}", "result"), ("{}[{}]", "D")):
            names = [form.format(letter, k) for letter in "ab" for k in range(16)]
            text = "\ufeff" + ",".join([*names, "c", last]) + "\r\n" + self.CSV.replace("\n", "\r\n")
            self.assertEqual(self.judge("f16_mma", text)["digest"], digest)

    def test_a_header_under_a_title_is_no_vector(self):
        names = ",".join([*(f"{letter}{k}" for letter in "ab" for k in range(16)), "c", "d"])
        for title in ("sep=,", "Dot products" + "," * 33):
            result = self.judge("f16_mma", f"{title}\n{names}\n{self.CSV}")
            self.assertEqual(result["digest"], self.judge("f16_mma", self.CSV)["digest"])

    def test_columns_in_another_order_are_refused(self):
        paired = [f"{letter}{k}" for k in range(16) for letter in "ab"]
        self.assert_bad(",".join([*paired, "c", "d"]) + "\n" + self.CSV, "'b0' in column 2")
        self.assert_bad(",".join(["c", *sorted(paired), "d"]) + "\n" + self.CSV, "'c' in column 1")
        self.assert_bad(",".join([*sorted(paired), "result", "c"]) + "\n" + self.CSV, "'result' in column 33")

    def test_lines_of_another_length_are_refused(self):
        self.assert_bad("7," + self.CSV, "line 1", "35 fields", "16 of a, 16 of b, c and a result")
        self.assert_bad(self.CSV[:-30], "line 3", "cut short")
        self.assert_bad(self.CSV[:-3], "line 3", "cut short")
        self.assert_bad("# none\n", "holds no vectors")

    def test_shards_merge_to_the_whole(self):
        path = str(RECORDED / "f16_mma.txt")
        command = ["judge", "f16_mma", "--vectors", path, "--model", "ada"]
        for k in range(3):
            self.run_command(*command, "--shard", f"{k}/3", "--json", f"{k}.json", status=1)
        merged = self.report("merge", "0.json", "1.json", "2.json", status=1)["results"][0]
        whole = self.report(*command, status=1)["results"][0]
        for key in ("digest", "cases", "mismatches", "witnesses", "coverage"):
            self.assertEqual(merged[key], whole[key])

    def test_wrong_usage_names_its_cause(self):
        self.assert_refused(["judge", "bf16_mma", "--vectors", "-", "--model", "volta"], "volta has no bf16_mma")
        self.assert_refused(["judge", "f16_mma", "--vectors", "-", "--model", "hoper"], "nearest: hopper")
        self.assert_refused(["judge", "f16_mma", "--vectors", "-", "--max-ulp", "1"], "--max-ulp", "not of f16_mma")
        self.assert_refused(["judge", "f16_add", "--vectors", "-", "--model", "ada"], "--model", "not of f16_add")
        self.assert_refused(["sweep", "f16_mma", "--expr", "a"], "judge f16_mma --vectors")
        self.assert_refused(["explain", "f16_mma", "1", "2"], "as many of b")
        self.assert_refused(["explain", "f16_add", "1", "2", "--model", "ada"], "--model")


class Explain(MmaTest):
    def test_it_shows_what_each_term_loses(self):
        text = self.run_command("explain", "f16_mma", "1.5", "-0x1p-12", "1.5", "0x1.8p-13", "-2").stdout
        self.assertIn("the exponent is 1, so a unit is 2^-24", text)
        self.assertRegex(text, r"\(0x8c00\) \* .* +-25 +-0\.75 +-0\n")
        self.assertRegex(text, r"result +0\.25 \(0x3e800000\)\ncorrectly rounded +\S+ \(0x3e7ffffd\)")

    def test_a_failure_gives_the_command_that_explains_it(self):
        result = self.judge("f16_mma", (RECORDED / "f16_mma.txt").read_text(), "--model", "volta", status=1)
        text = self.run_command(*shlex.split(result["notes"][-1].split("halfcheck ")[1])).stdout
        self.assertEqual(text.count("\nblock "), 4)
        self.assertRegex(text, rf"\nresult .*\({result['witnesses'][0]['want']}\)")
