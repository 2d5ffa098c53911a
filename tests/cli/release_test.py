"""What was written against a release, or stored by it, still works. tests/data/release_*/README.md says how it was made."""

import json
import subprocess

from command import ROOT, CommandTest

RELEASE = ROOT / "tests/data/release_0.1.0"


class FirstRelease(CommandTest):
    def repeat(self, name, status=0):
        """Runs a stored report's own command against it."""
        stored = RELEASE / name
        self.run_command(*self.load(stored)["command"], "--json=new.json", status=status)
        self.assertRegex(self.run_command("diff", stored, "new.json").stdout, "NO CHANGE: 0 changed, 0 not comparable")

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
        self.repeat("norm.json")
        self.assertEqual(self.load("new.json")["results"][0]["status"], "waived")

    def test_no_waiver_covers_a_stored_write_out_of_bounds(self):
        report = self.load(RELEASE / "norm.json")
        report["results"][0] |= {"status": "fail", "diagnosis": "writes outside output 0"}
        self.write("old.json", json.dumps(report))
        output = self.run_command("merge", "old.json", f"--waivers={RELEASE}/waivers.toml", status=1).stdout
        self.assertIn("the subject also writes outside output 0", output)
