"""What was written against a release, or stored by it, still works. Its folder has a README."""

import json
import subprocess

from command import ROOT, CommandTest

RELEASE = ROOT / "tests/data/release_0.1.0"


class FirstRelease(CommandTest):
    def repeat(self, name, status=0):
        """Runs a stored report's own command against it."""
        stored = RELEASE / name
        self.run_command(*self.load(stored)["command"], "--json=new.json", status=status)
        released = {result["id"] for result in self.load(stored)["results"]}
        report = self.load("new.json")
        self.write(
            "kept.json",
            json.dumps(report | {"results": [each for each in report["results"] if each["id"] in released]}),
        )
        self.assertIn("NO CHANGE: 0 changed, 0 not comparable", self.run_command("diff", stored, "kept.json").stdout)

    def build(self, source, *flags):
        subprocess.run(
            ["cc", "-O1", "-ffp-contract=off", "-shared", "-fPIC", f"-I{RELEASE}", source, *flags],
            cwd=self.folder,
            check=True,
        )

    def test_every_check_keeps_its_id(self):
        released = set((RELEASE / "ids.txt").read_text().split())
        self.assertEqual(len(released), 1541)
        self.assertEqual(released - set(self.run_command("list").stdout.split()), set())

    def test_checks_keep_their_inputs_and_digests(self):
        self.repeat("audit.json")

    def test_a_scalar_library_on_its_header(self):
        self.build(RELEASE / "examples/magnitude.c", "-omagnitude.so")
        self.repeat("magnitude.json")

    def test_a_tensor_library_on_its_header_and_its_waiver(self):
        self.build(RELEASE / "norm.c", "-onorm.so", "-lm")
        self.write("waivers.toml", (RELEASE / "waivers.toml").read_text())
        self.repeat("norm.json", status=1)  # the later check of shapes finds its fault too
        self.assertEqual(self.load("new.json")["results"][0]["status"], "waived")

    def test_a_baseline_without_a_gpu_takes_the_later_checks_for_one(self):
        old = self.report("audit", "--device=cpu", "--filter=roi_pool/*/halfcheck")
        self.write("old.json", json.dumps(old))
        self.run_command(*old["command"], "--filter=roi_pool/cuda/halfcheck/shapes", "--baseline=old.json")

    def test_its_library_takes_the_later_options(self):
        self.build(RELEASE / "norm.c", "-onorm.so", "-lm")
        sweep = ["sweep", "instance_norm", "--lib=./norm.so", "--shape=2,3,1,1", "--shape", "1x64x1x1"]
        (result,) = self.report(*sweep)["results"]
        self.assertEqual((result["id"], result["shapes"]["judged"]), ("instance_norm/cpu/lib/given-shapes", 2))
        self.run_command(*sweep, "--shard=0/2", "--json=a.json")
        self.run_command(*sweep, "--shape=1,1,2,2", "--shard=1/2", "--json=b.json")
        self.assert_refused(["merge", "a.json", "b.json"], "not of one run")
        self.assert_refused([*sweep, "--shape=8,64"], "'8,64' must give images, channels")
        self.build(RELEASE / "examples/magnitude.c", "-omagnitude.so")
        sweep = ["sweep", "f16_abs", "--lib=./magnitude.so", "--finite", "--max-abs=1e-7", "--range", "-inf", "-1"]
        self.assertEqual(self.report(*sweep)["results"][0]["cases"], 0x7C00 - 0x3C00)

    def test_no_waiver_covers_a_stored_write_out_of_bounds(self):
        report = self.load(RELEASE / "norm.json")
        report["results"][0] |= {"status": "fail", "diagnosis": "writes outside output 0"}
        self.write("old.json", json.dumps(report))
        output = self.run_command("merge", "old.json", f"--waivers={RELEASE}/waivers.toml", status=1).stdout
        self.assertIn("the subject also writes outside output 0", output)
