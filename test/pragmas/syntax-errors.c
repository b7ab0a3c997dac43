// RUN: %tessera %verify %s
// RUN: %tessera -x c++ %verify %s

#define NEST for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) matrix[i][j] = 0;

void f(int n, float matrix[][8], float scale) {
  // expected-error@+1 {{expected a directive:}}
#pragma tessera
  NEST
  // expected-error@+1 {{unknown directive 'tiel'; did you mean 'tile'?}}
#pragma tessera tiel sizes(4)
  NEST
  // expected-error@+1 {{unknown directive 'unroll'; did you mean 'unrolling'?}}
#pragma tessera unroll factor(4)
  NEST
  // expected-error@+1 {{unknown directive 'vectorize'; expected 'id', 'tile',}}
#pragma clang loop(i) vectorize
  NEST
  // expected-error@+1 {{unknown 'tile' clause 'size'; did you mean 'sizes'?}}
#pragma tile size(4)
  NEST
  // expected-error@+1 {{unknown 'pack' clause 'arary'; did you mean 'array'?}}
#pragma pack arary(matrix)
  NEST
  // expected-error@+1 {{'pack' is a directive, and needs a pragma of its own}}
#pragma tile sizes(4) pack array(matrix)
  NEST
  // expected-error@+1 {{loops are named before the directive}}
#pragma tile loop(i) sizes(4)
  NEST
  // expected-error@+1 {{expected '(' after 'sizes'}}
#pragma tile sizes 4
  NEST
  // expected-error@+1 {{expected ')'}}
#pragma tile sizes(4
  NEST
  // expected-error@+1 {{expected an expression}}
#pragma tile sizes(4,)
  NEST
  // expected-error@+1 {{expected expression}}
#pragma tile sizes(4 +)
  NEST
  // expected-error@+1 {{expected a clause of 'tile': 'sizes',}}
#pragma tile sizes(4);
  NEST
  // expected-error@+1 {{'sizes' is given twice}}
#pragma tile(4) sizes(4)
  NEST
  // expected-error@+1 {{expected 'rectangular'}}
#pragma tile sizes(4) peel(round)
  NEST
  // expected-error@+1 {{expected a loop's name}}
#pragma tessera loop(1) reverse
  NEST
  // expected-error@+1 {{expected ',' or ')'}}
#pragma tessera loop(i j) interchange
  NEST
  // expected-error@+1 {{'id' takes one argument}}
#pragma tessera id(x, y)
  NEST
  // expected-error@+1 {{'pack' needs 'array(...)'}}
#pragma tessera pack
  NEST
  // expected-error@+1 {{'skew' needs 'factor(...)'}}
#pragma tessera skew
  NEST
  // expected-error@+1 {{'unrolling' needs 'factor(...)' or 'full'}}
#pragma tessera unrolling
  NEST
  // expected-error@+1 {{'full' cannot be combined with 'factor'}}
#pragma tessera unrolling factor(2) full
  NEST
  // expected-error@+1 {{invalid value 0 in 'sizes'; it must be from 1 to 2147483647}}
#pragma tile sizes(0)
  NEST
  // expected-error@+1 {{invalid value -1 in 'sizes'}}
#pragma tile sizes(4, -1)
  NEST
  // expected-error@+1 {{invalid value 1099511627776 in 'sizes'}}
#pragma tile sizes(1LL << 40)
  NEST
  // expected-error@+1 {{invalid value 18446744073709551615 in 'sizes'}}
#pragma tile sizes(~0ULL)
  NEST
  // expected-error@+1 {{'sizes' needs an integer constant expression}}
#pragma tile sizes(n)
  NEST
  // expected-error@+1 {{'sizes' needs an integer constant expression}}
#pragma tile sizes(4.0)
  NEST
  // expected-error@+1 {{'sizes' needs an integer constant expression}}
#pragma tile sizes("sizes 1")
  NEST
  // expected-error@+1 {{use of undeclared identifier 'UNDEFINED'}}
#pragma tile sizes(UNDEFINED)
  NEST
  // expected-error@+1 {{invalid value 1025 in 'factor'; it must be from 1 to 1024}}
#pragma tessera unrolling factor(1025)
  NEST
  // expected-error@+1 {{it must be nonzero and from -1024 to 1024}}
#pragma tessera skew factor(0)
  NEST
  // expected-error@+1 {{it must be a power of two from 1 to 4096}}
#pragma pack array(matrix) align(48)
  NEST
  // expected-error@+1 {{cannot pack 'scale' of type 'float'}}
#pragma pack array(scale)
  NEST
  // expected-error@+1 {{expected a variable or a member}}
#pragma pack array(matrix + 1)
  NEST
  // expected-error@+1 {{'matrix' is listed twice}}
#pragma pack array(matrix, matrix)
  NEST
  // expected-error@+1 {{expected a for, while or do loop after 'tile'}}
#pragma tile sizes(4)
  scale = 0;
  // expected-warning@+2 {{unknown action for '#pragma pack'}}
  // expected-note@+1 {{write 'pack array(matrix)'}}
#pragma pack(matrix)
#pragma tile
  for (int i = 0; i < n; i++) matrix[i][0] = 0;
}

#ifndef __cplusplus
void scope(int n, float *a) {
  // expected-error@+1 {{expected an expression}}
#pragma tile sizes(::n)
  while (n--) a[n] = 0;
}
#endif

#define STATEMENT n = 0;
void g(int n, float *weights) { // expected-note {{'weights' declared here}}
  // expected-error@+1 {{undeclared identifier 'weigths'; did you mean 'weights'?}}
#pragma pack array(weigths)
  while (n--) weights[n] = 0;
  // expected-error@+1 {{expected a for, while or do loop after 'tile'}}
#pragma tile
  STATEMENT
  // expected-error@+1 {{expected a for, while or do loop after 'keep'}}
#pragma tessera keep
}

// expected-error@+1 {{expected a for, while or do loop after 'tile'}}
#pragma tile
void h(void);
