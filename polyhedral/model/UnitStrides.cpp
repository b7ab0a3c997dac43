// A vector whose stride is known only at run time, as in BLAS, nearly always
// has a stride of 1. LLVM versions the loop for that case, which a kernel with
// scatter stores cannot match. So the model makes the same assumption, and
// other strides fall back to the original loops.
#include "polyhedral/model/PredicatedBody.h"
#include <set>

using namespace llvm;

namespace tessera {

/// The monomials that multiply the loop variables in `Offset`.
static std::set<Monomial> collectStrides(const Polynomial &Offset) {
  std::set<Monomial> Strides;
  for (const Monomial &Factors : make_first_range(Offset.terms()))
    if (Symbols::varies(Factors))
      Strides.emplace(Factors.begin(), Factors.end() - 1);
  return Strides;
}

static bool involves(const isl::set &Set, const Parameter &P) {
  int Index =
      isl_set_find_dim_by_name(Set.get(), isl_dim_param, P.Name.c_str());
  return Index >= 0 && isl_set_involves_dims(Set.get(), isl_dim_param, Index,
                                             1) == isl_bool_true;
}

/// The symbolic stride of `A`, if `A` is a store to a vector in an inner loop.
static std::optional<SymbolId> getSymbolicStride(const LinearizedAccess &A,
                                                 const PredicatedBody &T,
                                                 const ModelContext &C) {
  Polynomial Offset = C.Syms.foldConstants(A.Offset);
  std::set<Monomial> Strides = collectStrides(Offset);
  size_t Depth = T.Contexts[A.Op].Loops.size();
  if (!T.Ops[A.Op].writes() || T.Ops[A.Op].Pointer || Depth < 2 ||
      C.Syms.getDepth(Offset) != Depth || Strides.size() != 1 ||
      Strides.begin()->size() != 1)
    return std::nullopt;
  Monomial Stride = *Strides.begin();
  const Parameter &P = C.N.Parameters[Stride.front()];
  // The row length of a matrix is not such a stride.
  bool IsLength =
      any_of(T.Loops,
             [&](const Loop &L) { return involves(*L.Iterations, P); }) ||
      any_of(T.Accesses, [&](const LinearizedAccess &Other) {
        std::set<Monomial> OtherStrides =
            collectStrides(C.Syms.foldConstants(Other.Offset));
        return OtherStrides.size() > 1 && OtherStrides.contains(Stride);
      });
  return P.Source && !IsLength ? std::optional(Stride.front()) : std::nullopt;
}

static Polynomial substituteOne(SymbolId Symbol, const Polynomial &P) {
  Polynomial Result;
  for (const auto &[Factors, Coefficient] : P.terms()) {
    Monomial Rest = Factors;
    erase(Rest, Symbol);
    Result.addTerm(Rest, Coefficient);
  }
  return Result;
}

void assumeUnitStrides(PredicatedBody &T, ModelContext &Context) {
  // A directive must apply for every stride.
  if (Context.R.hasDirective())
    return;
  for (const LinearizedAccess &A : T.Accesses)
    if (std::optional<SymbolId> Stride = getSymbolicStride(A, T, Context)) {
      WrapPredicates IsOne{{Polynomial::createTerm({*Stride}), 1, 1}};
      if (Context.Assumed.assume(
              IsOne, makeSetSpace(Context.Syms.getKnownConstraints().space(), 0)
                         .universe_set()))
        for (LinearizedAccess &Other : T.Accesses)
          Other.Offset = substituteOne(*Stride, Other.Offset);
    }
}

} // namespace tessera
