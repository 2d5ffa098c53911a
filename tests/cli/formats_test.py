"""The JSON's schema, JUnit, and the HTML page in a browser."""

import html
import json
import re
import shlex
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from command import ROOT, CommandTest

FIXTURE = ROOT / "tests/data/release_0.1.0/schema_1.json"  # as the first release wrote it; never to be changed
HOSTILE = "a < b && \"</script><img src=x onerror='document.title=1'>]]>&amp;{0}\\1\""


class FormatsTest(CommandTest):
    def hostile_sweep(self, *outputs):
        command = ["sweep", "f16_le", "--device=cpu", "--level=quick", "--bits", "--expr", HOSTILE]
        self.run_command(*command, *outputs, status=1)
        return ["halfcheck", *command]


class Json(FormatsTest):
    def test_the_schema_1_fixture_opens_whole(self):
        self.assertEqual(self.report("merge", FIXTURE, status=1), json.loads(FIXTURE.read_text()))

    @unittest.skipUnless(shutil.which("jsonschema"), "python3-jsonschema is not installed")
    def test_reports_follow_the_schema_and_a_corrupted_one_does_not(self):
        def is_valid(*files):
            instances = [f"--instance={file}" for file in files]
            command = ["jsonschema", *instances, ROOT / "docs/report.schema.json"]
            return subprocess.run(command, cwd=self.folder, capture_output=True, check=False).returncode == 0

        self.hostile_sweep("--json=sweep.json")
        self.report("audit", "--filter=f16_exp/*", "--shard=1/2")
        self.assertTrue(is_valid("sweep.json", "report.json", FIXTURE, *(ROOT / "docs/audits").iterdir()))
        (self.folder / "bad.json").write_text(FIXTURE.read_text().replace('"status":"pass"', '"status":"skipped"'))
        self.assertFalse(is_valid("bad.json"))

    def test_the_map_has_just_the_failing_patterns(self):
        vectors = b"0001 0000\n3c00 bc00\nc021 4023\n"
        (result,) = self.report("judge", "f16_neg", "--vectors=-", stdin=vectors, status=1)["results"]
        words = [int(word, 16) for word in re.findall(".{8}", result["failure_map"])]
        self.assertEqual([cell for cell in range(65536) if words[cell // 32] >> cell % 32 & 1], [0x0001, 0xC021])
        self.assertEqual(result["error_by_input"], [[0, 1], [0xC021 >> 6, 2]])


class Junit(FormatsTest):
    def test_has_a_case_for_each_check_with_its_status(self):
        self.run_command("merge", FIXTURE, "--junit=r.xml", status=1)
        suite = ElementTree.parse(self.folder / "r.xml").find("testsuite")
        tags = {"fail": "failure", "skipped": "skipped", "pass": "system-out", "waived": "system-out"}
        want = {result["id"]: tags[result["status"]] for result in json.loads(FIXTURE.read_text())["results"]}
        self.assertEqual({case.get("name"): case[0].tag for case in suite.iter("testcase")}, want)
        self.assertEqual((suite.get("tests"), suite.get("failures")), (str(len(want)), "1"))

    def test_each_message_is_in_the_text_too_and_the_root_has_only_its_own_attributes(self):
        self.run_command("merge", FIXTURE, "--junit=r.xml", status=1)
        root = ElementTree.parse(self.folder / "r.xml").getroot()
        self.assertEqual(set(root.attrib), {"name", "tests", "failures", "errors", "time"})
        for tag in ("failure", "skipped"):
            element = root.find(f".//{tag}")
            self.assertTrue(element.text.startswith(element.get("message") + "\n"))

    def test_a_missing_shard_is_an_error_case(self):
        self.report("audit", "--filter=f16_exp/cpu/eigen", "--shard=1/2")
        self.run_command("merge", "report.json", "--junit=r.xml", status=3)
        self.assertEqual(ElementTree.parse(self.folder / "r.xml").getroot().get("errors"), "1")

    def test_the_users_text_stays_text_and_replays(self):
        command = self.hostile_sweep("--junit=r.xml")
        failure = ElementTree.parse(self.folder / "r.xml").find(".//failure")
        self.assertEqual(shlex.split(failure.text.split("replay: ")[1])[-len(command) :], command)


@unittest.skipUnless(shutil.which("chromium"), "Chromium is not installed")
class Page(FormatsTest):
    def shown(self, address=""):
        """The page once its scripts have run, without them."""
        command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        command += [f"--user-data-dir={self.folder}/profile", "--dump-dom", (self.folder / "r.html").as_uri() + address]
        dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=200).stdout
        return re.sub(r"<script.*?</script>", "", dom, flags=re.S)

    def test_the_users_text_stays_text_beside_the_map(self):
        command = self.hostile_sweep("--html=r.html")
        page = self.shown()
        self.assertIn("<title>halfcheck: FAIL", page)
        self.assertNotIn("<img", page)
        self.assertEqual(shlex.split(html.unescape(re.search("<pre>(.*?)</pre>", page)[1]))[-len(command) :], command)
        self.assertRegex(page, r"[1-9][\d,]+ of 65,536 cells hold a mismatch")

    def test_says_where_it_ran_and_draws_a_tensors_errors_between_axes(self):
        report = self.report("audit", "--device=cpu", "--filter=instance_norm/cpu/halfcheck")
        report.update(started="2020-02-29T23:59:58Z", commit="0123456789abcdef-dirty")
        report["results"][0]["error_map"] = {"of": "<b>", "shape": [2, 50, 64], "columns": 2, "cells": "003267ff"}
        self.write("r.json", json.dumps(report))
        self.run_command("merge", "r.json", "--html=r.html")
        page = self.shown()
        self.assertIn(f"2020-02-29 23:59:58 UTC · commit 0123456789ab-dirty · {report['environment']['cpu']}", page)
        for text in ["rows 0 to 49, columns 32 to 63: 50%", "rows 50 to 99, columns 0 to 31: 8×", "Of &lt;b&gt;;"]:
            self.assertIn(text, page)
        self.assertIn('<span>63</span></div><div class="title across">Column: the last axis', page)

    def test_searches_plots_and_shows_the_envelope(self):
        self.run_command("merge", FIXTURE, "--html=r.html", status=1)
        page = self.shown("?search=WAIVED+f64#f64_to_f16/cpu/eigen")
        self.assertEqual(re.findall("<button>(.*?)</button>", page), ["f64_to_f16/cpu/eigen"])
        self.assertRegex(page, r'class="plot"><canvas [^>]*width="\d+"')
        self.assertIn("No device was checked", page)
        self.assertIn("<td>large magnitude</td><td>±65504</td>", self.shown("#instance_norm/cpu/halfcheck"))
