"""`judge OPERATION --vectors`: results that were computed elsewhere, as hex lines."""

import struct

from command import CommandTest

SUMS = ["3C00 3C00 4000 00", "7BFF 7BFF 7C00 05", "0001 8001 0000 00", "7C00 FC00 FE00 10"]


def half_bits(value):
    return struct.unpack("<H", struct.pack("<e", value))[0]


class VectorsTest(CommandTest):
    def judge(self, operation, text, *options, status=0):
        arguments = ["judge", operation, "--vectors", "-", *options]
        return self.report(*arguments, stdin=text.encode(), status=status)["results"][0]

    def assert_bad(self, content, *causes):
        (self.folder / "v.txt").write_bytes(content)
        self.assert_refused(["judge", "f16_add", "--vectors", "v.txt", "--json", "r.json"], "v.txt", *causes)
        self.assertFalse((self.folder / "r.json").exists())


class Verdicts(VectorsTest):
    def test_right_vectors_pass_as_given(self):
        result = self.judge("f16_add", "\n".join(SUMS))
        self.assertEqual((result["status"], result["coverage"], result["cases"]), ("pass", "given", 4))

    def test_every_wrong_one_is_counted_and_the_first_is_placed(self):
        result = self.judge("f16_add", "# sums\n" + "3c00 3c00 4000\n0001 8001 8000\n" * 5000, status=1)
        self.assertEqual((result["cases"], result["mismatches"]), (10000, 5000))
        first = result["witnesses"][0]
        self.assertEqual((first["place"], first["got"], first["want"]), ("line 3", "0x8000", "0x0000"))

    def test_agrees_with_pythons_own_rounding(self):
        floats = [struct.unpack("<f", struct.pack("<I", bits))[0] for bits in range(0x32000000, 0x477F0000, 0x7800)]
        text = "".join(f"{struct.pack('>f', value).hex()} {half_bits(value):04x}\n" for value in floats)
        self.assertEqual(self.judge("f32_to_f16", text)["cases"], len(floats))
        result = self.judge("f32_to_f16", text, "--rounding", "toward-zero", status=1)
        self.assertEqual(result["diagnosis"], "rounds to nearest even")

    def test_knows_testfloats_names_and_names_a_double_rounding(self):
        self.judge("f16_mulAdd", "5BAB 4CFD 7701 7819 01")
        self.assertEqual(self.judge("f16_mulAdd", "5BAB 4CFD 7701 781A 01", status=1)["id"], "f16_fma/cpu/vectors")
        self.judge("ui32_to_f16", "FFFFFFFF 7C00 05")
        self.judge("f16_lt_quiet", "7E00 3C00 0 00")

    def test_round_to_int_follows_the_rounding(self):
        wholes = {
            "nearest-even": (2, -2, 2),
            "nearest-away": (3, -3, 2),
            "toward-zero": (2, -2, 1),
            "up": (3, -2, 2),
            "down": (2, -3, 1),
        }
        for mode, results in wholes.items():
            text = "".join(
                f"{half_bits(x):04X} {half_bits(y):04X} 01\n" for x, y in zip((2.5, -2.5, 1.5), results, strict=True)
            )
            for judged_as in wholes:
                self.judge("f16_roundToInt", text, f"--rounding={judged_as}", status=int(judged_as != mode))

    def test_the_contract_is_the_users(self):
        self.judge("f16_mul", "0200 3c00 0000", status=1)
        self.judge("f16_mul", "0200 3c00 0000", "--subnormals", "flush")
        self.judge("f16_add", "3c00 3c00 4001", "--max-ulp", "0.99", status=1)
        self.assertEqual(self.judge("f16_add", "3c00 3c00 4001", "--max-ulp", "1")["max_ulp"], 1)

    def test_no_bound_admits_a_lost_nan_or_a_wrong_zero(self):
        self.judge("f16_add", "7e00 3c00 7c00", "--max-ulp", "1e9", status=1)
        self.judge("f16_add", "8000 8000 0000", "--max-ulp", "1e9", status=1)

    def test_an_integer_that_ieee_leaves_open_is_unjudged_and_not_a_pass(self):
        result = self.judge("f16_to_i32", "4000 00000002 00\n7e00 80000000 10\n", status=3)
        self.assertEqual((result["cases"], result["unjudged"]), (1, 1))
        self.assertIn("line 2", result["notes"][0])
        self.judge("f16_to_i32", "4000 80000000 10\n", status=1)

    def test_another_operation_is_named_only_on_enough_evidence(self):
        lines = [f"{a:04x} 0000 0000\n" for a in range(0x3C00, 0x3C80)]
        self.assertIsNone(self.judge("f16_add", lines[0], status=1)["diagnosis"])
        self.assertIn("instead", self.judge("f16_add", "".join(lines), status=1)["diagnosis"])


