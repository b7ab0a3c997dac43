// Runs a product while the caller has data in a tile, and again without.
#include <assert.h>
#include <immintrin.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { N = 128, ARCH_REQ_XCOMP_PERM = 0x1023, XFEATURE_XTILEDATA = 18 };
static uint8_t a[N * N];
static int8_t b[N * N];
static int32_t c[N * N];

[[gnu::noinline]] void multiply(int n, int32_t *z, const uint8_t *x,
                                const int8_t *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        z[i * n + j] += x[i * n + k] * y[k * n + j];
}

int main(void) {
  assert(!syscall(SYS_arch_prctl, ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA));
  memset(a, 2, sizeof a);
  memset(b, 3, sizeof b);
  // Palette 1, in which tile 0 has 2 rows of 8 bytes.
  static uint8_t configuration[64] = {[0] = 1, [16] = 8, [48] = 2}, stored[64];
  static char expected[16] = "0123456789abcde", actual[16];
  _tile_loadconfig(configuration);
  _tile_loadd(0, expected, 8);
  multiply(N, c, a, b);
  _tile_storeconfig(stored);
  assert(!memcmp(stored, configuration, sizeof stored));
  _tile_stored(0, actual, 8);
  assert(!memcmp(actual, expected, sizeof actual));

  _tile_release();
  multiply(N, c, a, b);
  _tile_storeconfig(stored);
  assert(stored[0] == 0);
  for (int index = 0; index < N * N; index++)
    assert(c[index] == 2 * 6 * N);
}
