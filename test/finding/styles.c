// -fpolly finds nests as people write them, and their run-time tests pass.
// A small cache makes the grids large enough for tiles in time.
// RUN: %compare %s -O3 -march=native -fpolly -fpolly-ignore-cost-model -fopenmp -fpolly-target-2nd-cache-level-size=65536
#include "harness.h"
#include <math.h>
#include <stddef.h>

KERNEL(walking_pointers) {
  const Element *left = *a;
  Element *out = *c;
  for (int i = 0; i < m; i++, left += p)
    for (int j = 0; j < n; j++) {
      const Element *x = left, *y = *b + j;
      Element sum = 0;
      int k = p;
      while (k--) {
        sum += *x++ * *y;
        y += n;
      }
      *out++ = sum;
    }
}

typedef struct {
  size_t rows, columns;
  Element *data;
} Matrix;
__attribute__((noinline)) void multiply(Matrix *a, Matrix *b, Matrix *c) {
  for (size_t i = 0; i < a->rows; i++)
    for (size_t j = 0; j < b->columns; j++) {
      c->data[i * c->columns + j] = 0;
      for (size_t k = 0; k < a->columns; k++)
        c->data[i * c->columns + j] +=
            a->data[i * a->columns + k] * b->data[k * b->columns + j];
    }
}
KERNEL(sizes_in_structs) {
  multiply(&(Matrix){m, p, *a}, &(Matrix){p, n, *b}, &(Matrix){m, n, *c});
}

static Element dot(const Element *x, const Element *y, int count, int stride) {
  Element sum = 0;
  for (int i = 0; i < count; i++)
    sum += x[i] * y[i * stride];
  return sum;
}
KERNEL(helper) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      (*c)[i * n + j] = dot(*a + i * p, *b + j, p, n);
}

KERNEL(unsigned_counters) {
  unsigned rows = m, columns = n, depth = p;
  Element *x = *a, *y = *b, *z = *c;
  for (unsigned i = 0; i < rows; i++)
    for (unsigned j = 0; j < columns; j++)
      for (unsigned k = 0; k < depth; k++)
        z[i * columns + j] += x[i * depth + k] * y[k * columns + j];
}

KERNEL(column_major_from_one) {
  Element *x = *a - 1 - m, *y = *b - 1 - p, *z = *c - 1 - m;
  for (int j = 1; j <= n; j++)
    for (int i = 1; i <= m; i++)
      for (int k = 1; k <= p; k++)
        z[i + j * m] += x[i + k * m] * y[k + j * p];
}

KERNEL(tiled_by_openmp) {
#pragma omp tile sizes(16, 16, 16)
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        c[i][j] += a[i][k] * b[k][j];
}

KERNEL(distances) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Element sum = 0;
      for (int k = 0; k < p; k++)
        sum += (a[i][k] - b[j][k]) * (a[i][k] - b[j][k]);
      c[i][j] = sqrt(sum);
    }
}

KERNEL(padded_convolution) {
  int channels = p / 16, height = m / 4, width = n / 2;
  Element *in = *a, *weights = *b, *out = *c;
  for (int k = 0; k < 8; k++)
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) {
        Element sum = 0;
        for (int z = 0; z < channels; z++)
          for (int r = 0; r < 3; r++)
            for (int s = 0; s < 3; s++) {
              int iy = y + r - 1, ix = x + s - 1;
              if (iy < 0 || iy >= height || ix < 0 || ix >= width)
                continue;
              sum += in[(z * height + iy) * width + ix] *
                     weights[((k * channels + z) * 3 + r) * 3 + s];
            }
        out[(k * height + y) * width + x] = sum;
      }
}

KERNEL(strided_convolution) {
  int stride = 1 + p % 2, side = 2 + p % 2, width = n * stride + side;
  Element *in = *a, *weights = *b, *out = *c;
  for (int k = 0; k < 8; k++)
    for (int y = 0; y < m / 8; y++)
      for (int x = 0; x < n; x++) {
        Element sum = 0;
        for (int r = 0; r < side; r++)
          for (int s = 0; s < side; s++)
            sum += in[(y * stride + r) * width + x * stride + s] *
                   weights[(k * side + r) * side + s];
        out[(k * (m / 8) + y) * n + x] = sum;
      }
}

KERNEL(interleaved_channels) {
  int width = n / 2;
  Element *in = *a, *out = *c;
  for (int y = 1; y < m - 1; y++)
    for (int x = 1; x < width - 1; x++)
      for (int z = 0; z < 3; z++) {
        Element sum = 0;
        for (int dy = -1; dy <= 1; dy++)
          for (int dx = -1; dx <= 1; dx++)
            sum += in[((y + dy) * width + x + dx) * 3 + z] * b[dy + 1][dx + 1];
        out[(y * width + x) * 3 + z] = sum;
      }
}

KERNEL(clamped_window) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++) {
      Element sum = 0;
      for (int d = -p / 16; d <= p / 16; d++) {
        int row = y + d;
        if (row < 0)
          row = 0;
        if (row > m - 1)
          row = m - 1;
        sum += a[row][x];
      }
      c[y][x] = sum;
    }
}

KERNEL(back_substitution) {
  size_t size = m, count = n;
  Element *u = *a, *x = *c;
  for (size_t i = size; i-- > 0;)
    for (size_t r = 0; r < count; r++) {
      Element rest = x[i * count + r];
      for (size_t j = i + 1; j < size; j++)
        rest -= u[i * size + j] * x[j * count + r];
      x[i * count + r] = rest / (u[i * size + i] + 100);
    }
}

KERNEL(ghost_cells) {
  int h = m, w = n;
  Element *u = *a, *next = *b;
  for (int t = 0; t < p; t++) {
    for (int y = 1; y <= h; y++)
      for (int x = 1; x <= w; x++) {
        int at = y * (w + 2) + x;
        next[at] = (u[at - w - 2] + u[at + w + 2] + u[at - 1] + u[at + 1]) / 4;
      }
    Element *old = u;
    u = next;
    next = old;
  }
}

static void sweep(int nz, int ny, int nx, const Element *u, Element *next) {
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++) {
        int at = x + nx * (y + ny * z);
        next[at] = (u[at - nx * ny] + u[at + nx * ny] + u[at - nx] +
                    u[at + nx] + u[at - 1] + u[at + 1]) /
                   6;
      }
}
KERNEL(sweeps_in_a_helper) {
  for (int t = 0; t < p; t++) {
    sweep(m / 10, m / 8, n, *a, *b);
    sweep(m / 10, m / 8, n, *b, *a);
  }
}

KERNEL(flat_interior) {
  Element *u = *a, *next = *b;
  for (int t = 0; t < p; t++) {
    for (int y = 1; y < m - 1; y++) {
      const Element *above = u + (y - 1) * n, *row = above + n;
      const Element *below = row + n;
      Element *out = next + y * n;
      for (int x = 1; x < n - 1; x++)
        out[x] = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4;
    }
    for (int i = 0; i < m * n; i++)
      u[i] = next[i];
  }
}
