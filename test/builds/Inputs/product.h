#ifndef PRODUCT_H
#define PRODUCT_H

#define TILE 64

void automatic(int n, const double *a, const double *b, double *c);
void directed(int n, const double *a, const double *b, double *c);

#endif
