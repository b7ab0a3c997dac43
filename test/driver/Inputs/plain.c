// Nothing here has a directive, and every loop calls out, so -fpolly is idle.
#include <stdarg.h>

#pragma pack(push, 1)
struct Packed {
  char tag;
  int value;
};
#pragma pack(pop)

int observe(int);
void *allocate(int);

int loops(int n, struct Packed *items, ...) {
  int lengths[n], total = 0;
  items = (struct Packed *)allocate(items->value);
  va_list rest;
  va_start(rest, items);
#pragma clang loop distribute(disable) unroll_count(2)
  for (int i = 0; i < n; i++)
    lengths[i] = observe(items[i].value + va_arg(rest, int));
  va_end(rest);
  while (1) {
    if (observe(total++))
      continue;
    if (observe(lengths[total % n]))
      goto done;
  }
done:
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++)
    total += observe(i);
  return total;
}
