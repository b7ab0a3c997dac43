// Unchecked tiles visit their points in the order of OpenMP's rule, which is
// written out here, and cover the points that `#pragma omp tile` does.
// DEFINE: %{run} = %tessera -fopenmp -Werror %s -o %t
// RUN: %{run} -O0 && %t
// RUN: %{run} -O2 && %t
// RUN: %{run} -O3 -march=native -fno-polly-isolate-complete-tiles && %t
// RUN: %{run} -O1 -fpolly-isolate-complete-tile-dims=1 && %t
#include <assert.h>
#include <string.h>

typedef struct {
  int count, points[2000][2];
} Visits;
static Visits seen, expected;

__attribute__((weak)) void visit(Visits *visits, int i, int j) {
  visits->points[visits->count][0] = i;
  visits->points[visits->count++][1] = j;
}

static void compare(void) {
  assert(memcmp(&seen, &expected, sizeof seen) == 0);
  seen = expected = (Visits){0};
}

// Tiles of `size` iterations from the first, in lexicographic order.
#define FLOOR(tile, first, count, size)                                        \
  for (int tile = first; tile < first + count; tile += size)
#define POINTS(x, tile, size, end)                                             \
  for (int x = tile; x < tile + size && x < end; x++)

static void rectangle(int m, int n) {
#pragma tile sizes(4, 3) unchecked
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      visit(&seen, i, j);
  FLOOR (ii, 0, m, 4)
    FLOOR (jj, 0, n, 3)
      POINTS (i, ii, 4, m)
        POINTS (j, jj, 3, n)
          visit(&expected, i, j);
  compare();
}

static void steps_and_directions(int m, int n) {
#pragma tile sizes(4, 3) unchecked
  for (int i = -5; i < 3 * m - 5; i += 3)
    for (int j = 2 * n; j > 0; j -= 2)
      visit(&seen, i, j);
  FLOOR (ii, 0, m, 4)
    FLOOR (jj, 0, n, 3)
      POINTS (i, ii, 4, m)
        POINTS (j, jj, 3, n)
          visit(&expected, 3 * i - 5, 2 * (n - j));
  compare();
}

static void like_omp_tile(int m, int n) {
#pragma tile sizes(4, 3) unchecked
  for (int i = n; i < n + m; i++)
    for (int j = 2 * n; j > 0; j -= 2)
      visit(&seen, i, j);
#pragma omp tile sizes(4, 3)
  for (int i = n; i < n + m; i++)
    for (int j = 2 * n; j > 0; j -= 2)
      visit(&expected, i, j);
  compare();
}

static void two_levels(int m, int n) {
#pragma tessera loop(i, j) tile sizes(3, 2) unchecked
#pragma tile sizes(8, 5) unchecked
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      visit(&seen, i, j);
  FLOOR (i1, 0, m, 8)
    FLOOR (j1, 0, n, 5)
      FLOOR (i2, i1, 8, 3)
        FLOOR (j2, j1, 5, 2)
          POINTS (i, i2, 3, m)
            POINTS (j, j2, 2, n)
              if (i < i1 + 8 && j < j1 + 5)
                visit(&expected, i, j);
  compare();
}

static void triangle(int m, int n) {
#pragma tile sizes(4, 3) unchecked
  for (int i = 1; i < m; i++)
    for (int j = 1; j <= i; j++)
      visit(&seen, i, j);
  FLOOR (ii, 1, m, 4)
    FLOOR (jj, 1, m, 3)
      POINTS (i, ii, 4, m)
        POINTS (j, jj, 3, i + 1)
          visit(&expected, i, j);
  compare();
}

static void bounds_are_read_once(int m, int n) {
  static int limit;
  limit = n;
#pragma tile sizes(4, 3) unchecked
  for (int i = 0; i < m; i++)
    for (int j = 0; j < limit; j++) {
      visit(&seen, i, j);
      limit = 0;
    }
  FLOOR (ii, 0, m, 4)
    FLOOR (jj, 0, n, 3)
      POINTS (i, ii, 4, m)
        POINTS (j, jj, 3, n)
          visit(&expected, i, j);
  compare();
}

int main(void) {
  for (int m = 0; m < 20; m++)
    for (int n = 0; n < 14; n++) {
      rectangle(m, n);
      steps_and_directions(m, n);
      like_omp_tile(m, n);
      two_levels(m, n);
      triangle(m, n);
      bounds_are_read_once(m, n);
    }
}
