// Lines are tracked only in functions whose loops could be looked at.
// DEFINE: %{emit} = %tessera -O2 -fblocks -S -emit-llvm -o - %s -Xclang -disable-llvm-passes
// RUN: %{emit} -fpolly | grep DISubprogram | FileCheck %s --implicit-check-not='name: "{{.*}}no_'
// RUN: %{emit} -DDIRECTED | grep DISubprogram | FileCheck %s --implicit-check-not='name: "{{.*}}no_'

extern "C" {
void use(int);

void no_loop(int n) {
  do {
    if (n)
      goto done;
    use(n);
  } while (0);
done:;
}

// CHECK-DAG: name: "jumps_back"
void jumps_back(int n) {
again:
  if (--n)
    goto again;
}

// CHECK-DAG: name: "in_block"
void in_block(int n) {
  ^{
    for (int i = 0; i < n; i++)
      use(i);
  }();
}
}

template <int N> struct Holder {
  void no_member() { use(N); }
  // CHECK-DAG: name: "member"
  void member() {
    for (int i = 0; i < N; i++)
      use(i);
  }
};

void no_caller(Holder<3> h) {
  h.no_member();
  h.member();
}

#ifdef DIRECTED
void directed(int n) {
#pragma tessera reverse
  for (int i = 0; i < n; i++)
    use(i);
}
#endif