class Files(VectorsTest):
    def test_spellings_change_nothing(self):
        plain = "\n".join(SUMS) + "\n"
        digest = self.judge("f16_add", plain)["digest"]
        for text in [
            plain.lower(),
            plain.replace(" ", "\t"),
            plain.replace(" ", ","),
            plain.replace(" ", ", 0x"),
            "\ufeff" + plain.replace("\n", "\r\n"),
            plain.replace("\n", "\r"),
            "# café\n\n" + plain.replace("\n", "  # why\n \n"),
            "\n".join(line[:-3] for line in SUMS),
            plain.replace(" ", ";"),
            "left,right,sum,flags\n" + plain.replace(" ", ","),
            "a,b,c\n" + plain.replace(" ", ","),
            "sep=,\na,b,c\n" + plain.replace(" ", ","),
            "Sums of halves,,\n,,\na,b,c\n" + plain.replace(" ", ","),
            "A B ADD\n" + plain,
            "f16,f16,f16\n" + plain,
            "in1,in2,out,exceptions\n" + plain,
            "sep=;\noperand 1;operand 2;a + b;flags\n" + plain.replace(" ", ";"),
            "".join('"' + line.replace(" ", '","') + '"\r\n' for line in ["a b result flags", *SUMS]),
            "".join(f'"{line}"\n' for line in SUMS),
            "".join(f"x y result\n{line}\n" for line in SUMS),
            "\n".join(" ".join(f"{int(word, 16):x}" for word in line.split()) for line in SUMS),
        ]:
            result = self.judge("f16_add", text)
            self.assertEqual((result["cases"], result["digest"]), (4, digest), text)

    def test_a_bad_line_is_named(self):
        for line, cause in [
            (b"3c00 3c00", "2 fields"),
            (b"3c00 3c00 4000 00 00", "5 fields"),
            (b"3c00 3g00 4000", "'3g00'"),
            (b"3c00 -3c0 4000", "'-3c0'"),
            (b"3c00 0x 4000", "'0x'"),
            (b"3f800000 3c00 4000", "4 hex digits"),
            (b"3c00 3c00 3c00 4000", "exception flags"),
            (b"3c00,3c00,,00", "field 3 is empty"),
            (b'"3c00" "3c00" "" "00"', "field 3 is empty"),
            (b'"3c00","3c00","40', "quote"),
            (b"1,5;2;3", "commas and semicolons"),
            (b"1.0 2.0 3.0", "bits"),
            (b"left right sum", "'left'"),
            (b"3c00 " * 2000, "longer"),
            ("3c00 3c00 4000".encode("utf-16"), "UTF-16"),
        ]:
            self.assert_bad(b"3c00 3c00 4000\r\n\r\n" + line, "line 3", cause)

    def test_decimals_do_not_pass_for_subnormals(self):
        for text in [
            b"2,3,0\n",
            b"1 1 2",
            b"a,b,sum\n10,20,30\n100,200,300\n",
            b"1000 1 1001\n",
            b"1e2 1 1e3\n",
            b"0 0 0\n",
        ]:
            self.assert_bad(text, "may be a decimal")
        for text in ["4000 4000 4400", "4000 0 4000", "0001 0001 0002", "0x1 0x1 0x2", "1 1 2\n5 5 a\n", "1 1 2 00"]:
            self.judge("f16_add", text)

    def test_no_cut_of_the_last_line_is_read_as_a_vector(self):
        for last in [b"3c00 bc00 0000", b"0x0001,0x8001,0x0000", b"3c00 bc00 0000 00"]:
            for length in range(1, len(last)):
                self.assert_bad(last + b"\n" + last[:length], "line 2")
        self.assert_bad(b"3c00 bc00 00", "cut short")
        self.judge("f16_add", "3c00 3c00 4000\n3c00 bc00 0\n")
        self.assertIn("no line end", self.judge("f16_add", "1 8001 0\n3c00 3c00 4000\n3c00 bc00 0")["notes"][0])

    def test_a_bad_first_vector_or_other_columns_are_not_passed_over_as_a_header(self):
        for first, cause in [
            (b"fc00 fg00 fc00", "'fg00'"),
            (b"xxxx xxxx xxxx", "'xxxx'"),
            (b"inf inf nan", "'inf'"),
            (b"result,a,b", "'result' in column 1"),
            (b"b,a,result", "'b' in column 1"),
            (b"a,b,expected,actual", "'actual' in column 4"),
            (b"a,b,ref,dut", "'dut' in column 4"),
            (b"a,b,c,d", "'d' in column 4"),
            (b"in2,in1,out", "'in2' in column 1"),
            (b"src_b,src_a,out", "'src_b' in column 1"),
            (b"rhs,lhs,out", "'rhs' in column 1"),
            (b"b,a,c", "'b' in column 1"),
            (b"####,3c00,3c00", "spreadsheet"),
            (b"0,1,2", "pandas"),
            (b"#N/A,#N/A,#N/A", "spreadsheet"),
            (b"3c00,3c00,#VALUE!", "spreadsheet"),
            (b",a,b,sum", "index"),
        ]:
            self.assert_bad(first + b"\n3c00 3c00 4000\n", "line 1", cause)

    def test_flags_do_not_pass_for_a_lost_result(self):
        self.assert_bad(b"3c00 bc00 0000 00\n3c00 bc00 00\n", "line 2", "missing")
        self.judge("f16_add", "3c00 bc00 0000 00\n3c00 bc00 0000\n")

    def test_the_report_does_not_replace_the_vectors(self):
        (self.folder / "v.txt").write_text(SUMS[0])
        self.assert_refused(["judge", "f16_add", "--vectors", "v.txt", "--json", "./v.txt"], "overwrite", "v.txt")
        self.assertEqual((self.folder / "v.txt").read_text(), SUMS[0])

    def test_a_file_with_no_vectors_is_refused(self):
        for content in [b"", b"\xef\xbb\xbf", b"# nothing\n\n"]:
            self.assert_bad(content, "no vectors")

    def test_wrong_usage(self):
        self.assert_refused(["judge", "f16_add", "--vectors", "absent.txt"], "absent.txt", "No such file")
        self.assert_refused(["judge", "f16_add", "--vectors", "."], "directory")
        self.assert_refused(["judge", "f16_add"], "--vectors")
        self.assert_refused(["judge", "f16_ad", "--vectors", "-"], "f16_add")
        self.assert_refused(["judge", "f16_add", "--vectors", "-", "--epsilon", "1"], "--epsilon")
        self.assert_refused(["judge", "roi_pool", "--max-ulp", "1"], "--max-ulp")
        self.assert_refused(["judge", "f16_lt", "--vectors", "-", "--max-ulp", "1"], "floating")
        self.assert_refused(["judge", "f16_rint", "--vectors", "-", "--rounding", "down"], "floor")
        self.assert_refused(["judge", "f16_add", "--vectors", "-", "--shard", "auto"], "needs a file")
