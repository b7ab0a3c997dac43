// Integer updates of partially overlapping words do not commute: each drops its own carry.
// RUN: %same-output %s -O2 -Wno-pass-failed | FileCheck %s
// CHECK: 'interchange' was not applied
#include <stdio.h>
#include <string.h>

enum { N = 150 };
static volatile int size = N;
static unsigned char buffer[N + 3];
static unsigned weights[N * N];

__attribute__((noinline)) void add_words(int n, unsigned char *bytes,
                                         const unsigned *terms) {
#pragma tessera interchange
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      unsigned word;
      memcpy(&word, bytes + j, sizeof word);
      word += terms[j * n + i];
      memcpy(bytes + j, &word, sizeof word);
    }
}

int main(void) {
  for (unsigned i = 0; i < N * N; i++)
    weights[i] = i * 2654435761u;
  add_words(size, buffer, weights);
  unsigned hash = 0;
  for (int i = 0; i < N + 3; i++)
    hash = hash * 31 + buffer[i];
  printf("%08x\n", hash);
}
