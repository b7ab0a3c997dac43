// Usage: math-functions FUNCTION COUNT
//
// Compares a vectorized loop with the C library on COUNT inputs, and exits with
// 1 at the first difference. For a function of one float they are evenly spaced
// bit patterns, so 4294967296 of them are all. For the others they are random,
// and concentrate where the error of the library or of Tessera is largest.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 4096 };

#define DEFINE_LOOP(Type, name, ...)                                           \
  __attribute__((noinline)) void map_##name(int count, const Type *x,          \
                                            const Type *y, Type *result) {     \
    for (int i = 0; i < count; i++)                                            \
      result[i] = name(__VA_ARGS__);                                           \
  }

DEFINE_LOOP(float, expf, x[i])
DEFINE_LOOP(float, logf, x[i])
DEFINE_LOOP(float, sinf, x[i])
DEFINE_LOOP(float, cosf, x[i])
DEFINE_LOOP(float, powf, x[i], y[i])
DEFINE_LOOP(double, exp, x[i])
DEFINE_LOOP(double, log, x[i])

static uint64_t sample_bits(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state ^ state >> 29;
}

static double sample_uniform(double low, double high) {
  return low + (high - low) * (double)(sample_bits() >> 11) * 0x1p-53;
}

static float to_float(uint32_t bits) {
  float number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static double sample_any_double(void) {
  uint64_t bits = sample_bits();
  double number;
  memcpy(&number, &bits, sizeof number);
  return number;
}

static void sample_powf(int64_t index, float *base, float *exponent) {
  // The error grows with the exponent, and the logarithm's is largest near 1.
  static const float base_ranges[][2] = {{0.95f, 1.07f}, {0.5f, 2}, {0, 100}};
  if (index % 4 == 3) {
    *base = to_float(sample_bits() >> 32);
    *exponent = index % 8 == 3 ? to_float(sample_bits() >> 32)
                               : (int)sample_uniform(-8, 8);
    return;
  }
  *base = sample_uniform(base_ranges[index % 4][0], base_ranges[index % 4][1]);
  *exponent = sample_uniform(-130, 130) / log2(*base) / (index % 3 ? 1 : 32);
}

static double sample_exp(int64_t index) {
  // Halfway between two multiples of ln 2, the reduced argument is largest.
  double halfway = ((int)sample_uniform(-700, 700) + 0.5) * M_LN2;
  return index % 4 == 0   ? sample_any_double()
         : index % 4 == 1 ? sample_uniform(-750, 750)
         : index % 4 == 2 ? halfway + sample_uniform(-0.02, 0.02)
                          : ldexp(sample_uniform(-1, 1), -(int)(index % 61));
}

static double sample_log(int64_t index) {
  return index % 4 == 0   ? sample_any_double()
         : index % 4 == 1 ? sample_uniform(0.68, 1.45)
         : index % 4 == 2
             ? sample_uniform(0.85, 1.15)
             : 1 + ldexp(sample_uniform(-1, 1), -(int)(index % 53));
}

#define COMPARE(Type, name, sample, ...)                                       \
  if (!strcmp(argv[1], #name)) {                                               \
    static Type x[BLOCK_SIZE], y[BLOCK_SIZE], actual[BLOCK_SIZE];              \
    __typeof__(name) *volatile library = name;                                 \
    for (int64_t first = 0; first < count; first += BLOCK_SIZE) {              \
      for (int64_t i = 0, index = first; i < BLOCK_SIZE; i++, index++)         \
        sample;                                                                \
      map_##name(BLOCK_SIZE, x, y, actual);                                    \
      for (int i = 0; i < BLOCK_SIZE; i++) {                                   \
        Type expected = library(__VA_ARGS__);                                  \
        if (memcmp(&actual[i], &expected, sizeof expected)) {                  \
          printf(#name "(%a, %a) is %a, not %a\n", x[i], y[i], actual[i],      \
                 expected);                                                    \
          return 1;                                                            \
        }                                                                      \
      }                                                                        \
    }                                                                          \
    return 0;                                                                  \
  }

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  int64_t count = atoll(argv[2]);
  // An odd step reaches every low bit.
  uint32_t step = (uint32_t)((INT64_C(1) << 32) / count) | 1;
  COMPARE(float, expf, x[i] = to_float(index * step), x[i])
  COMPARE(float, logf, x[i] = to_float(index * step), x[i])
  COMPARE(float, sinf, x[i] = to_float(index * step), x[i])
  COMPARE(float, cosf, x[i] = to_float(index * step), x[i])
  COMPARE(float, powf, sample_powf(index, &x[i], &y[i]), x[i], y[i])
  COMPARE(double, exp, x[i] = sample_exp(index), x[i])
  COMPARE(double, log, x[i] = sample_log(index), x[i])
  return 2;
}
