"""Kernels behind the generic call of C ABI 2."""

import shlex

from command import ROOT
from sweep_test import SweepTest

NORM = (ROOT / "docs/examples/instance_norm.c").read_text()
SMALL = "--shape=3,5,6,8"
POOL = """#include <halfcheck/subject.h>
#include <stdio.h>
static int show(void* context, const halfcheck_call* call) {
  FILE* file = fopen("calls.txt", "a");
  fprintf(file, "%s", call->operation);
  for (size_t i = 0; i < call->tensor_count; ++i) {
    const halfcheck_tensor* tensor = &call->tensors[i];
    fprintf(file, " %s:%u:%zu", tensor->name, tensor->type, tensor->shape[tensor->rank - 1]);
  }
  for (size_t i = 0; i < call->option_count; ++i)
    fprintf(file, " %s=%g", call->options[i].name, call->options[i].value);
  fprintf(file, "\\n");
  return fclose(file);
}
const halfcheck_subject* halfcheck_subject_for(const char* operation) {
  static const halfcheck_subject subject = {.abi = 2, .parameter_type = HALFCHECK_F32,
                                            .forward = show, .backward = show,
                                            .flags = HALFCHECK_HAS_OUTPUT_TYPE, .output_type = HALFCHECK_F64};
  return &subject;
}
"""


class GenericCall(SweepTest):
    def norm(self, old, new):
        self.assertIn(old, NORM)
        return self.library(NORM.replace(old, new))

    def test_the_example_passes(self):
        results = self.report("sweep", "instance_norm", *self.library(NORM), "--level=quick")["results"]
        self.assertEqual(
            [result["id"].removeprefix("instance_norm/cpu/lib") for result in results],
            ["", "/shapes", "/volume-shapes"],
        )
        self.assertIn("transposed", results[1]["shapes"]["forms"])

    def test_one_that_ignores_a_stride_fails_unless_it_opts_out(self):
        library = self.norm("channel * tensor->strides[0]", "channel")
        self.assertIn(
            "fails when scale is a view", self.result("instance_norm", *library, SMALL, status=1)["diagnosis"]
        )
        self.assertIn("views", self.result("instance_norm", *library, SMALL, "--views=false")["shapes"]["not_tried"])
        source = NORM.replace("channel * tensor->strides[0]", "channel").replace(
            ".forward", ".flags = HALFCHECK_NO_VIEWS, .forward"
        )
        self.assertIn("views", self.result("instance_norm", *self.library(source), SMALL)["shapes"]["not_tried"])

    def test_it_can_refuse(self):
        library = self.norm("(void)context;", "if (input.strides[3] != 1) return HALFCHECK_REFUSED;")
        refused = self.result("instance_norm", *library, SMALL)["shapes"]["refused"]
        self.assertEqual(refused[0], "(3, 5, 6, 8) where input is a transposed view: it returned HALFCHECK_REFUSED")

    def test_a_write_before_a_misaligned_output_is_seen(self):
        library = self.norm("(void)context;", "if ((size_t)output % 4 != 0) output[-1] = 0;")
        self.assertIn("writes outside output", self.result("instance_norm", *library, SMALL, status=1)["diagnosis"])

    def test_a_failing_case_is_saved_for_judge(self):
        library = self.norm("* gain + bias", "* gain")
        done = self.run_command("sweep", "instance_norm", *library, SMALL, "--failing-case", "the case", status=1)
        command = shlex.split(done.stdout.splitlines()[-1].partition("saved: ")[2])
        self.assertIn("720 of 720 wrong", self.run_command(*command[1:], status=1).stdout)

    def test_the_laws_run(self):
        library = self.norm("* gain + bias", "* gain + fabs(bias)")
        result = self.report("sweep", "instance_norm", *library, "--level=quick", "--laws", status=1)["results"][-1]
        self.assertEqual(result["id"], "instance_norm/cpu/lib/laws")
        self.assertIn("negating scale and bias negates the result", result["diagnosis"])
        self.assert_refused(
            ["sweep", "f16_add", "--expr=a + b", "--device=cpu", "--max-ulp=1", "--laws"], "no law follows"
        )

    def test_tensors_and_options_come_by_name(self):
        self.run_command("sweep", "roi_pool", *self.library(POOL), "--shape=2,3,9,11,4,2,3", status=1)
        calls = (self.folder / "calls.txt").read_text().splitlines()
        options = "pooled_height=2 pooled_width=3 spatial_scale=1"
        self.assertIn(f"roi_pool input:0:11 rois:1:5 output:2:3 argmax:4:3 {options}", calls)
        self.assertIn(f"roi_pool input:0:11 rois:1:5 grad_output:2:3 argmax:4:3 grad_input:0:11 {options}", calls)
