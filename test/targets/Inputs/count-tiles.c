// Stands in for Linux, which grants the tiles unless REFUSE is set, and counts
// the tile products that each function runs.
#include <stdio.h>
#include <stdlib.h>

static int requests;
static long products[4];
extern int current_product;

long syscall(long number, ...) {
  requests++;
  return getenv("REFUSE") ? -1 : 0;
}

void count_tile_product(void) { products[current_product]++; }

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "%d request, tile products: %ld %ld %ld %ld\n", requests,
          products[0], products[1], products[2], products[3]);
}
