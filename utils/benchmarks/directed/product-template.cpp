// C = alpha A B^T + beta C with leading dimensions, and tile sizes that depend
// on the type.
#include "harness.h"
#include <cstddef>

template <typename T, int Bytes = 2048>
KERNEL void update(std::size_t m, std::size_t n, std::size_t p, T alpha,
                   const T *a, std::size_t lda, const T *b, std::size_t ldb,
                   T beta, T *c, std::size_t ldc) {
#pragma pack array(a, b)
#pragma tile sizes(1024, 256, Bytes / sizeof(T))
  for (std::size_t i = 0; i < m; ++i)
    for (std::size_t j = 0; j < n; ++j) {
      c[i * ldc + j] *= beta;
      for (std::size_t k = 0; k < p; ++k)
        c[i * ldc + j] += alpha * a[i * lda + k] * b[j * ldb + k];
    }
}

int main() {
  int m = extent(43, 811), n = extent(56, 905), p = extent(47, 863);
  double *a = doubles(m * (p + 3)), *b = doubles(n * (p + 5)),
         *c = doubles(m * (n + 1));
  while (timing())
    update<double>(m, n, p, 1.5, a, p + 3, b, p + 5, 0.25, c, n + 1);
}
