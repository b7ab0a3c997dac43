#include "check.h"

int main(void) {
  // Empty loops touch nothing.
  multiply(0, 100, 100, NULL, NULL, NULL);
  multiply(100, 0, 100, NULL, NULL, NULL);
  multiply(100, 100, 0, NULL, NULL, NULL);
  check_product(1, 1, 1, 1);
  check_product(13, 17, 19, 1);
  check_product(1, 301, 67, 1);
  check_product(101, 131, 137, 1);
}
