"""Times baselines for the benchmark. A request is a line: MODULE FUNCTION [NUMBER...]. The answer is its seconds."""

import contextlib
import importlib
import sys


def answer(request: str) -> str:
    module_name, function_name, *numbers = request.split()
    try:
        module = importlib.import_module(module_name)
    except ImportError as error:
        return f"unavailable {error}".splitlines()[0]
    return repr(float(getattr(module, function_name)(*map(int, numbers))))


if __name__ == "__main__":
    for line in sys.stdin:
        with contextlib.redirect_stdout(sys.stderr):
            reply = answer(line)
        print(reply, flush=True)
