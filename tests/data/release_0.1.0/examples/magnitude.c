#include <string.h>

#include <halfcheck/subject.h>

uint16_t my_abs(uint16_t a) { return a & 0x7fff; }

static int abs_of_batch(void* context, const halfcheck_batch* call) {
  const uint16_t* a = call->a;
  uint16_t* results = call->results;
  (void)context;
  for (size_t i = 0; i < call->count; ++i) results[i] = my_abs(a[i]);
  return 0;
}

const halfcheck_subject* halfcheck_subject_for(const char* operation) {
  static const halfcheck_subject subject = {.abi = HALFCHECK_ABI, .target = HALFCHECK_ON_CPU, .batch = abs_of_batch};
  return strcmp(operation, "f16_abs") == 0 ? &subject : NULL;
}
