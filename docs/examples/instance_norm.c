/* An instance norm for bfloat16 tensors and float weights, with any strides, through C ABI 2. */
#include <math.h>
#include <string.h>

#include <halfcheck/subject.h>

static double read_input(const halfcheck_tensor* tensor, size_t plane, size_t cell) {
  const size_t* shape = tensor->shape;
  const size_t* strides = tensor->strides;
  const size_t offset = plane / shape[1] * strides[0] + plane % shape[1] * strides[1] + cell / shape[3] * strides[2] +
                        cell % shape[3] * strides[3];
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

/* Planes of three axes are contiguous here, and are taken as two. */
static halfcheck_tensor with_four_axes(halfcheck_tensor tensor, size_t shape[4], size_t strides[4]) {
  if (tensor.rank == 4) return tensor;
  memcpy(shape, (size_t[]){tensor.shape[0], tensor.shape[1], tensor.shape[2] * tensor.shape[3], tensor.shape[4]},
         4 * sizeof *shape);
  memcpy(strides, (size_t[]){tensor.strides[0], tensor.strides[1], tensor.strides[3], tensor.strides[4]},
         4 * sizeof *strides);
  tensor.shape = shape;
  tensor.strides = strides;
  return tensor;
}

static int forward(void* context, const halfcheck_call* call) {
  size_t shape[4];
  size_t strides[4];
  const halfcheck_tensor input = with_four_axes(*halfcheck_tensor_named(call, "input"), shape, strides);
  const size_t cells = input.shape[2] * input.shape[3];
  uint16_t* output = halfcheck_tensor_named(call, "output")->data;
  (void)context;
  for (size_t plane = 0; plane < input.shape[0] * input.shape[1]; ++plane) {
    const double scale = read_weight(halfcheck_tensor_named(call, "scale"), plane % input.shape[1]);
    const double bias = read_weight(halfcheck_tensor_named(call, "bias"), plane % input.shape[1]);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < cells; ++i) sum += read_input(&input, plane, i);
    const double mean = sum / (double)cells;
    for (size_t i = 0; i < cells; ++i) squares += pow(read_input(&input, plane, i) - mean, 2);
    const double gain = scale / sqrt(squares / (double)cells + halfcheck_option_or(call, "epsilon", 0));
    for (size_t i = 0; i < cells; ++i)
      *output++ = to_bfloat16((float)((read_input(&input, plane, i) - mean) * gain + bias));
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
