/* What a shared library exports so that `halfcheck sweep OPERATION --lib FILE` can check it. docs/own-libraries.md is
 * the guide. This header is C99 and needs no other part of halfcheck. */
#ifndef HALFCHECK_SUBJECT_H
#define HALFCHECK_SUBJECT_H

/* NOLINTBEGIN(modernize-use-using, performance-enum-size, readability-identifier-naming): it is C */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A later version may add members at the end of a struct. Every halfcheck loads the subjects of all earlier versions.
 */
#define HALFCHECK_ABI 2

enum { HALFCHECK_ON_CPU = 0, HALFCHECK_ON_CUDA = 1 };
enum {
  HALFCHECK_F16 = 0,
  HALFCHECK_F32 = 1,
  HALFCHECK_F64 = 2,
  HALFCHECK_BF16 = 3,
  HALFCHECK_I32 = 4,
  HALFCHECK_I64 = 5,
  /* Each of these takes a byte. */
  HALFCHECK_E4M3 = 6,
  HALFCHECK_E5M2 = 7,
  HALFCHECK_E4M3FNUZ = 8,
  HALFCHECK_E5M2FNUZ = 9,
  HALFCHECK_E2M3 = 10,
  HALFCHECK_E3M2 = 11,
  HALFCHECK_E2M1 = 12,
  HALFCHECK_E8M0 = 13,
  HALFCHECK_U8 = 14
};
enum {
  HALFCHECK_NO_ARGMAX = 1,           /* ROI pool returns none. */
  HALFCHECK_TAKES_INVALID_BOXES = 2, /* They are safe, and give only empty bins. */
  HALFCHECK_TAKES_LEAKY_RELU = 4,    /* Without it, negative_slope is always 1. */
  HALFCHECK_NO_VIEWS = 8,            /* It requires contiguous arrays, aligned to 64 bytes. */
  HALFCHECK_HAS_OUTPUT_TYPE = 16     /* Without it, the output has `tensor_type`. */
};
/* What `forward` or `backward` returns for a shape or a view that it does not take. */
enum { HALFCHECK_REFUSED = -0x4843 };

/* In every call the arrays are on the subject's target. On a GPU, `stream` is the cudaStream_t to enqueue on. */

/* Operands that the operation lacks are null. A half is its 16 bits, and a truth value one byte, 0 or 1.
 * An fp8, fp6 or fp4 is the low bits of a byte. */
typedef struct halfcheck_batch {
  size_t count;
  const void* a;
  const void* b;
  const void* c;
  void* results;
  void* stream;
} halfcheck_batch;

/* Strides count elements. Those of a tensor that the kernel writes are always contiguous. */
typedef struct halfcheck_tensor {
  const char* name;
  void* data;
  uint32_t type; /* HALFCHECK_F16 and so on */
  uint32_t rank;
  const size_t* shape;
  const size_t* strides;
} halfcheck_tensor;

typedef struct halfcheck_option {
  const char* name;
  double value;
} halfcheck_option;

/* One pass of any tensor operation. Its tensors and options are named as `halfcheck judge` names them. */
typedef struct halfcheck_call {
  const char* operation;
  size_t tensor_count;
  const halfcheck_tensor* tensors;
  size_t option_count;
  const halfcheck_option* options;
  void* stream;
} halfcheck_call;

/* Null if the call has none of that name. */
static inline const halfcheck_tensor* halfcheck_tensor_named(const halfcheck_call* call, const char* name) {
  for (size_t i = 0; i < call->tensor_count; ++i) {
    if (strcmp(call->tensors[i].name, name) == 0) return &call->tensors[i];
  }
  return NULL; /* NOLINT(modernize-use-nullptr) */
}

static inline double halfcheck_option_or(const halfcheck_call* call, const char* name, double otherwise) {
  for (size_t i = 0; i < call->option_count; ++i) {
    if (strcmp(call->options[i].name, name) == 0) return call->options[i].value;
  }
  return otherwise;
}

/* The next two structs are those of ABI 1. Their tensors are contiguous. */

/* The forward pass reads `input`, and writes `output` and `argmax`. The backward pass reads `grad_output` and `argmax`,
 * and writes all of `grad_input`. */
typedef struct halfcheck_roi_pool {
  int32_t images, channels, height, width, rois, pooled_height, pooled_width;
  double spatial_scale;
  const void* boxes;
  const void* input;
  void* output;
  int32_t* argmax;
  const void* grad_output;
  void* grad_input;
  void* stream;
} halfcheck_roi_pool;

/* The forward pass writes `output`, and the backward pass the last three gradients. */
typedef struct halfcheck_instance_norm {
  size_t images, channels, depth, height, width;
  int32_t channels_last;
  float negative_slope;
  double epsilon;
  const void* input;
  const void* scale;
  const void* bias;
  void* output;
  const void* grad_output;
  void* grad_input;
  void* grad_scale;
  void* grad_bias;
  void* stream;
} halfcheck_instance_norm;

/* Leave null the functions that you lack. Each returns 0, or a code of your own for an error. `batch` is called from
 * several threads at once, and the others from one at a time. */
typedef struct halfcheck_subject {
  uint32_t abi;    /* HALFCHECK_ABI */
  uint32_t target; /* HALFCHECK_ON_... */
  void* context;   /* Passed to each function. */
  int (*batch)(void* context, const halfcheck_batch* call);
  int (*roi_pool_forward)(void* context, const halfcheck_roi_pool* call);
  int (*roi_pool_backward)(void* context, const halfcheck_roi_pool* call);
  int (*instance_norm_forward)(void* context, const halfcheck_instance_norm* call);
  int (*instance_norm_backward)(void* context, const halfcheck_instance_norm* call);
  uint32_t tensor_type;
  uint32_t parameter_type; /* Of the boxes, or of scale and bias. */
  uint32_t flags;
  /* From ABI 2. Either of these takes the place of the four functions above. */
  int (*forward)(void* context, const halfcheck_call* call);
  int (*backward)(void* context, const halfcheck_call* call);
  uint32_t output_type;
} halfcheck_subject;

/* The library defines this. It returns its subject for an operation such as "f16_add" or "roi_pool", or null. */
#ifdef __GNUC__
__attribute__((visibility("default")))
#endif
const halfcheck_subject* halfcheck_subject_for(const char* operation);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using, performance-enum-size, readability-identifier-naming) */

#endif
