/* An instance norm for bfloat16 tensors and float weights, with any strides, through C ABI 2. */
#include <math.h>
#include <string.h>

#include <halfcheck/subject.h>

static double read_input(const halfcheck_tensor* tensor, size_t index) {
  size_t offset = 0;
  for (size_t axis = tensor->rank; axis-- > 0; index /= tensor->shape[axis])
    offset += index % tensor->shape[axis] * tensor->strides[axis];
  const uint32_t bits = (uint32_t)((const uint16_t*)tensor->data)[offset] << 16;
  float value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static double read_weight(const halfcheck_tensor* tensor, size_t channel) {
  return ((const float*)tensor->data)[channel * tensor->strides[0]];
}

static uint16_t to_bfloat16(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? 0x7fff : (uint16_t)((bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static int forward(void* context, const halfcheck_call* call) {
  const halfcheck_tensor input = *halfcheck_tensor_named(call, "input");
  size_t cells = 1;
  for (size_t axis = 2; axis < input.rank; ++axis) cells *= input.shape[axis];
  uint16_t* output = halfcheck_tensor_named(call, "output")->data;
  (void)context;
  for (size_t plane = 0; plane < input.shape[0] * input.shape[1]; ++plane) {
    const double scale = read_weight(halfcheck_tensor_named(call, "scale"), plane % input.shape[1]);
    const double bias = read_weight(halfcheck_tensor_named(call, "bias"), plane % input.shape[1]);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < cells; ++i) sum += read_input(&input, plane * cells + i);
    const double mean = sum / (double)cells;
    for (size_t i = 0; i < cells; ++i) squares += pow(read_input(&input, plane * cells + i) - mean, 2);
    const double gain = scale / sqrt(squares / (double)cells + halfcheck_option_or(call, "epsilon", 0));
    for (size_t i = 0; i < cells; ++i)
      *output++ = to_bfloat16((float)((read_input(&input, plane * cells + i) - mean) * gain + bias));
  }
  return 0;
}

const halfcheck_subject* halfcheck_subject_for(const char* operation) {
  static const halfcheck_subject subject = {.abi = HALFCHECK_ABI,
                                            .target = HALFCHECK_ON_CPU,
                                            .tensor_type = HALFCHECK_BF16,
                                            .parameter_type = HALFCHECK_F32,
                                            .forward = forward};
  return strcmp(operation, "instance_norm") == 0 ? &subject : NULL;
}
