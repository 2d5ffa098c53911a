"""2^32 sweeps as one would write them in PyTorch: a half result against one computed in float64."""

from collections.abc import Callable

import torch
from torch_timing import device_seconds

ROWS = 2048  # of 65,536 cases each, in one step


def every_half() -> torch.Tensor:
    return torch.arange(-32768, 32768, dtype=torch.int32, device="cuda").to(torch.int16).view(torch.float16)


def differences(got: torch.Tensor, want: torch.Tensor) -> torch.Tensor:
    """Counts results that differ in their bits, unless both are NaN."""
    return ((got.view(torch.int16) != want.view(torch.int16)) & ~(got.isnan() & want.isnan())).sum()


def sweep(count_wrong: Callable[[int], torch.Tensor]) -> float:
    wrong = torch.zeros((), dtype=torch.int64, device="cuda")

    def work() -> None:
        for row in range(0, 65536, ROWS):
            wrong.add_(count_wrong(row))

    seconds = device_seconds(work)
    if wrong.item() != 0:
        raise AssertionError(f"PyTorch's sweep found {wrong.item()} mismatches")
    return seconds


def f16_add() -> float:
    half = every_half()
    wide = half.double()
    return sweep(
        lambda row: differences(half[row : row + ROWS, None] + half, (wide[row : row + ROWS, None] + wide).half())
    )


def f16_gt() -> float:
    half = every_half()
    wide = half.double()
    return sweep(lambda row: ((half[row : row + ROWS, None] > half) != (wide[row : row + ROWS, None] > wide)).sum())


def f32_to_f16() -> float:
    offsets = torch.arange(ROWS * 65536, dtype=torch.int32, device="cuda")

    def count_wrong(row: int) -> torch.Tensor:
        floats = (offsets + (row * 65536 - 2**31)).view(torch.float32)
        return differences(floats.half(), floats.double().half())

    return sweep(count_wrong)


def f32_to_e4m3() -> float:
    offsets = torch.arange(ROWS * 65536, dtype=torch.int32, device="cuda")

    def count_wrong(row: int) -> torch.Tensor:
        floats = (offsets + (row * 65536 - 2**31)).view(torch.float32)
        got, want = (each.to(torch.float8_e4m3fn).view(torch.uint8) for each in (floats, floats.double()))
        return ((got != want) & ((got & want & 0x7F) != 0x7F)).sum()

    return sweep(count_wrong)
