// RUN: %tessera -fopenmp %ir %s | %summarize | FileCheck %s
// RUN: %tessera -fopenmp -O2 %s -o %t && %t
// RUN: %tessera -fopenmp -DERRORS %verify %s

float a[64][64];

int main(void) {
  float (*rows)[64] = a;
  // The marker stands before the loop over a thread's share.
  // CHECK: function main.omp_outlined
  // CHECK-NEXT: marker rows = {{.*}}, size 8
  // CHECK-NEXT: loop j:
  // CHECK-NEXT: loop i: tile@{{.*}} sizes(8, 8); pack@{{.*}} arrays(rows)
#pragma omp parallel for num_threads(2)
#pragma pack array(rows)
#pragma tile sizes(8, 8)
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++)
      rows[i][j] += 1;

  // CHECK: loop k: reverse
#pragma omp parallel for collapse(2) num_threads(2)
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++)
#pragma tessera reverse unchecked
      for (int k = 0; k < 2; k++)
        a[i][j] += 1;

  // CHECK: loop i: tile@{{.*}} sizes(4)
#pragma omp parallel num_threads(1)
#pragma tile sizes(4)
  for (int i = 0; i < 64; i++)
    a[i][63] += 1;
  return a[0][0] != 3 || a[63][63] != 4;
}

#ifdef ERRORS
void errors(void) {
  // expected-error@+1 {{'tile' cannot stand above an OpenMP directive; write it below}}
#pragma tile sizes(8)
#pragma omp simd
  for (int i = 0; i < 64; i++)
    a[i][0] = 0;

#pragma omp for collapse(2) // expected-note {{the OpenMP directive is here}}
  for (int i = 0; i < 64; i++)
  // expected-error@+1 {{'reverse' cannot apply to a loop that '#pragma omp for' collapses; remove 'collapse'}}
#pragma tessera reverse
    for (int j = 0; j < 64; j++)
      a[i][j] = 0;

#pragma omp tile sizes(4) // expected-note {{the OpenMP directive is here}}
  // expected-error@+1 {{'reverse' cannot apply to a loop that '#pragma omp tile' replaces}}
#pragma tessera reverse
  for (int i = 0; i < 64; i++)
    a[i][0] = 0;
}
#endif
