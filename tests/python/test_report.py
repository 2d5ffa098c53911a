import dataclasses
import json
import os
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import halfcheck

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def failed():
    return halfcheck.sweep("f16_rint", np.trunc)


def assert_mirrors(fields, value):
    if isinstance(fields, dict):
        for key, field in fields.items():
            assert_mirrors(field, value[key] if isinstance(value, dict) else getattr(value, key))
    elif isinstance(fields, list):
        for field, item in zip(fields, value, strict=True):
            assert_mirrors(field, item)
    else:
        assert fields == value


def test_every_field_of_a_report_is_an_attribute(failed, tmp_path):
    failed.save(tmp_path / "report.json")
    for path in (tmp_path / "report.json", DOCS / "audits/h100.json"):
        assert_mirrors(json.loads(path.read_text()), halfcheck.load(path))
    assert halfcheck.load(tmp_path / "report.json").results == failed.results
    assert len({*halfcheck.load(tmp_path / "report.json").results, *failed.results}) == 1
    with pytest.raises(FileNotFoundError):
        halfcheck.load(tmp_path / "missing.json")

    schema = json.loads((DOCS / "report.schema.json").read_text())
    assert set(schema["properties"]) <= set(vars(failed))
    assert set(schema["$defs"]["result"]["properties"]) == {field.name for field in dataclasses.fields(failed.result)}


def test_it_prints_well(failed):
    assert repr(failed).startswith("<Report fail f16_rint/cpu/numpy.trunc: ")
    assert f"{failed.mismatches:,} of 65,536 wrong; {failed.diagnosis}" in str(failed)
    assert str(failed.witnesses[0]) == "0.500488281 (0x3801): got 0 (0x0000), want 1 (0x3c00)"


def test_a_failure_is_false_and_the_assertion_gives_the_diagnosis(failed):
    assert not failed and not failed.result
    with pytest.raises(AssertionError) as caught:
        halfcheck.assert_passes(failed)
    assert failed.diagnosis in str(caught.value).splitlines()[0]
    assert str(failed.witnesses[0]) in str(caught.value)
    with pytest.raises(TypeError, match="takes a Report"):
        halfcheck.assert_passes(True)


@pytest.mark.parametrize(
    "arguments", [["--filter=f16_neg/*", "--device=cpu"], ["--filter=f16_neg/cpu/eigen", "--shard=0/2"]]
)
def test_a_skip_or_a_shard_is_never_a_pass(arguments, tmp_path):
    subprocess.run([os.environ["HALFCHECK"], "audit", *arguments, "--json", tmp_path / "report.json"], check=True)
    report = halfcheck.load(tmp_path / "report.json")
    assert report.status in ("skipped", "incomplete")
    with pytest.raises(AssertionError):
        halfcheck.assert_passes(report)


def test_it_is_saved_in_every_format(failed, tmp_path):
    for name in ("a.json", "a.xml", "a.HTML", "a.txt"):
        failed.save(tmp_path / name)
    failed.save(str(tmp_path / "é b"), "junit")
    assert failed.diagnosis in ElementTree.parse(tmp_path / "a.xml").find(".//failure").get("message")
    assert (tmp_path / "é b").read_text() == (tmp_path / "a.xml").read_text()
    assert (tmp_path / "a.HTML").read_text().lower().startswith("<!doctype html>")
    assert (tmp_path / "a.txt").read_text() == f"{failed}\n"
    subprocess.run([os.environ["HALFCHECK"], "diff", tmp_path / "a.json", tmp_path / "a.json"], check=True)


def test_bad_files_are_refused_and_nothing_is_lost(failed, tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("mine")
    with pytest.raises(ValueError, match="give a format"):
        failed.save(path)
    with pytest.raises(ValueError, match="unknown format 'pdf'"):
        failed.save(path, "pdf")
    with pytest.raises(ValueError, match="notes.md is not a report"):
        halfcheck.load(path)
    assert path.read_text() == "mine"
    with pytest.raises(OSError, match="missing"):
        failed.save(tmp_path / "missing/a.json")


def test_a_report_whose_counts_deny_its_verdict_is_refused(failed, tmp_path):
    path = tmp_path / "a.json"
    failed.save(path)
    path.write_text(path.read_text().replace('"fail"', '"pass"'))
    with pytest.raises(ValueError, match="f16_rint"):
        halfcheck.load(path)
