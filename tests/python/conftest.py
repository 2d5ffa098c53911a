import os

import pytest

pytest.register_assert_rewrite("framework_cases", "torch_cases")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the frameworks share one GPU
