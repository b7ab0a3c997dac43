// As plain.c, with exceptions, thunks, templates and static initializers.
int observe(int);

struct Guard {
  Guard();
  ~Guard();
};
struct Left {
  virtual int left();
};
struct Right {
  virtual int right(int n);
};
struct Both : Left, Right {
  int right(int n) override;
};

template <typename F> int repeat(int n, F f) {
  int total = 0;
  for (int i = 0; i < n; i++) {
    Guard guard;
    total += f(i);
  }
  return total;
}

int Both::right(int n) {
  static Guard once;
  try {
    return repeat(n, [=](int i) { return observe(i + n); });
  } catch (int code) {
    return *new int(code);
  }
}

Guard global;
