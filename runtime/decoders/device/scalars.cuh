// What rules.cuh needs of a float, under Highway's names.

#define HUGRUN_RULE __device__ __forceinline__

HUGRUN_RULE float And(float a, float b) { return __int_as_float(__float_as_int(a) & __float_as_int(b)); }
HUGRUN_RULE float Xor(float a, float b) { return __int_as_float(__float_as_int(a) ^ __float_as_int(b)); }
HUGRUN_RULE float Abs(float x) { return fabsf(x); }
HUGRUN_RULE float Floor(float x) { return floorf(x); }
HUGRUN_RULE float Min(float a, float b) { return fminf(a, b); }
HUGRUN_RULE float Max(float a, float b) { return fmaxf(a, b); }
HUGRUN_RULE float IfThenElse(bool condition, float yes, float no) { return condition ? yes : no; }
