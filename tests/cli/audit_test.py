"""What `halfcheck audit` reports, and how it treats files, terminals and signals."""

import contextlib
import os
import pty
import signal
import subprocess
import time

from command import HALFCHECK, NO_GPU, CommandTest

WIDEN = ["audit", "--filter", "f16_to_f32/cpu/eigen"]
NARROW = ["audit", "--filter", "f32_to_f16/cpu/eigen"]
ENDLESS = ["audit", "--filter", "f16_[lg][et]/cpu/*", "--level", "full", "--threads", "1"]


class Report(CommandTest):
    def test_has_the_keys_of_the_interface(self):
        report = self.report(*WIDEN)
        self.assertEqual(report["schema"], 1)
        self.assertLessEqual({"halfcheck", "gpu", "driver", "cuda", "compiler", "flags"}, set(report["environment"]))
        (result,) = report["results"]
        self.assertEqual((result["status"], result["coverage"]), ("pass", "exhaustive"))
        self.assertEqual((result["cases"], result["mismatches"], result["max_ulp"]), (65536, 0, 0))
        self.assertEqual(set(result["domain"]), {"name", "version", "seed"})
        self.assertRegex(result["digest"], "^0x[0-9a-f]{16}$")
        self.assertEqual(sum(int(part, 16) for part in result["region_digests"]) % 2**64, int(result["digest"], 16))

    def test_counts_widening_by_class(self):
        classes = self.report(*WIDEN)["results"][0]["classes"]
        counts = {name: count["cases"] for name, count in classes.items()}
        self.assertEqual(counts, {"zero": 2, "subnormal": 2046, "normal": 61440, "inf": 2, "nan": 2046})

    def test_a_sample_is_never_called_exhaustive_and_follows_the_seed_alone(self):
        def result(*options):
            return self.report(*NARROW, *options)["results"][0]

        first = result("--seed", "7", "--threads", "1")
        self.assertEqual(first["coverage"], "sampled")
        self.assertEqual(first["digest"], result("--seed", "7", "--threads", "3")["digest"])
        self.assertNotEqual(first["digest"], result("--seed", "8")["digest"])

    def test_a_known_deviation_is_waived_with_its_reason_and_witnesses(self):
        (result,) = self.report("audit", "--filter", "f64_to_f16/cpu/eigen")["results"]
        self.assertEqual(result["status"], "waived")
        self.assertIn("float", result["reason"])
        self.assertRegex(result["witnesses"][0]["inputs"][0], "^0x[0-9a-f]{16}$")
        self.assertNotEqual(result["witnesses"][0]["got"], result["witnesses"][0]["want"])


class WithoutAGpu(CommandTest):
    def test_device_checks_are_skipped_and_the_summary_says_so(self):
        done = self.run_command("audit", "--filter", "f16_to_f32/*", "--json", "r.json", env=NO_GPU)
        self.assertIn("No device was checked", done.stdout)
        on_device = [result for result in self.load("r.json")["results"] if "/cuda/" in result["id"]]
        self.assertEqual({(result["status"], result["cases"]) for result in on_device}, {("skipped", 0)})
        self.assertTrue(all(result["reason"] for result in on_device))

    def test_asking_for_one_is_not_done(self):
        self.run_command("audit", "--device", "cuda", env=NO_GPU, status=3)

    def test_a_run_of_skips_alone_is_not_done(self):
        done = self.run_command("audit", "--filter", "f16_gt/cuda/__hgt", env=NO_GPU, status=3)
        self.assertNotIn("PASS", done.stdout)


class ReportFile(CommandTest):
    def test_an_unwritable_path_is_refused_before_the_work(self):
        (self.folder / "folder").mkdir()
        for path in ["missing/r.json", "folder", "/proc/r.json"]:
            self.assert_refused([*ENDLESS, "--json", path], path)

    def test_is_replaced_whole_and_leaves_nothing_beside_it(self):
        path = self.folder / "r.json"
        path.write_text("old")
        with path.open() as reader:
            self.run_command(*WIDEN, "--json", "r.json")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(self.load("r.json")["schema"], 1)
        self.assertEqual(os.listdir(self.folder), ["r.json"])

    def test_survives_wrong_usage(self):
        (self.folder / "r.json").write_text("old")
        self.assert_refused([*WIDEN, "--json", "r.json", "--level", "ful"], "full")
        self.assertEqual((self.folder / "r.json").read_text(), "old")

    def test_a_full_disk_is_not_done_and_keeps_the_summary(self):
        done = self.run_command(*WIDEN, "--json", "/dev/full", status=3)
        self.assertIn("No space left", done.stderr)
        self.assertIn("65,536", done.stdout)


class Terminal(CommandTest):
    def test_piped_output_is_plain(self):
        done = self.run_command(*NARROW)
        self.assertNotRegex(done.stdout, "[\x1b\r]")
        self.assertEqual(done.stderr, "")

    def test_shows_the_time_left_and_ctrl_c_leaves_a_partial_report(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = [HALFCHECK, *ENDLESS, "--json", "r.json"]
        env = os.environ | {"TERM": "xterm"}
        with subprocess.Popen(command, cwd=self.folder, env=env, stdout=theirs, stderr=theirs) as process:
            os.close(theirs)
            shown, deadline = b"", time.monotonic() + 120
            while b" left" not in shown and time.monotonic() < deadline:
                shown += os.read(ours, 4096)
            process.send_signal(signal.SIGINT)
            with contextlib.suppress(OSError):  # how a terminal says that its other end has closed
                while more := os.read(ours, 4096):
                    shown += more
        self.assertIn(b" left", shown)
        self.assertEqual(process.returncode, 3)
        self.assertIn(b"INTERRUPTED", shown)
        report = self.load("r.json")
        self.assertTrue(report["partial"])
        unfinished = [result for result in report["results"] if result["cases"] != 2**32]
        self.assertEqual({result["coverage"] for result in unfinished}, {"partial"})
        self.assertNotIn("pass", [result["status"] for result in unfinished])
