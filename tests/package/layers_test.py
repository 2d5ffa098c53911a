"""The picture in docs/development.md, held against the includes."""

import graphlib
import re
import unittest
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Each folder may include from those before it. Those of one group know nothing of each other.
VERIFY = "include system numbers report run scalar tensor files mma operations compilers subjects catalogue api"
LAYERS = [
    ["lib"],
    *([f"verify/{name}"] for name in VERIFY.split()),
    ["properties"],
    ["tools/cli", "tools/python", "tools/benchmark"],
]
RANKS = {folder: rank for rank, group in enumerate(LAYERS) for folder in group}
FILES = [
    path.relative_to(ROOT)
    for top in ("lib", "verify", "properties", "tools", "tests")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".cpp", ".hpp", ".cu", ".cuh", ".h", ".py")
]


def layer_of(path):
    return next((folder for folder in RANKS if path.is_relative_to(folder)), None)


def includes():
    for path in FILES:
        for quoted, public in re.findall(r'^#include (?:"(.+?)"|<(halfcheck/.+?)>)', (ROOT / path).read_text(), re.M):
            places = [quoted] if quoted else [f"{top}/include/{public}" for top in ("lib", "verify", "properties")]
            yield from ((path, Path(place)) for place in places if (ROOT / place).exists())


class Layers(unittest.TestCase):
    def test_every_source_has_a_layer(self):
        self.assertEqual([path for path in FILES if path.parts[0] == "verify" and not layer_of(path)], [])

    def test_includes_point_down(self):
        pairs = [(path, other) for path, other in includes() if layer_of(path) not in (None, layer_of(other))]
        self.assertGreater(len(pairs), 300)
        self.assertEqual([pair for pair in pairs if RANKS[layer_of(pair[0])] <= RANKS[layer_of(pair[1])]], [])

    def test_no_folders_include_each_other(self):
        graph = defaultdict(set)
        for path, other in includes():
            # An installed header and its details are one unit.
            mine, theirs = (str(each.parent).removesuffix("/detail") for each in (path, other))
            if mine != theirs:
                graph[mine].add(theirs)
        self.assertIn("verify/numbers", list(graphlib.TopologicalSorter(graph).static_order()))

    def test_no_folder_is_a_heap(self):
        ((folder, count),) = Counter(path.parent for path in FILES).most_common(1)
        self.assertLessEqual(count, 30, folder)

    def test_the_front_ends_name_no_tensor_operation(self):
        names = re.findall(r"^  X\((\w+)\)", (ROOT / "verify/operations/operation.cpp").read_text(), re.M)
        self.assertIn("roi_pool", names)
        # Recording a reference takes the names of the frameworks' functions, and some are operations too.
        recorders = ("formulas.cpp", "reductions.py", "contractions.py", "traced.py")
        for path in FILES:
            if layer_of(path) in ("tools/cli", "tools/python") and path.name not in recorders:
                self.assertNotRegex((ROOT / path).read_text(), "|".join(rf"\b{name}\b" for name in names), path)
