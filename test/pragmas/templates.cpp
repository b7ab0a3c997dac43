// RUN: %tessera++ -std=c++20 -Wall -Werror %ir %s | %summarize | llvm-cxxfilt > %t
// RUN: FileCheck %s < %t
// RUN: %tessera++ -std=c++20 -O2 %s -o %t.exe && %t.exe

template <typename T, int Bytes> struct Block {
  static constexpr int Size = Bytes / sizeof(T);
};

template <typename T, int Bytes> void clear(T *a, int n) {
#pragma pack array(a)
#pragma tile sizes(Block<T, Bytes>::Size, Bytes < 64 ? 2 : 3, Bytes > 64 ? 4 : 5)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        a[i + j + k] = 0;
}
// CHECK-LABEL: function void clear<float, 32>
// CHECK: loop i: tile@{{.*}} sizes(8, 2, 5); pack@{{.*}} arrays(a)
template void clear<float, 32>(float *, int);
// CHECK-LABEL: function void clear<double, 128>
// CHECK: loop i: tile@{{.*}} sizes(16, 3, 4); pack@{{.*}} arrays(a)
template void clear<double, 128>(double *, int);

constexpr int sum(const int *a, int n) {
  int total = 0;
#pragma pack array(a)
#pragma tile sizes(2)
  for (int i = 0; i < n; i++)
    total += a[i];
  return total;
}
constexpr int Values[] = {1, 2, 3};
static_assert(sum(Values, 3) == 6);

struct Row {
  int data[3] = {1, 2, 3};
  void twice() {
#pragma pack array(data)
#pragma tessera loop(element) unrolling factor(Later)
    for (int &element : data)
      element *= 2;
  }
  static constexpr int Later = 3;
};

auto Global = [](int *a) {
#pragma tile sizes(7)
  for (int i = 0; i < 3; i++)
    a[i]++;
};

// Keeps the lambda below from being evaluated when compiling.
int Start;
template <int Size> struct Counted {
  int total = [] {
    int total = Start;
#pragma tile sizes(Size)
    for (int i = 0; i < 3; i++)
      total += i;
    return total;
  }();
};
Counted<11> Initialized;

int main() {
  Row R;
  R.twice();
  Global(R.data);
  int *a = R.data;
  constexpr int Local = 5;
  [&] {
#pragma pack array(a)
#pragma tile sizes(Local)
    for (int i = 0; i < 3; i++)
      a[i]++;
  }();
  [=](auto step) {
#pragma pack array(a)
#pragma tile sizes(sizeof(step))
    for (int i = 0; i < 3; i++)
      a[i] += step;
  }(short(1));
  return sum(a, 3) != 21;
}
// CHECK-DAG: loop element: unrolling@{{.*}} loops(element) factor(3); pack@{{.*}} arrays(data)
// CHECK-DAG: loop i: tile@{{.*}} sizes(7)
// CHECK-DAG: loop i: tile@{{.*}} sizes(5); pack
// CHECK-DAG: loop i: tile@{{.*}} sizes(2); pack
// CHECK-DAG: loop i: tile@{{.*}} sizes(2); pack
// CHECK-DAG: loop i: tile@{{.*}} sizes(11)
