"""The catalogue against the toolkit's headers: nothing numeric that they declare may go unchecked."""

import os
import re
import subprocess
import unittest
from pathlib import Path

EXCLUDED = {
    r"__(ld|st)(g|ca|cg|cs|cv|lu|wb|wt)": "loads and stores",
    r"__shfl\w*": "shuffles",
    r"__\w+_as_\w+|(operator|constructor|assignment) \w+_raw": "bit casts",
    r"make_T2|__T2T2|__halves2T2|__(low|high)2T2?|__(lows|highs)2T2|__lowhigh2highlow": "they only move lanes",
    r"(constructor|assignment) (__|__nv_)T2?": "copies",
}

TAGS = {
    "bool": "bool",
    "signed char": "i8",
    "unsigned char": "u8",
    "short": "i16",
    "unsigned short": "u16",
    "int": "i32",
    "unsigned int": "u32",
    "long long": "i64",
    "unsigned long long": "u64",
    "float": "f32",
    "double": "f64",
    "__half": "f16",
    "__nv_bfloat16": "bf16",
}
# Their width or sign is the platform's, so they are variants.
VARIANTS = {"char": "char", "long": "long", "unsigned long": "long"}

WORDS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "++": "inc", "--": "dec"}
WORDS |= {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

DECLARATION = re.compile(
    r"\b__CUDA_\w*(?:DECL|HOSTDEVICE)__\s[^;{(#]*?"
    r"(?P<name>operator\s*[-+*/=!<>]+|operator [\w ]+|\b(?!__CUDA)\w+)\s*\((?P<parameters>[^)]*)\)"
)


def type_of(parameter):
    words = [word for word in re.findall(r"\w+", parameter) if word not in ("const", "volatile")]
    return " ".join(words[:-1])


def operator_subject(symbol, types):
    if symbol in ("++", "--"):
        return ("op_post_" if len(types) == 2 else "op_pre_") + WORDS[symbol]
    if len(types) == 1:
        return {"+": "op_plus", "-": "op_neg"}[symbol]
    return "op_" + WORDS[symbol] if symbol in WORDS else f"op_{WORDS[symbol[:-1]]}_assign"


def conversion_id(tag, other, subject, *, inward):
    tail = f"/cuda/{subject}" + (f"/{VARIANTS[other]}" if other in VARIANTS else "")
    other_tag = TAGS.get(other, ("u" if other.startswith("unsigned") else "[iu]") + r"\d+")
    return (f"{other_tag}_to_{tag}" if inward else f"{tag}_to_{other_tag}") + tail


def declarations(header, tag):
    """For each declaration, its name and patterns of the ids that must be in the catalogue."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*|^\s*#\s*(define|undef)[^\n]*", "", header, flags=re.S | re.M)
    text = re.sub(r"__CUDA_\w+DEPRECATED__\(\w+\(\w+\)\)", "", text)
    for found in DECLARATION.finditer(text):
        name = found["name"].strip()
        types = [type_of(parameter) for parameter in found["parameters"].split(",")]
        packed = any(re.search(r"(half2|bfloat162)$", each) for each in types)
        symbol = name.removeprefix("operator").strip()
        if name.startswith("operator") and symbol[0] not in "+-*/=!<>":
            yield name, [conversion_id(tag, symbol, "cast", inward=False)]
        elif symbol == "=" or re.fullmatch(r"__half2?|__nv_bfloat162?", name):
            kind, subject = ("assignment", "assign") if symbol == "=" else ("constructor", "cast")
            yield f"{kind} {types[0]}", [conversion_id(tag, types[0], subject, inward=True)]
        else:
            subject = operator_subject(symbol, types) if symbol != name else name
            subject += "2" if packed and (symbol != name or name == "atomicAdd") else ""
            prefix = rf"(\w+_to_{tag}|{tag}_\w+)/cuda/{subject}"
            # These take a pair, but their lanes have names of their own.
            one_row = not packed or name in ("__hcmadd", "__low2float", "__high2float")
            yield name, [prefix] if one_row else [prefix, prefix + "/high"]


KINDS = {"fp8": ["e4m3", "e5m2"], "fp6": ["e2m3", "e3m2"], "fp4": ["e2m1"], "e8m0": ["e8m0"]}
VECTORS = {"__half2": "__half", "__nv_bfloat162": "__nv_bfloat16"}
LANES = {"": [""], "2": ["", "[/-]high"], "4": ["", "[/-]lane1", "[/-]lane2", "[/-]lane3"]}


def small_declarations(header):
    """The same for a header of small formats and its implementation, which has the classes."""
    text = re.sub(r"/\*.*?\*/|//[^\n]*", "", header, flags=re.S)
    for name in set(re.findall(r"\b__nv_cvt_\w+(?=\()", text)):
        kind, count = re.search(rf"({'|'.join(KINDS)})x?(2?)", name).groups()
        operations = [rf"(\w+_to_{tag}|{tag}_to_\w+)" for tag in KINDS[kind]]
        yield name, [f"{each}/cuda/{name}(/[a-z-]+?)?{lane}" for each in operations for lane in LANES[count]]
    for count, tag, body in re.findall(r"^struct \S+ __nv_fp\dx?(\d?)_(\w+) {(.*?)^};", text, flags=re.S | re.M):
        found = re.findall(r"__\s+(?:operator ([\w ]+)\(\)|__nv_fp\w+\(const ([\w ]+) \w+[,)])", body)
        for target, source in found:
            declared = re.sub(r"(?<=short|.long) int", "", target or source)
            other = re.sub(r"^(float|double)[24]\w*", r"\1", VECTORS.get(declared, declared))
            pattern = conversion_id(tag, other, f"cast{count}", inward=not target)
            aligned = "/" + declared.partition("4_")[2] if "4_" in declared else ""
            yield f"{tag} {declared}", [pattern + aligned + lane for lane in LANES[count]]


class Toolkit(unittest.TestCase):
    def setUp(self):
        self.include = Path(os.environ.get("HALFCHECK_CUDA_INCLUDE", ""))
        if not (self.include / "cuda_fp16.h").is_file():
            self.skipTest("built without the CUDA Toolkit")
        listed = subprocess.run([os.environ["HALFCHECK"], "list"], capture_output=True, text=True, check=True)
        self.ids = listed.stdout

    def unlisted(self, found):
        return [name for name, ids in found if not all(re.search(f"^{each}$", self.ids, re.M) for each in ids)]

    def unchecked(self, header, tag, stem):
        def is_excluded(name):
            return any(re.fullmatch(pattern.replace("T", stem), name) for pattern in EXCLUDED)

        return self.unlisted((name, ids) for name, ids in declarations(header, tag) if not is_excluded(name))

    def test_every_conversion_of_a_small_format_is_in_the_catalogue(self):
        header = "".join(path.read_text() for path in self.include.glob("cuda_fp[864].h*"))
        self.assertGreater(len(list(small_declarations(header))), 80)
        self.assertEqual(self.unlisted(small_declarations(header)), [])
        self.assertEqual(self.unlisted(small_declarations("__nv_cvt_int_to_fp6(")), ["__nv_cvt_int_to_fp6"])

    def test_every_numeric_function_is_in_the_catalogue(self):
        for name, tag, stem in [("cuda_fp16.h", "f16", "half"), ("cuda_bf16.h", "bf16", "bfloat16")]:
            with self.subTest(name):
                header = (self.include / name).read_text()
                self.assertGreater(len(list(declarations(header, tag))), 300)
                self.assertEqual(self.unchecked(header, tag, stem), [])

    def test_a_new_function_or_conversion_would_be_noticed(self):
        header = (self.include / "cuda_fp16.h").read_text()
        header += "__CUDA_FP16_DECL__ __half2 h2tan(const __half2 a);\n__CUDA_HOSTDEVICE__ operator double() const;"
        self.assertEqual(self.unchecked(header, "f16", "half"), ["h2tan", "operator double"])
