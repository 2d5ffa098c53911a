"""`judge instance_norm`: recorded outputs of real kernels, both passes in both layouts, and bad input."""

import math
import random
import struct
from collections.abc import Sequence
from itertools import product

from command import ROOT, CommandTest

RECORDED = ROOT / "tests/data/instance_norm"
KERNELS = ("pytorch", "cudnn", "tensorrt", "all_half", "one_pass_float")
FAILURES = {
    ("normal", "all_half"): "half",
    ("offset1000", "all_half"): "half",
    ("offset1000", "one_pass_float"): "one-pass variance",
    ("subnormal", "all_half"): "half",
    ("constant", "one_pass_float"): "one-pass variance",
}


def recorded(case: str, kernel: str) -> list[str]:
    files = {"input": "input", "scale": "scale", "bias": "bias", "output": f"output_{kernel}"}
    options = [f"--{option}={RECORDED / case / name}.npy" for option, name in files.items()]
    return ["judge", "instance_norm", "--epsilon=1e-5", *options]


class Recorded(CommandTest):
    def test_every_verdict(self) -> None:
        for case, kernel in product(("normal", "offset1000", "subnormal", "constant"), KERNELS):
            with self.subTest(case=case, kernel=kernel):
                cause = FAILURES.get((case, kernel))
                (result,) = self.report(*recorded(case, kernel), status=1 if cause else 0)["results"]
                self.assertEqual(result["cases"], 16368 if case == "constant" else 16384)
                self.assertEqual((result["unjudged"], result["coverage"]), (0, "given"))
                self.assertEqual(result["status"], "fail" if cause else "pass")
                if cause:
                    self.assertRegex(result["diagnosis"], f"^consistent with .*{cause}")

    def test_a_pass_shows_that_cudnn_is_off_by_2_on_a_constant_plane(self) -> None:
        shown = self.run_command(*recorded("constant", "cudnn"), "--json=report.json").stdout
        self.assertRegex(shown, r"largest finite error 2\.[12]")
        self.assertRegex(shown, r"bound admits errors of up to .* --accuracy tight")
        self.assertNotIn("note", self.run_command(*recorded("normal", "cudnn")).stdout)
        self.assertAlmostEqual(self.load("report.json")["results"][0]["max_error"], 2.2, delta=0.05)

    def test_tight_wants_the_bias_exactly(self) -> None:
        for kernel in ("pytorch", "tensorrt"):
            self.run_command(*recorded("constant", kernel), "--accuracy=tight")
        shown = self.run_command(*recorded("constant", "cudnn"), "--accuracy=tight", status=1).stdout
        self.assertIn("--accuracy float32 would admit it", shown)

    def test_a_bound_that_tells_nothing_is_not_a_pass(self) -> None:
        self.run_command(*recorded("offset1000", "pytorch"), "--sum-depth=1024")
        count = 1 << 16
        tensors = {"input": [1000.0 + i % 2 for i in range(count)], "output": [0.0] * count}
        options = [save(self, name, values, (1, 1, count), "e") for name, values in tensors.items()]
        options += [save(self, "scale", [1], (1,)), save(self, "bias", [0], (1,)), "--epsilon=1e-5"]
        self.run_command("judge", "instance_norm", *options, status=1)
        (result,) = self.report("judge", "instance_norm", *options, f"--sum-depth={count}", status=3)["results"]
        self.assertEqual((result["cases"], result["unjudged"]), (0, count))
        self.assertAlmostEqual(result["max_error"], 1, delta=1e-3)


def save(test: CommandTest, name: str, values: Sequence[float], shape: tuple[int, ...], code: str = "f") -> str:
    """Writes NAME.npy with elements of a `struct` code, and returns the option that names it."""
    header = repr({"descr": f"<f{struct.calcsize(code)}", "fortran_order": False, "shape": shape}).encode() + b"\n"
    body = struct.pack(f"<H{len(header)}s{len(values)}{code}", len(header), header, *values)
    (test.folder / f"{name}.npy").write_bytes(b"\x93NUMPY\x01\x00" + body)
    return f"--{name}={name}.npy"


IMAGES, CHANNELS, SIZE, SLOPE = 2, 3, 20, 0.125


