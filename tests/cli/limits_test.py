"""Input past a limit is refused, and large input below it is read, both in little memory."""

import json
import struct

from command import ROOT, SANITIZED, CommandTest

# A sanitizer reserves terabytes of addresses.
ULIMIT = "true" if SANITIZED else "ulimit -v 400000"
FIXTURE = json.loads((ROOT / "tests/data/release_0.1.0/schema_1.json").read_text())
JUDGE = ["judge", "instance_norm", "--epsilon=1e-5", "--threads=1"]


def limited(feed=""):
    return {"launcher": ["sh", "-c", f'{ULIMIT}; {feed} "$@"', "sh"]}


def npy_header(shape):
    text = repr({"descr": "<f2", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


class Past(CommandTest):
    def sparse(self, name, size, start=b""):
        with open(self.folder / name, "wb") as file:
            file.write(start)
            file.truncate(len(start) + size)
        return name

    def test_a_huge_file(self):
        huge = self.sparse("huge.cu", 2**36)
        self.write("a.cu", "")
        for arguments, cause in [
            (["merge", huge], "64 MiB"),
            (["merge", huge, "--waivers", huge], "1 MiB"),
            (["portability", huge], "32 MiB"),
            (["portability", "a.cu", "--compile-commands", huge], "256 MiB"),
            (["portability", "a.cu", f"--flag=@{huge}"], "16 MiB"),
            ([*JUDGE, "--input", self.sparse("x.npy", 2**32, npy_header((1, 1, 2**31)))], "2^31"),
        ]:
            self.assert_refused(arguments, cause, **limited())

    def test_an_endless_pipe(self):
        for start, arguments, cause in [
            (npy_header((1, 1, 4)), [*JUDGE, "--input=/dev/stdin"], "more than one array"),
            (npy_header((1, 1, 2**40)), [*JUDGE, "--input=/dev/stdin"], "2^31"),
            (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", [*JUDGE, "--input=/dev/stdin"], "1 MiB"),
            (b"#", ["judge", "f16_add", "--vectors=-", "--threads=1"], "1 MiB"),
            (b"[", ["merge", "/dev/stdin"], "64 MiB"),
        ]:
            (self.folder / "start").write_bytes(start)
            self.assert_refused(arguments, cause, **limited("(cat start; tr '\\0' ' ' < /dev/zero) 2>/dev/null |"))

    def test_a_report_of_countless_values(self):
        self.write("r", "[" + "0," * 30_000_000 + "0]")
        self.assert_refused(["merge", "r"], "more than 2,097,152 values", **limited())


class Below(CommandTest):
    """In quadratic time, each of these would take many minutes."""

    def test_a_report_with_very_many_results_keys_and_objects(self):
        skipped = next(result for result in FIXTURE["results"] if result["status"] == "skipped")
        results = [skipped | {"id": f"a/cpu/{n}", "family": str(n), "reason": str(n)} for n in range(50000)]
        results[0] |= {
            "classes": {str(n): {"cases": 0, "mismatches": 0} for n in range(100000)},
            "later": [{}] * 300000,
        }
        self.write("r", json.dumps(FIXTURE | {"results": results} | {f"key {n}": n for n in range(300000)}))
        self.run_command("merge", "r", "--json=again", status=3, **limited())
        again = self.load("again")["results"]
        self.assertEqual((len(again), len(again[0]["classes"])), (50000, 100000))

    def test_a_source_with_very_many_halves(self):
        count = 100000
        text = (
            "".join(f"__half h{n} = x;\n" for n in range(count))
            + "__half(" * count
            + "1e5"
            + ")" * count
            + ";\nh0 = 1e6;"
        )
        self.write("a.cu", text)
        self.assertIn(
            "Scan: 2 findings", self.run_command("portability", "a.cu", "--compiler=none", status=1, **limited()).stdout
        )
