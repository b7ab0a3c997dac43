// Delinearization: recovers the dimensions of arrays from linearized addresses.
// Any decomposition of an address into strides and subscripts is sound, because
// a run-time check confirms that distinct subscripts address distinct elements.
// A good decomposition passes that check.
#include "polyhedral/model/PredicatedBody.h"
#include "llvm/IR/DataLayout.h"
#include <numeric>

using namespace llvm;

namespace tessera {
namespace {

struct Dimension {
  /// The stride is `Bytes` times the parameters in `Factors`.
  Monomial Factors;
  int64_t Bytes = 0;
  /// One for each access.
  std::vector<Polynomial> Subscripts;
};

class Delinearizer {
public:
  Delinearizer(PredicatedBody &T, ModelContext &C, ArrayId Id)
      : T(T), C(C), Id(Id) {
    copy_if(T.Accesses, std::back_inserter(Accesses),
            [&](const LinearizedAccess &A) {
              return T.Ops[A.Op].Element->Array == Id;
            });
  }
  void run();

private:
  bool isUnrollFactor(SymbolId Symbol) const;
  void foldUnconfirmedRowLengths();
  void splitByStride();
  void scaleInnermost();
  void normalizeSubscripts(Dimension &Outer, Dimension &Inner, unsigned Index);
  int64_t getAccessBytes(const LinearizedAccess &A) const {
    return static_cast<int64_t>(
        C.R.getFunction().getDataLayout().getTypeStoreSize(T.Ops[A.Op].Type));
  }
  Array &getArray() { return C.N.Arrays[Id]; }

