// RUN: %tessera++ %verify -Xclang -verify-ignore-unexpected=note %s

template <int Size> void sized(float *a) {
#pragma tile sizes(Size) // expected-error {{invalid value 0 in 'sizes'}}
  for (int i = 0; i < 8; i++)
    a[i] = 0;
}
template void sized<4>(float *);
template void sized<0>(float *);

template <typename T> void member(T a) {
  // expected-error@+1 {{cannot be used prior to '::'}}
#pragma tile sizes(T::Rows, 4) floor_ids(x, y)
  for (int i = 0; i < 8; i++)
    for (int j = 0; j < 8; j++)
      a += j;
}
template void member<int>(int);
