// What an inactive lane, or a lane that runs too early, could break.
// RUN: %same-output %s -O2 -march=native | FileCheck %s
// RUN: %same-output %s -O2 | FileCheck %s
// RUN: %tessera -O2 -march=native -fpolly -fpolly-report -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEFAULT
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
enum { N = 203, PAGE_SIZE = 1 << 16 };
static volatile int size = N;
static float x[N], y[N];
static int keys[N], results[N];

// CHECK: in 'take_logarithms': transformed
// DEFAULT: in 'take_logarithms': transformed
NOINLINE void take_logarithms(int n, const float *in, float *out) {
  for (int i = 0; i < n; i++)
    out[i] = in[i] > -5 ? logf(in[i]) + expf(in[i]) : 0;
}

// CHECK: in 'follow_guarded': transformed
NOINLINE void follow_guarded(int n, const int *divisors, const float *table,
                             int *out) {
  for (int i = 0; i < n; i++) {
    int count = 0;
    if (divisors[i])
      for (int rest = 6 * divisors[i]; rest != 0; rest -= divisors[i])
        count += 1000 / divisors[i] + (int)table[divisors[i] - 1];
    out[i] = count;
  }
}

// CHECK: in 'find_peak': transformed{{.*}}a search
// DEFAULT: in 'find_peak': transformed{{.*}}a search
NOINLINE void find_peak(int n, const float *in) {
  float peak = in[0];
  int index = 0;
  for (int i = 0; i < n; i++)
    if (in[i] > peak) {
      peak = in[i];
      index = i;
    }
  printf("peak %a at %d\n", peak, index);
}

// CHECK: in 'append_large': transformed
NOINLINE void append_large(int n, const float *in, float *list, int *counts) {
  int length = 0;
  for (int i = 0; i < n; i++) {
    float value = expf(in[i]);
    counts[i]++;
    if (value > 1)
      list[length++] = value / 8;
  }
}

// CHECK-NOT: in 'shrink_bound': transformed
NOINLINE void shrink_bound(float *data, int *bounds) {
  for (int i = 0; i < bounds[40]; i++)
    bounds[i] = (int)expf(data[i]);
}

// CHECK: in 'count_steps': transformed
NOINLINE void count_steps(int n, const int *limits, float *out) {
  for (int i = 0; i < n; i++) {
    float value = 0;
    for (int step = 0; step != limits[i]; step++)
      value = sinf(value + 1);
    out[i] = value;
  }
}

static void print_state(const char *name) {
  unsigned hash = errno;
  for (int i = 0; i < N; i++) {
    union {
      float real;
      unsigned bits;
    } element = {isnan(y[i]) ? 0 : y[i]};
    hash = hash * 31 + element.bits + 7u * results[i];
  }
  printf("%s %x\n", name, hash);
  for (int i = 0; i < N; i++)
    x[i] = y[i] = 0.25f * (1 + i % 7);
  errno = 0;
}

int main(void) {
  print_state("start");
  // The last call that fails decides errno, whichever lanes they are in.
  static const float failures[] = {-1, 0, 100, -6};
  for (int first = 0; first < 4; first++)
    for (int second = 0; second < 4; second++) {
      x[N - 3] = failures[first];
      x[N - 1] = failures[second];
      take_logarithms(size, x, y);
      print_state("errno");
    }
  for (int mode = 0; mode < 2; mode++) {
    fesetround(mode ? FE_TONEAREST : FE_UPWARD);
    take_logarithms(size, y, y);
    print_state("rounding");
  }

  // The inputs lie between inaccessible pages.
  char *pages =
      mmap(0, 3 * PAGE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages + PAGE_SIZE, PAGE_SIZE, PROT_READ | PROT_WRITE);
  int *divisors = (int *)(pages + 2 * PAGE_SIZE) - N;
  for (int i = 0; i < N; i++)
    divisors[i] = i % 3 * i;
  follow_guarded(size, divisors, (float *)(pages + PAGE_SIZE), results);
  print_state("guards");

  static const float peaks[] = {NAN, -0.0f, 0, 2, INFINITY};
  for (int first = 0; first < 5; first++)
    for (int second = 0; second < 5; second++) {
      for (int i = 0; i < N; i++)
        x[i] = i == 70 || i == 150 ? peaks[first]
               : i == 72           ? peaks[second]
                                   : -1;
      find_peak(size, x);
    }
  print_state("search");

  append_large(size - 5, y, y + 5, results);
  print_state("overlapping tail");
  results[40] = size;
  shrink_bound(x, results);
  print_state("bound");
  for (int i = 0; i < N; i++)
    keys[i] = i == 37 ? 100000 : i % 3;
  count_steps(size, keys, y);
  print_state("one long lane");
}