  PredicatedBody &T;
  ModelContext &C;
  ArrayId Id;
  std::vector<LinearizedAccess> Accesses;
  /// Outermost first. The last has no factors.
  std::vector<Dimension> Dims;
};

} // namespace

static Monomial removeFactors(const Monomial &Product, const Monomial &Part) {
  Monomial Rest;
  std::ranges::set_difference(Product, Part, std::back_inserter(Rest));
  return Rest;
}

static Polynomial divideCoefficients(const Polynomial &P, int64_t Divisor) {
  Polynomial Quotient;
  for (const auto &[Factors, Coefficient] : P.terms())
    Quotient.addTerm(Factors, Coefficient / Divisor);
  return Quotient;
}

static int64_t computeCoefficientGCD(ArrayRef<Polynomial> Polynomials) {
  int64_t Divisor = 0;
  for (const Polynomial &P : Polynomials)
    for (int64_t Coefficient : make_second_range(P.terms()))
      Divisor = std::gcd(Divisor, Coefficient);
  return Divisor;
}

/// Whether the constant `Symbol` scales every use of a loop variable, in an
/// array with run-time strides, as 8 does in `a[(8 * i + r) * n + k]`.
bool Delinearizer::isUnrollFactor(SymbolId Symbol) const {
  constexpr int64_t MaxFactor = 64;
  constexpr int64_t MaxFieldCount = 4;
  auto CollectVaryingTerms = [](ArrayRef<LinearizedAccess> List) {
    SmallVector<Monomial> Terms;
    for (const LinearizedAccess &A : List)
      append_range(Terms, make_filter_range(make_first_range(A.Offset.terms()),
                                            [](const Monomial &M) {
                                              return Symbols::varies(M);
                                            }));
    return Terms;
  };
  auto HasRuntimeStride = [&](const Monomial &M) {
    return any_of(drop_end(M), [&](SymbolId Factor) {
      return !C.Syms.getConstantValue(Factor);
    });
  };
  int64_t Factor = *C.Syms.getConstantValue(Symbol);
  SmallVector<Monomial> Terms = CollectVaryingTerms(Accesses);
  SmallVector<Monomial> AllTerms = CollectVaryingTerms(T.Accesses);
  return Factor <= MaxFactor && any_of(Terms, HasRuntimeStride) &&
         any_of(Terms, [&](const Monomial &M) {
           return is_contained(M, Symbol) &&
                  (Factor > MaxFieldCount || HasRuntimeStride(M)) &&
                  all_of(AllTerms, [&](const Monomial &Other) {
                    return Other.back() != M.back() ||
                           is_contained(Other, Symbol);
                  });
         });
}

/// A constant factor is a row length if an array type has that size, or if
/// every access has the factor. In `a[32 * t + i] = a[k]` it is not.
void Delinearizer::foldUnconfirmedRowLengths() {
  auto Uses = [](const LinearizedAccess &A, SymbolId Symbol) {
    return any_of(make_first_range(A.Offset.terms()),
                  [&](const Monomial &M) { return is_contained(M, Symbol); });
  };
  DenseMap<SymbolId, bool> UnrollFactors;
  auto IsUnrollFactor = [&](SymbolId Symbol) {
    auto [Entry, IsNew] = UnrollFactors.try_emplace(Symbol);
    if (IsNew)
      Entry->second = isUnrollFactor(Symbol);
    return Entry->second;
  };
  std::vector<LinearizedAccess> Rewritten = Accesses;
  for (LinearizedAccess &A : Rewritten) {
    Polynomial Offset;
    for (const auto &[Factors, Coefficient] : A.Offset.terms()) {
      Polynomial Term = Coefficient;
      for (SymbolId Symbol : Factors) {
        std::optional<int64_t> Number = C.Syms.getConstantValue(Symbol);
        bool IsUnconfirmed =
            Number && !C.Affine.isRowSize(Symbol) &&
            (IsUnrollFactor(Symbol) ||
             any_of(Accesses, [&](const LinearizedAccess &Other) {
               return Symbols::varies(Other.Offset) && !Uses(Other, Symbol);
             }));
        Term =
            Term * (IsUnconfirmed ? *Number : Polynomial::createTerm({Symbol}));
      }
      Offset = Offset + Term;
    }
    A.Offset = Offset;
  }
  Accesses = Rewritten;
}

void Delinearizer::splitByStride() {
  std::map<Monomial, std::vector<Polynomial>> ByStride;
  ByStride[{}].resize(Accesses.size());
  for (const LinearizedAccess &A : Accesses)
    for (const Monomial &Factors : make_first_range(A.Offset.terms()))
      if (Symbols::varies(Factors)) {
        ByStride[{Factors.begin(), Factors.end() - 1}].resize(Accesses.size());
      } else {
        // `c[0][i]` and `c[1][i]` are in different rows.
        for (SymbolId Symbol : Factors)
          if (C.Affine.isRowSize(Symbol))
            ByStride[{Symbol}].resize(Accesses.size());
      }
  for (auto [Index, A] : enumerate(Accesses))
    for (const auto &[Factors, Coefficient] : A.Offset.terms()) {
      Monomial Longest;
      for (const Monomial &Stride : make_first_range(ByStride))
        if (Stride.size() > Longest.size() &&
            std::ranges::includes(Factors, Stride))
          Longest = Stride;
      ByStride[Longest][Index].addTerm(removeFactors(Factors, Longest),
                                       Coefficient);
    }

  for (auto &[Stride, Subscripts] : ByStride) {
    for (Polynomial &Subscript : Subscripts)
      Subscript = C.Syms.foldConstants(Subscript);
    int64_t Divisor = computeCoefficientGCD(Subscripts);
    if (Stride.empty() || !Divisor)
      continue;
    Polynomial Folded =
        C.Syms.foldConstants(Polynomial::createTerm(Stride, Divisor));
    if (Folded == 0)
      continue;
    auto [Factors, Bytes] = *Folded.terms().begin();
    auto Same = find_if(Dims, [&](const Dimension &D) {
      return D.Factors == Factors && D.Bytes == Bytes;
    });
    Dimension &D =
        Same != Dims.end() ? *Same : Dims.emplace_back(Factors, Bytes);
    D.Subscripts.resize(Accesses.size());
    for (auto [Sum, Part] : zip(D.Subscripts, Subscripts))
      Sum = Sum + divideCoefficients(Part, Divisor);
  }
  stable_sort(Dims, [](const Dimension &A, const Dimension &B) {
    return std::pair(A.Factors.size(), A.Bytes) >
           std::pair(B.Factors.size(), B.Bytes);
  });
  Dims.push_back({{}, 1, ByStride[{}]});
}

/// Scales the last dimension to the largest unit that divides the offsets
/// between all accesses.
void Delinearizer::scaleInnermost() {
  Dimension &Last = Dims.back();
  int64_t Anchor = Last.Subscripts.front().getCoefficient({});
  std::vector<Polynomial> Spacings;
  Spacings.reserve(Accesses.size() + Dims.size());
  for (const Polynomial &Subscript : Last.Subscripts)
    Spacings.push_back(Subscript - Anchor);
  for (const Dimension &D : drop_end(Dims))
    Spacings.emplace_back(D.Bytes);
  int64_t Unit = computeCoefficientGCD(Spacings);
  for (const LinearizedAccess &A : Accesses)
    getArray().ElementBytes =
        std::max(getArray().ElementBytes, getAccessBytes(A));
  if (Unit < getArray().ElementBytes)
    for (const LinearizedAccess &A : Accesses)
      Unit = std::gcd(Unit, getAccessBytes(A));
  Last.Bytes = std::max<int64_t>(Unit, 1);
  getArray().Offset = Anchor % Last.Bytes;
  for (Polynomial &Subscript : Last.Subscripts)
    Subscript = divideCoefficients(Subscript - getArray().Offset, Last.Bytes);
}

/// Moves whole rows from `Inner` to `Outer` in access `Index`, so that the
/// inner subscript stays within its row: `i * n + n - 1` is the end of row `i`.
void Delinearizer::normalizeSubscripts(Dimension &Outer, Dimension &Inner,
                                       unsigned Index) {
  if (!std::ranges::includes(Outer.Factors, Inner.Factors) ||
      Outer.Bytes % Inner.Bytes)
    return;
  Polynomial Length = Polynomial::createTerm(
      removeFactors(Outer.Factors, Inner.Factors), Outer.Bytes / Inner.Bytes);
  Polynomial &Row = Outer.Subscripts[Index];
  Polynomial &Column = Inner.Subscripts[Index];
  auto MoveRows = [&](int64_t Rows) {
    Row = Row + Rows;
    Column = Column - Length * Rows;
  };
  if (std::optional<int64_t> Number = Length.asConstant()) {
    int64_t Offset = Column.getCoefficient({});
    MoveRows((Offset + (Offset < 0 ? -*Number : *Number) / 16) / *Number);
  } else if (auto [Lengths, LengthCoefficient] = Length.getLeadingTerm();
             Lengths.size() == 1 && LengthCoefficient == 1) {
    // A length such as `w + 2` occurs in `at - w - 2` only in expanded form.
    const Polynomial &Sum = C.N.Parameters[Lengths.front()].Definition;
    if (!Sum.asConstant()) {
      auto [Factors, Coefficient] = Sum.getLeadingTerm();
      MoveRows(Column.getCoefficient(Factors) / Coefficient);
    }
  }
  if (Row.getCoefficient({}) == 0 && Column.getCoefficient({}) >= 0)
    return;
  isl::set Domain = T.Contexts[Accesses[Index].Op].Domain;
  isl::pw_aff ColumnAff = *C.Syms.toIsl(Column, Domain.tuple_dim());
  if (Domain.intersect(ColumnAff.ge_set(makeConstant(Domain.space(), 0)))
          .is_empty())
    MoveRows(-1);
}

void Delinearizer::run() {
  if (Accesses.empty())
    return;
  foldUnconfirmedRowLengths();
  splitByStride();
  scaleInnermost();
  for (unsigned Index = 0; Index < Accesses.size(); ++Index)
    for (unsigned Dim = Dims.size() - 1; Dim > 0; --Dim)
      normalizeSubscripts(Dims[Dim - 1], Dims[Dim], Index);

  if (getArray().Kind == Array::Jagged) {
    const Array &Table = C.N.Arrays[getArray().PointerArray];
    if (Table.Strides.size() > 2)
      throwRejection(
          T.Ops[Accesses.front().Op].describe() +
          " goes through a table of pointers with more than two dimensions");
    getArray().Strides.resize(Table.Strides.size());
  }
  for (const Dimension &D : Dims)
    getArray().Strides.push_back(Polynomial::createTerm(D.Factors, D.Bytes));
  for (auto [Index, A] : enumerate(Accesses)) {
    Operation &Op = T.Ops[A.Op];
    const isl::set &Domain = T.Contexts[A.Op].Domain;
    if (getArray().Kind == Array::Jagged)
      for (const isl::pw_aff &Row : T.Ops[*Op.Pointer].Element->Subscripts)
        Op.Element->Subscripts.push_back(appendDims(Row, Domain.tuple_dim()));
    for (const Dimension &D : Dims) {
      isl::pw_aff Subscript =
          *C.Syms.toIsl(D.Subscripts[Index], Domain.tuple_dim());
      Op.Element->Subscripts.push_back(simplifyPieces(Subscript, Domain));
    }
    Op.Element->Width = divideCeilSigned(getAccessBytes(A), Dims.back().Bytes);
  }
}

void delinearizeAccesses(PredicatedBody &T, ModelContext &Context) {
  // A pointer array precedes its jagged array.
  for (ArrayId Id = 0; Id < Context.N.Arrays.size(); ++Id)
    Delinearizer(T, Context, Id).run();
}

} // namespace tessera
