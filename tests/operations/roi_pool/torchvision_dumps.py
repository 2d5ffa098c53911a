"""Runs torchvision's ROI pool on the GPU, and saves each case as a folder of .npy files under the given one."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

UNAVAILABLE = 77

try:
    import numpy as np
    import torch
    import torchvision  # noqa: F401  (registers the operators)
except ImportError:
    sys.exit(UNAVAILABLE)

EVERY_HALF = np.arange(1 << 16, dtype=np.uint16).view(np.float16)


@dataclass
class Case:
    """The boxes are cut into equal runs, one for each scale. Their image always exists: torchvision does not check."""

    name: str
    features: np.ndarray
    boxes: np.ndarray
    scales: list[float]
    bins: tuple[int, int]


def ramps(height: int, width: int) -> np.ndarray:
    """A rising plane and a falling one, so that the winners of a window are its last cell and its first."""
    rising = EVERY_HALF[0x3C00 : 0x3C00 + height * width].reshape(height, width)
    return np.stack([rising, -rising])[None]


def value_cases(random: np.random.Generator, dtype: type[np.floating]) -> Iterator[Case]:
    whole = np.array([[0, 0, 0, 255, 255]])
    yield Case("patterns", EVERY_HALF.reshape(1, 1, 256, 256), whole, [1], (256, 256))
    shuffled = np.stack([random.permutation(EVERY_HALF) for _ in range(8)]).reshape(1, 8, 256, 256)
    yield Case("shuffled_patterns", shuffled, whole, [1], (128, 128))
    specials = np.array([0.0, -0.0, -np.inf, np.nan, np.finfo(dtype).min, -65504, np.inf], dtype)
    pairs = np.stack(np.meshgrid(specials, specials), axis=-1).reshape(1, -1, 1, 2)
    yield Case("special_pairs", pairs, np.array([[0, 0, 0, 1, 0]]), [1], (1, 1))
    for scale in (1 / 4, 1 / 16, 0.3, 1 / 3):
        corners = random.uniform(-0.2, 1.2, (1000, 4)) * [84, 50, 84, 50] / scale
        boxes = np.column_stack([random.integers(0, 2, 1000), corners])
        yield Case(f"random_{scale:.3}", random.standard_normal((2, 4, 50, 84)), boxes, [scale], (7, 7))


def geometry_cases(random: np.random.Generator) -> Iterator[Case]:
    for field in range(1, 5):
        boxes = np.tile(np.float16([0, -3, -3, 40, 40]), (1 << 16, 1))
        boxes[:, field] = EVERY_HALF
        for scale in (0.875, 0.001):
            yield Case(f"field_{field}_{scale}", ramps(32, 32), boxes, [scale], (3, 3))
    sizes = np.arange(1, 4097)
    wide = np.column_stack([0 * sizes, 1 - sizes % 2, 0 * sizes, sizes - sizes % 2, 0 * sizes])
    for bins in range(1, 17):
        yield Case(f"widths_{bins}", ramps(1, 4104), wide, [1], (1, bins))
        yield Case(f"heights_{bins}", ramps(4104, 1), wide[:, [0, 2, 1, 4, 3]], [1], (bins, 1))
    # Just above a tie between two halves: narrowed by way of float it goes down, and narrowed at once it goes up.
    above_ties = 1 + (4 * np.arange(256) + 1) * 2.0**-11 + 2.0**-40
    scales = [*EVERY_HALF[0x2000:0x4800].tolist(), *above_ties.tolist(), *random.uniform(0.01, 2, 256).tolist()]
    ends = np.array([[0, 1, 0, 1500, 0], [0, 77.5, 0, 333, 0]])
    yield Case("scales", ramps(1, 4104), np.tile(ends, (len(scales), 1)), scales, (1, 7))


def save(case: Case, dtype: type[np.floating], root: Path) -> None:
    arrays = {"input": case.features.astype(dtype), "rois": case.boxes.astype(dtype), "scales": np.float64(case.scales)}
    features, boxes = (torch.from_numpy(arrays[name]).cuda() for name in ("input", "rois"))
    runs = zip(boxes.chunk(len(case.scales)), case.scales, strict=True)
    results = [torch.ops.torchvision.roi_pool(features, run, scale, *case.bins) for run, scale in runs]
    arrays["output"], arrays["argmax"] = (torch.cat(parts).cpu().numpy() for parts in zip(*results, strict=True))
    folder = root / f"{dtype.__name__}_{case.name}"
    folder.mkdir()
    for name, array in arrays.items():
        np.save(folder / name, array)


def main(root: Path) -> None:
    if not torch.cuda.is_available():
        sys.exit(UNAVAILABLE)
    random = np.random.default_rng(1)
    for dtype in (np.float16, np.float32):
        for case in (*value_cases(random, dtype), *geometry_cases(random)):
            save(case, dtype, root)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
