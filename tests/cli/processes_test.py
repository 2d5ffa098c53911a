"""Which compiler runs, what counts as hung, and what a signal leaves behind."""

import os
import signal
import subprocess
import time
from pathlib import Path

from command import HALFCHECK
from sweep_test import NEGATE, SUBJECT, SweepTest

SWEEP = ["sweep", "f16_neg", "--device=cpu", "--bits", "--expr", NEGATE]
PORTABILITY = ["portability", "a.cu", "--compiler=nvcc", "--threads=4"]
# One process in the tree, and one that has left it and its session.
HANG = """case "$*" in --list-gpu-code|--version|--dryrun*) exit;; esac
trap '' INT TERM; (setsid sleep 600 & echo $! >> pids); sleep 600 & echo $! $$ >> pids; touch started; wait"""


class ProcessTest(SweepTest):
    def setUp(self):
        super().setUp()
        self.write("a.cu", "")
        (self.folder / "tmp").mkdir()
        hang = self.script("hang", HANG)
        self.hanging = {"CXX": hang, "CUDACXX": hang, "TMPDIR": str(self.folder / "tmp")}

    def assert_nothing_is_left(self):
        pids = (self.folder / "pids").read_text().split()
        self.assertGreater(len(pids), 0)
        self.assertEqual([pid for pid in pids if Path("/proc", pid).exists()], [])
        self.assertEqual(os.listdir(self.folder / "tmp"), [])


class Compilers(ProcessTest):
    def test_the_one_that_is_named_is_used_or_the_run_stops(self):
        self.script("bin/nvcc", 'touch used; case "$*" in *canary*) exit 1;; esac')
        self.run_command(*PORTABILITY, env={"CUDACXX": "bin/nvcc"})
        self.assertTrue((self.folder / "used").exists())
        for command in (PORTABILITY, SWEEP):
            for name in ("bin/absent", "absent", "bin"):
                done = self.run_command(*command, env={"CUDACXX": name}, status=3)
                self.assertIn(f"CUDACXX names {name}, which is missing", done.stdout + done.stderr)

    def test_one_that_hangs_is_ended_with_all_that_it_started(self):
        for command in (SWEEP, PORTABILITY):
            done = self.run_command(*command, "--timeout=1", env=self.hanging, status=3)
            self.assertIn("did not finish within 1 s", done.stdout)
            self.assert_nothing_is_left()

    def test_a_bad_tmpdir_is_named(self):
        for value in ("", "absent", "a.cu"):
            self.assertIn("TMPDIR", self.run_command(*SWEEP, env={"TMPDIR": value}, status=3).stderr)


class Hung(ProcessTest):
    def test_is_one_call_however_many_a_batch_makes(self):
        body = """uint16_t neg(uint16_t a) {
          static char seen[3000];
          if (a < 3000 && !seen[a]) seen[a] = 1, usleep(500);
          return a ^ 0x8000;
        }"""
        library = self.library("#include <unistd.h>\n" + body)
        self.result("f16_neg", *library, "--symbol=neg", "--timeout=1", "--threads=1")
        self.write("neg.h", "#include <unistd.h>\ninline " + body)
        self.negation("neg(a)", "--include=neg.h", "--timeout=1", "--threads=1")

    def test_or_a_case(self):
        # The slow calls are among those of the one case that makes thousands.
        body = """#include <unistd.h>
        static int f(void* c, const halfcheck_roi_pool* call) {
          static long calls;
          if (++calls > 20000 && calls < 20030) usleep(100000);
          return 0;
        }"""
        library = self.library(SUBJECT % (body, ".abi = 1, .roi_pool_forward = f"))
        self.assertNotIn("hung", self.run_command("sweep", "roi_pool", *library, "--timeout=1", status=1).stdout)


class Signals(ProcessTest):
    def interrupt(self, command, number, is_ready, env=None):
        options = {
            "cwd": self.folder,
            "env": os.environ | (env or {}),
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL,
        }
        with subprocess.Popen([HALFCHECK, *command], **options) as process:
            try:
                while not is_ready(process) and process.poll() is None:
                    time.sleep(0.02)
                self.assertIsNone(process.poll(), command)
                process.send_signal(number)
                self.assertEqual(process.wait(timeout=60), 3, command)
            finally:
                process.kill()

    def test_end_a_compiler_and_all_that_it_started(self):
        started = self.folder / "started"
        for command in (SWEEP, PORTABILITY):
            for number in (signal.SIGINT, signal.SIGTERM):
                started.unlink(missing_ok=True)
                self.interrupt(command, number, lambda process: started.exists(), self.hanging)
                self.assert_nothing_is_left()

    def test_end_what_a_subject_started(self):
        library = self.library('#include <stdlib.h>\nuint16_t f(uint16_t a) { return system("./hang"); }')
        command = ["sweep", "f16_neg", *library, "--symbol=f", "--timeout=100"]
        self.interrupt(command, signal.SIGTERM, lambda process: (self.folder / "started").exists(), self.hanging)
        self.assert_nothing_is_left()

    def test_end_a_wait_for_a_fifo(self):
        def is_waiting(process):
            status = Path(f"/proc/{process.pid}/status").read_text()
            caught = int(status.split("SigCgt:")[1].split()[0], 16)
            return caught >> (signal.SIGTERM - 1) & 1 and "S (sleeping)" in status

        os.mkfifo(self.folder / "fifo")
        audit = ["audit", "--filter=f16_to_f32/cpu/eigen", "--threads=1"]
        for command in [
            ["judge", "f16_add", "--vectors=fifo"],
            ["judge", "instance_norm", "--epsilon=1", "--input=fifo"],
            ["merge", "fifo"],
            ["diff", "fifo", "fifo"],
            [*audit, "--waivers=fifo"],
            [*audit, "--json=fifo"],
            [*PORTABILITY, "--compile-commands=fifo"],
        ]:
            self.interrupt(command, signal.SIGTERM, is_waiting, self.hanging)
