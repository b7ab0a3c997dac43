// Fast paths for isl's arithmetic. Debian's isl stores every coefficient as a
// GMP integer, though nearly all fit 32 bits. The linker's --wrap option
// redirects isl's calls to these functions, which fall back to GMP for larger
// operands. The GMP manual describes the fields under "Integer Internals".
#include "llvm/Support/MathExtras.h"
#include <cstdint>
#include <cstdlib>
#include <gmp.h>
#include <numeric>

static_assert(GMP_NUMB_BITS == 64 && sizeof(long) == sizeof(int64_t));

/// Below this magnitude, a product plus an addend cannot overflow 64 bits.
static constexpr int64_t SmallLimit = int64_t{1} << 31;

static bool isSmall(mpz_srcptr X) {
  return std::abs(X->_mp_size) <= 1 && X->_mp_d[0] < SmallLimit;
}
static bool isSmall(long X) { return X > -SmallLimit && X < SmallLimit; }
static bool isSmall(unsigned long X) { return X < SmallLimit; }

/// `X` must be small.
static int64_t getValue(mpz_srcptr X) {
  return X->_mp_size * static_cast<int64_t>(X->_mp_d[0]);
}
static int64_t getValue(std::integral auto X) {
  return static_cast<int64_t>(X);
}

static int getSign(int64_t Value) { return (Value > 0) - (Value < 0); }

static void setValue(mpz_ptr X, int64_t Value) {
  if (X->_mp_alloc == 0) [[unlikely]] {
    // Zero needs no limb.
    if (Value == 0)
      return;
    mpz_init2(X, GMP_NUMB_BITS);
  }
  X->_mp_d[0] = std::abs(Value);
  X->_mp_size = getSign(Value);
}

// Each entry needs a --wrap option in CMakeLists.txt. `Expression` is the
// result for small operands `A` and `B`.
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier)
#define WRAP_ASSIGNMENT(Name, Type)                                            \
  extern "C" void __real___gmpz_##Name(mpz_ptr, Type);                         \
  extern "C" void __wrap___gmpz_##Name(mpz_ptr Result, Type X) {               \
    if (!isSmall(X))                                                           \
      return __real___gmpz_##Name(Result, X);                                  \
    setValue(Result, getValue(X));                                             \
  }

#define WRAP_OPERATION(Name, Type, Precondition, Expression)                   \
  extern "C" void __real___gmpz_##Name(mpz_ptr, mpz_srcptr, Type);             \
  extern "C" void __wrap___gmpz_##Name(mpz_ptr Result, mpz_srcptr X, Type Y) { \
    if (!isSmall(X) || !isSmall(Y) || !(Precondition))                         \
      return __real___gmpz_##Name(Result, X, Y);                               \
    int64_t A = getValue(X);                                                   \
    int64_t B = getValue(Y);                                                   \
    setValue(Result, Expression);                                              \
  }

#define WRAP_COMPARISON(Name, Type, Expression)                                \
  extern "C" int __real___gmpz_##Name(mpz_srcptr, Type);                       \
  extern "C" int __wrap___gmpz_##Name(mpz_srcptr X, Type Y) {                  \
    if (!isSmall(X) || !isSmall(Y))                                            \
      return __real___gmpz_##Name(X, Y);                                       \
    int64_t A = getValue(X);                                                   \
    int64_t B = getValue(Y);                                                   \
    return Expression;                                                         \
  }

WRAP_ASSIGNMENT(set, mpz_srcptr)
WRAP_ASSIGNMENT(set_si, long)

WRAP_OPERATION(add, mpz_srcptr, true, A + B)
WRAP_OPERATION(add_ui, unsigned long, true, A + B)
WRAP_OPERATION(sub, mpz_srcptr, true, A - B)
WRAP_OPERATION(sub_ui, unsigned long, true, A - B)
WRAP_OPERATION(mul, mpz_srcptr, true, (A * B))
WRAP_OPERATION(addmul, mpz_srcptr, isSmall(Result), getValue(Result) + A * B)
WRAP_OPERATION(submul, mpz_srcptr, isSmall(Result), getValue(Result) - A * B)
WRAP_OPERATION(divexact, mpz_srcptr, mpz_sgn(Y) != 0, A ? A / B : 0)
WRAP_OPERATION(fdiv_q, mpz_srcptr, mpz_sgn(Y) != 0,
               llvm::divideFloorSigned(A, B))
WRAP_OPERATION(gcd, mpz_srcptr, true, std::gcd(A, B))

WRAP_COMPARISON(cmp, mpz_srcptr, getSign(A - B))
WRAP_COMPARISON(cmp_si, long, getSign(A - B))
WRAP_COMPARISON(cmp_ui, unsigned long, getSign(A - B))
WRAP_COMPARISON(cmpabs, mpz_srcptr, getSign(std::abs(A) - std::abs(B)))
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier)