def textbook(channels_last: bool) -> dict[str, list[float]]:
    """Both passes in double, on inputs that half holds exactly."""
    draws = random.Random(1)
    count = IMAGES * CHANNELS * SIZE
    x, dy = ([draws.randrange(-999, 999) / 256 for _ in range(count)] for _ in range(2))
    scale, bias = [1.5, -0.75, 2.0], [0.25, 1.0, -0.5]
    y, dx, d_scale, d_bias = [0.0] * count, [0.0] * count, [0.0] * CHANNELS, [0.0] * CHANNELS
    for image, c in product(range(IMAGES), range(CHANNELS)):
        plane = [image * CHANNELS * SIZE + (i * CHANNELS + c if channels_last else c * SIZE + i) for i in range(SIZE)]
        mean = sum(x[i] for i in plane) / SIZE
        deviation = math.sqrt(sum((x[i] - mean) ** 2 for i in plane) / SIZE + 1e-3)
        z = {i: (x[i] - mean) / deviation for i in plane}
        gain = {i: 1 if scale[c] * z[i] + bias[c] > 0 else SLOPE for i in plane}
        sum_g, sum_gz = sum(gain[i] * dy[i] for i in plane), sum(gain[i] * dy[i] * z[i] for i in plane)
        d_bias[c] += sum_g
        d_scale[c] += sum_gz
        for i in plane:
            y[i] = gain[i] * (scale[c] * z[i] + bias[c])
            dx[i] = scale[c] / deviation * (gain[i] * dy[i] - (sum_g + z[i] * sum_gz) / SIZE)
    given = {"input": x, "scale": scale, "bias": bias, "grad-output": dy}
    return given | {"output": y, "grad-input": dx, "grad-scale": d_scale, "grad-bias": d_bias}


class BothPasses(CommandTest):
    def command(self, tensors: dict[str, list[float]], shape: tuple[int, ...], code: str = "e") -> list[str]:
        files = [
            save(self, name, values, (CHANNELS,)) if len(values) == CHANNELS else save(self, name, values, shape, code)
            for name, values in tensors.items()
        ]
        return ["judge", "instance_norm", "--epsilon=1e-3", f"--leaky-relu={SLOPE}", *files]

    def test_right_results_pass_in_every_layout_rank_and_type(self) -> None:
        for last, spatial, code in product((False, True), ((20,), (4, 5), (2, 2, 5)), "ef"):
            shape = (IMAGES, *spatial, CHANNELS) if last else (IMAGES, CHANNELS, *spatial)
            layout = f"--layout=channels-{'last' if last else 'first'}"
            (result,) = self.report(*self.command(textbook(last), shape, code), layout, "--accuracy=tight")["results"]
            self.assertEqual(result["cases"], 2 * IMAGES * CHANNELS * SIZE + 2 * CHANNELS)

    def test_one_wrong_element_of_any_result_is_found_and_placed(self) -> None:
        for name in ("output", "grad-input", "grad-scale", "grad-bias"):
            tensors = textbook(False)
            tensors[name][-1] *= 1.003
            (result,) = self.report(*self.command(tensors, (IMAGES, CHANNELS, SIZE)), status=1)["results"]
            self.assertEqual(result["mismatches"], 1)
            self.assertRegex(result["witnesses"][0]["place"], f"^{name} of (image 1, )?channel 2")

    def test_a_gradient_is_judged_alone(self) -> None:
        tensors = textbook(False)
        for name in ("output", "grad-input", "grad-bias"):
            del tensors[name]
        self.assertEqual(self.report(*self.command(tensors, (IMAGES, CHANNELS, SIZE)))["results"][0]["cases"], CHANNELS)

    def test_bad_input_is_refused_with_its_cause(self) -> None:
        def refused(causes: Sequence[str], drop: Sequence[str] = (), add: Sequence[str] = ()) -> None:
            names = tuple(f"{word.split('=')[0]}=" for word in (*drop, *add))
            self.assert_refused([word for word in good if not word.startswith(names)] + list(add), *causes)

        good = self.command(textbook(False), (IMAGES, CHANNELS, SIZE))
        refused(["--epsilon is needed"], drop=["--epsilon"])
        refused(["--grad-output is needed"], drop=["--grad-output"])
        refused(["needs a gradient to judge"], drop=["--grad-input", "--grad-scale", "--grad-bias"])
        for option in ("--epsilon=-1", "--epsilon=nan", "--sum-depth=0", "--sum-depth=1.5", "--leaky-relu=1e99"):
            refused(option.split("="), add=[option])
        refused(["scale.npy", "(20,)", "--layout"], add=["--layout=channels-last"])
        refused(["output.npy", "(2, 3, 20)"], add=[save(self, "output", [0] * 120, (2, 3, 4, 5))])
        refused(["bias.npy", "float64"], add=[save(self, "bias", [0] * 3, (3,), "d")])
        refused(["input.npy", "spatial sizes"], add=[save(self, "input", [0] * 6, (2, 3))])
        refused(["input.npy", "no elements"], add=[save(self, "input", [], (2, 3, 0))])
