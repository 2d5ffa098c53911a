"""Files and folders as containers mount them."""

import subprocess
import unittest

from sweep_test import NEGATE, SweepTest

UNSHARE = ["unshare", "--map-root-user", "--mount"]
AUDIT = ["audit", "--filter=f16_to_f32/cpu/eigen"]


def after(mounts):
    """A launcher that makes the mounts for the command alone."""
    return [*UNSHARE, "sh", "-c", f'{mounts} && exec "$@"', "sh"]


@unittest.skipIf(
    subprocess.run(after("mount -t tmpfs none /mnt"), capture_output=True).returncode, "nothing can be mounted"
)
class Mounts(SweepTest):
    def setUp(self):
        super().setUp()
        self.write("outside.json", "x" * 100000)
        self.write("inside/r.json", "")

    def test_a_report_reaches_a_file_that_is_a_mount_even_in_a_read_only_folder(self):
        for first in ("true", "mount --bind -o ro inside inside"):
            self.write("outside.json", "x" * 100000)
            self.run_command(
                *AUDIT, "--json=inside/r.json", launcher=after(f"{first} && mount --bind outside.json inside/r.json")
            )
            self.assertEqual(self.load("outside.json")["results"][0]["status"], "pass")
            self.assertEqual([path.name for path in (self.folder / "inside").iterdir()], ["r.json"])

    def test_a_report_that_its_disk_has_no_room_for_is_saved_elsewhere(self):
        small = after("mount -t tmpfs -o size=4k none inside")
        done = self.run_command(
            *AUDIT, "--html=inside/r.html", launcher=small, env={"TMPDIR": str(self.folder)}, status=3
        )
        self.assertIn("No space left", done.stderr)
        self.assertIn("<title>halfcheck: PASS", (self.folder / done.stderr.split()[-1]).read_text())

    def test_noexec_is_named(self):
        noexec = after("mount --bind -o noexec inside inside")
        options = {"launcher": noexec, "env": {"TMPDIR": str(self.folder / "inside")}}
        self.assertRegex(self.negation(NEGATE, status=3, **options)["reason"], "noexec; set TMPDIR")
        library = self.library("int f;", "inside/lib.so")
        self.assert_refused(["sweep", "f16_neg", *library, "--symbol=f"], "mounted noexec", launcher=noexec)
