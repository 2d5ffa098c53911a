"""Kernels, each with the way in which it is swept."""

import dataclasses
from collections.abc import Callable


@dataclasses.dataclass(frozen=True, eq=False)
class Subject:
    """If it has a backward pass, only that is checked."""

    operation: str
    forward: Callable
    options: dict
    backward: Callable | None = None
    left_out: tuple[str, ...] = ()

    @property
    def kernel(self):
        return self.backward or self.forward

    def with_kernel(self, kernel):
        return dataclasses.replace(self, **{"backward" if self.backward else "forward": kernel})


@dataclasses.dataclass(frozen=True)
class Mutant:
    """`base` with some steps replaced, in the calls whose arguments meet `when`.

    `at` is the check, or the shape, that is likeliest to find it. That only saves time.
    """

    base: Subject
    steps: dict
    when: Callable
    at: str | tuple[int, ...] | None

    def subject(self, only=lambda *_: True):
        wrong = dataclasses.replace(self.base.kernel, **self.steps)

        def kernel(*arguments):
            return (wrong if self.when(*arguments) and only(*arguments) else self.base.kernel)(*arguments)

        return self.base.with_kernel(kernel)


def departures_from(base):
    return lambda when=lambda *_: True, at=None, **steps: Mutant(base, steps, when, at)
