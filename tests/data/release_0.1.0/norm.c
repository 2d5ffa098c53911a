/* An instance norm in float on ABI 1. Its variance is the sample's, so it fails, and needs a waiver. */
#include <math.h>

#include <halfcheck/subject.h>

static int forward(void* context, const halfcheck_instance_norm* call) {
  const size_t size = call->depth * call->height * call->width;
  (void)context;
  for (size_t plane = 0; plane < call->images * call->channels; ++plane) {
    const float* x = (const float*)call->input + plane * size;
    const double scale = ((const float*)call->scale)[plane % call->channels];
    const double bias = ((const float*)call->bias)[plane % call->channels];
    double mean = 0, squares = 0;
    for (size_t i = 0; i < size; ++i) mean += x[i];
    mean /= (double)size;
    for (size_t i = 0; i < size; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const double spread = sqrt(squares / (double)(size > 1 ? size - 1 : 1) + call->epsilon);
    for (size_t i = 0; i < size; ++i) {
      const float y = (float)((x[i] - mean) / spread * scale + bias);
      ((float*)call->output)[plane * size + i] = isnan(y) ? NAN : y;
    }
  }
  return 0;
}

const halfcheck_subject* halfcheck_subject_for(const char* operation) {
  static const halfcheck_subject subject = {.abi = HALFCHECK_ABI,
                                            .instance_norm_forward = forward,
                                            .tensor_type = HALFCHECK_F32,
                                            .parameter_type = HALFCHECK_F32};
  (void)operation;
  return &subject;
}
