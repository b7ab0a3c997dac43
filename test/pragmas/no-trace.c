// Marker calls, tags, source names and temporary locations never reach the output.
// DEFINE: %{clean} = FileCheck %s --implicit-check-not=tessera.{{[nadct]}} \
// DEFINE:   --implicit-check-not=llvm.loop.align --implicit-check-not=.str
// DEFINE: %{emit} = %tessera -S -emit-llvm -o - -w %s
// RUN: %{emit} -O0 | %{clean} --implicit-check-not=!DI
// RUN: %{emit} -O2 | %{clean} --implicit-check-not=!DI
// RUN: %{emit} -O2 -fno-polly-pragma-based-opts | %{clean}
// RUN: %{emit} -O2 -g -flto | %{clean}
// RUN: %{emit} -O1 -fprofile-instr-generate -fcoverage-mapping | %{clean}

// CHECK: define {{.*}} @f(

void opaque(float *);

void f(int n, float *a) {
#pragma pack array(a)
#pragma tile sizes(8, 8)
#pragma clang loop distribute(enable) unroll_count(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      opaque(a + i + j);
}
