#include <cblas.h>
#include <stdio.h>

int main(void) {
  printf("%s; kernel %s\n", openblas_get_config(), openblas_get_corename());
}
