// A directive on a loop that has no second iteration is not lost in silence.
// RUN: %tessera -O2 -Xclang -verify -c %s -o %t.o

void f(float *a) {
  // expected-warning@+1 {{'tile' was not applied: the loop never repeats}}
#pragma tile sizes(4)
  for (int i = 0; i < 8; i++) {
    a[i] = 0;
    break;
  }
}

void entered_by_goto(int n, float *a) {
  int i = 0;
  if (n & 1)
    goto odd;
#pragma tile sizes(4) // expected-warning {{not applied: the loop is entered by a jump}}
  for (; i < n; i++) {
    a[i] = 0;
  odd:
    a[i]++;
  }
}

void entered_only_by_goto(int n, float *a) {
  int i = 0;
  goto odd;
#pragma tile sizes(4) // expected-warning {{not applied: the loop is entered by a jump}}
  for (; i < n; i++) {
    a[i] = 0;
  odd:
    a[i]++;
  }
}

void entered_by_switch(int n, float *a) {
  int i = 0;
  switch (n & 1) {
#pragma tile sizes(4) // expected-warning {{not applied: the loop is entered by a jump}}
    while (i < n) {
    case 0:
      a[i++] = 0;
    case 1:
      a[i++] = 1;
    }
  }
}

void jumps_within_the_body(int n, float *a) {
#pragma tile sizes(4)
  for (int i = 0; i < n; i++) {
    if (i & 1)
      goto next;
    a[i] = 0;
  next:;
  }
}
