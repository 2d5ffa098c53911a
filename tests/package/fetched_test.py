"""Builds all of a fetched copy, and runs an example. That takes minutes, so it must be asked for."""

import os
import unittest

from consumers_test import ConsumerTest


@unittest.skipUnless(os.environ.get("HALFCHECK_TEST_INSTALL"), "set HALFCHECK_TEST_INSTALL=1 to build a fetched copy")
class Fetched(ConsumerTest):
    def test_builds_and_runs(self):
        self.fetch_and_build("scalars_test")
        self.assertIn("[  PASSED  ] 1 test", self.call("build/scalars_test", "--gtest_filter=*Tanh*"))
