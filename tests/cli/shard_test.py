"""--shard and `merge`: the parts of a run add up to the whole of it, and to nothing else."""

import json
import shlex
import shutil
import unittest

from command import NO_GPU, ROOT, CommandTest

# Exhaustive, sampled, waived with witnesses, inexact, tensor and device checks.
CHECKS = [
    "f16_to_f32/*/eigen",
    "f64_to_f16/cpu/eigen",
    "f16_exp/cpu/eigen",
    "f16_gt/cuda/__hgt",
    "roi_pool/cpu/halfcheck/backward",
    "roi_pool/cpu/halfcheck/backward-f32",
]
MIXED = ["audit", "--device", "cpu", *(word for pattern in CHECKS for word in ("--filter", pattern))]
WIDEN = ["audit", "--filter", "f16_to_f32/cpu/eigen"]


def timeless(report):
    return {
        **report,
        "seconds": 0,
        "started": "",
        "results": [{**result, "seconds": 0} for result in report["results"]],
    }


class ShardTest(CommandTest):
    def split(self, command, count, name="s", **options):
        files = [f"{name}{index}.json" for index in range(count)]
        for index, file in enumerate(files):
            self.run_command(*command, "--shard", f"{index}/{count}", "--json", file, **options)
        return files

    def edit(self, name, change):
        report = self.load(name)
        change(report)
        (self.folder / name).write_text(json.dumps(report))


class Merging(ShardTest):
    def test_gives_the_unsplit_report_in_any_order_and_grouping(self):
        whole = timeless(self.report(*MIXED))
        files = self.split(MIXED, 3)
        self.assertEqual(timeless(self.report("merge", *reversed(files))), whole)
        self.run_command("merge", files[2], files[0], "--json", "two.json", status=3)
        self.assertEqual(timeless(self.report("merge", files[1], "two.json")), whole)

    def test_a_report_comes_back_as_it_went_in(self):
        self.report(*MIXED, "--filter", "instance_norm/cpu/halfcheck")
        self.run_command("merge", "report.json", "--json", "again.json")
        self.assertEqual((self.folder / "again.json").read_text(), (self.folder / "report.json").read_text())

    def test_the_stored_audits_open_whole(self):
        for stored in (ROOT / "docs/audits").glob("*.json"):
            self.run_command("merge", stored, "--json", "again.json")
            self.assertTrue((self.folder / "again.json").read_bytes() == stored.read_bytes(), stored)

    def test_a_shard_never_claims_the_whole(self):
        done = self.run_command(*WIDEN, "--shard", "1/3", "--json", "r.json")
        self.assertIn("PASS in shard 1/3", done.stdout)
        (result,) = self.load("r.json")["results"]
        self.assertEqual((result["coverage"], result["cases"]), ("partial", 21845))

    def test_a_shard_with_nothing_to_do_is_idle_and_not_a_pass(self):
        done = self.run_command("audit", "--filter", CHECKS[-1], "--shard", "1/2")
        self.assertIn("IDLE in shard 1/2", done.stdout)
        self.assertNotIn("PASS", done.stdout)
        self.run_command("audit", "--filter", "f16_gt/cuda/__hgt", "--shard", "1/2", env=NO_GPU, status=3)

    def test_missing_shards_are_named_with_commands_that_make_them(self):
        command = ["audit", "--filter", "f16_to_f32/*/eigen", "--seed", "5"]
        files = self.split(command, 4)
        done = self.run_command("merge", files[0], files[2], "--json", "half.json", status=3)
        self.assertEqual(self.load("half.json")["results"][0]["coverage"], "partial")
        remedies = [shlex.split(line)[1:] for line in done.stdout.splitlines() if line.startswith("  halfcheck ")]
        self.assertEqual([words[words.index("--shard") + 1] for words in remedies], ["1/4", "3/4"])
        for words in remedies:
            self.run_command(*words)
        merged = self.report("merge", "half.json", *(words[-1] for words in remedies))
        self.assertEqual(timeless(merged), timeless(self.report(*command)))

    def test_an_interrupted_shard_counts_as_missing(self):
        files = self.split(WIDEN, 2)
        self.edit(files[1], lambda report: report.update(partial=True))
        done = self.run_command("merge", *files, status=3)
        self.assertIn("interrupted", done.stderr)
        self.assertIn("--shard 1/2", done.stdout)

    def test_a_failure_in_one_shard_fails_the_whole(self):
        (self.folder / "v.txt").write_text("3c00 3c00 4000\n3c00 3c00 4001\n4000 4000 4400\n")
        command = ["judge", "f16_add", "--vectors", "v.txt"]
        for index, status in enumerate([0, 1, 0, 0]):
            self.run_command(*command, "--shard", f"{index}/4", "--json", f"s{index}.json", status=status)
        merged = self.report("merge", "s0.json", "s1.json", "s2.json", "s3.json", status=1)
        self.assertEqual(timeless(merged), timeless(self.report(*command, status=1)))

    def test_a_shard_of_unjudged_vectors_hides_no_failure_and_makes_no_pass(self):
        command = ["judge", "f16_to_i32", "--vectors", "v.txt"]
        for first, status in [("3c00 2", 1), ("7c00 80000000", 3)]:
            (self.folder / "v.txt").write_text(f"{first}\n7e00 80000000\n")
            self.run_command(*command, "--shard", "0/2", "--json", "s0.json", status=status)
            self.run_command(*command, "--shard", "1/2", "--json", "s1.json", status=3)
            (merged,) = self.report("merge", "s0.json", "s1.json", status=status)["results"]
            (whole,) = self.report(*command, status=status)["results"]
            self.assertEqual([merged[key] for key in ("status", "witnesses")], [whole["status"], whole["witnesses"]])


