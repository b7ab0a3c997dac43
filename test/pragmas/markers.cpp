// What stands for each kind of array, once locals are in registers.
// RUN: %tessera++ -O1 -fno-discard-value-names %ir %s \
// RUN:   | opt -S -passes=sroa,early-cse,simplifycfg -o %t.ll
// RUN: %summarize < %t.ll | FileCheck %s
// RUN: FileCheck --check-prefix=EFFECTS %s < %t.ll

// EFFECTS: declare void @tessera.array(ptr readnone captures(none), i64) [[SET:#[0-9]+]]
// EFFECTS: attributes [[SET]] = {{.*}} nounwind willreturn memory(inaccessiblemem: readwrite)

struct Matrix {
  long rows;
  float *data;
  float fixed[4];
  Matrix *next;
  float &operator()(int i) { return data[i]; }
};
struct Owner {
  Matrix *operator->();
  Matrix *held;
};
float *global;

extern "C" {
// CHECK-LABEL: function variables
// CHECK-NEXT: marker pointer = %pointer, size 0
// CHECK-NEXT: marker local = %local, size 0
// CHECK-NEXT: marker row = %row, size 0
// CHECK-NEXT: marker global = @global, size 8
void variables(float *pointer, float (&row)[8]) {
  float local[8] = {};
#pragma pack array(pointer, local, row, global)
  for (int i = 0; i < 8; i++)
    pointer[i] = local[i] + row[i] + global[i];
}

// CHECK-LABEL: function members
// CHECK-NEXT: marker object = %object, size 40
// CHECK-NEXT: marker m->data = %data, size 8
// CHECK-NEXT: marker m->fixed = %fixed, size 16
void members(int n, Matrix &object, Matrix *m) {
#pragma pack array(object, m->data, m->fixed)
  for (int i = 0; i < n; i++)
    object(i) = m->data[i] + m->fixed[i];
}

// An empty loop may have null pointers, so the marker follows none.
// CHECK-LABEL: function chains
// CHECK-NEXT: marker m->next->data = %next, size 8
// CHECK-NEXT: marker owner->data = %owner, size 8
void chains(int n, Matrix *m, Owner &owner) {
#pragma pack array(m->next->data, owner->data)
  for (int i = 0; i < n; i++)
    m->next->data[i] = owner->data[i];
}
}