class Refusals(ShardTest):
    def test_shards_of_files_that_differ_only_in_their_results(self):
        for index, text in enumerate(["3c00 3c00 4000\n3c00 3c00 4001\n", "3c00 3c00 4001\n3c00 3c00 4000\n"]):
            (self.folder / "v.txt").write_text(text)
            self.run_command("judge", "f16_add", "--vectors=v.txt", f"--shard={index}/2", f"--json=s{index}.json")
        self.assert_refused(["merge", "s0.json", "s1.json"], "not of one run")

    def test_a_shard_under_another_number(self):
        files = self.split(WIDEN, 2)
        shutil.copy(self.folder / files[0], self.folder / files[1])
        self.edit(files[1], lambda report: report["shards"].update(held=[1]))
        self.assert_refused(["merge", *files], "is a copy")

    def test_a_shard_that_poses_as_a_whole_run(self):
        files = self.split(WIDEN, 2)
        self.edit(files[0], lambda report: report.pop("shards"))
        self.assert_refused(["merge", files[0]], "no shard")

    def test_overlaps(self):
        files = self.split(WIDEN, 2)
        self.assert_refused(["merge", files[0], files[0]], "overlap", "0/2")
        self.report(*WIDEN)
        self.assert_refused(["merge", "report.json", files[1]], "report.json", "overlaps")

    def test_shards_of_other_runs(self):
        first = self.split(WIDEN, 2)[0]
        for option, value, cause in [
            ("--seed", "2", "seed"),
            ("--level", "full", "level"),
            ("--filter", "f16_exp/cpu/eigen", "number of checks"),
        ]:
            other = self.split([*WIDEN, option, value], 2, "other")[1]
            self.assert_refused(["merge", first, other], first, other, cause)
        self.assert_refused(["merge", first, self.split(WIDEN, 3, "third")[1]], "number of shards")

    def test_shards_of_another_build(self):
        files = self.split(WIDEN, 2)
        self.edit(files[1], lambda report: report["environment"].update(compiler="another"))
        self.assert_refused(["merge", *files], "compiler", "another")

    def test_shards_that_fall_short_of_the_domain(self):
        files = self.split(WIDEN, 2)
        self.edit(files[1], lambda report: report["results"][0]["share"].update(done=5))
        self.assert_refused(["merge", *files], "its own counts deny")
        self.edit(files[1], lambda report: report["results"][0].update(cases=5))
        self.assert_refused(["merge", *files], "do not add up")

    def test_files_that_are_not_reports(self):
        (file,) = self.split(WIDEN, 1)
        text = (self.folder / file).read_text()
        for content, cause in [
            ("", "not JSON"),
            (text[:-40], "cut short"),
            ("[]", "schema"),
            (text.replace('"schema": 1', '"schema": 2'), "schema 2"),
            (text.replace('"cases":65536', '"cases":-1'), "results[0].cases"),
            (text.replace('"cases":65536', '"cases":5'), "its own counts deny"),
            (text.replace('"mismatches":0', '"mismatches":1', 1), "its own counts deny"),
        ]:
            (self.folder / "bad.json").write_text(content)
            self.assert_refused(["merge", "bad.json"], "bad.json", cause)
        self.assert_refused(["merge", "absent.json"], "absent.json")
        self.assert_refused(["merge"], "reports")

    def test_shards_that_do_not_exist(self):
        for shard in ["2/2", "0/0", "1", "-1/2", "a/b", "0/65537"]:
            self.assert_refused([*WIDEN, f"--shard={shard}"], "--shard")


class Launchers(ShardTest):
    def test_auto_needs_one(self):
        self.assert_refused([*WIDEN, "--shard", "auto"], "mpirun", env={"SLURM_NTASKS": "4", "SLURM_PROCID": "0"})

    def test_the_variables_of_srun(self):
        step = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "3", "SLURM_LOCALID": "1"}
        self.run_command(*WIDEN, "--shard", "auto", env=step)
        self.assertEqual(self.load("shard.3-of-4.json")["shards"], {"count": 4, "held": [3]})

    def test_the_variables_of_mpich_come_before_those_of_the_slurm_step_that_started_it(self):
        step = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0", "SLURM_LOCALID": "0"}
        self.run_command(*WIDEN, "--shard=auto", env=step | {"PMI_SIZE": "5", "PMI_RANK": "3", "MPI_LOCALRANKID": "1"})
        self.run_command(*WIDEN, "--shard=auto", env={"PMI_SIZE": "5", "PMI_RANK": "4"})
        self.assertEqual([self.load(f"shard.{rank}-of-5.json")["shards"]["held"] for rank in (3, 4)], [[3], [4]])

    @unittest.skipUnless(shutil.which("mpirun"), "Open MPI is not installed")
    def test_real_ranks_each_write_their_own_report(self):
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]
        self.run_command(*MIXED, "--shard", "auto", "--json", "r.json", launcher=mpirun)
        merged = self.report("merge", *(f"r.{rank}-of-3.json" for rank in range(3)))
        self.assertEqual(timeless(merged), timeless(self.report(*MIXED)))
