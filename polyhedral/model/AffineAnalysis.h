// Analyzes integers and pointers as polynomials in the loop variables, and
// comparisons as sets.
#ifndef TESSERA_MODEL_AFFINEANALYSIS_H
#define TESSERA_MODEL_AFFINEANALYSIS_H

#include "polyhedral/find/Region.h"
#include "polyhedral/model/Symbols.h"

namespace llvm {
class GEPOperator;
class ICmpInst;
} // namespace llvm

namespace tessera {

/// A no-wrap predicate: a SymbolicExpr is valid only if `Poly` is in the range
/// from `Low` to `High`.
struct WrapPredicate {
  Polynomial Poly;
  int64_t Low = 0;
  /// Absent if `Poly` is known not to exceed the maximum of its type.
  std::optional<int64_t> High;

  bool operator==(const WrapPredicate &) const = default;
};
using WrapPredicates = std::vector<WrapPredicate>;

/// 64-bit arithmetic is modular. Where a value is compared or divided, its
/// polynomial must stay within this magnitude, and then equals it.
constexpr int64_t MaxExactValue = int64_t{1} << 59;

struct SymbolicExpr {
  /// Congruent to the IR value. For a pointer, the byte offset from `Base`.
  Polynomial Poly;
  /// Whether `Poly` is known to equal the signed IR value. For 64 bits the
  /// equality is modulo 2^64.
  bool IsExact = true;
  WrapPredicates Predicates;
  /// An invariant pointer, or the load of a row pointer.
  llvm::Value *Base = nullptr;
};

struct AffineCondition {
  isl::set TrueSet;
  WrapPredicates Predicates;
};

/// The address `Base` + `Offset` + the sum of `Terms`.
struct IndirectAddress {
  llvm::Value *Base = nullptr;
  SymbolicExpr Offset;
  /// Signed integers that are not affine, each with an invariant factor.
  std::vector<std::pair<llvm::Value *, Polynomial>> Terms;
};

class AffineAnalysis {
public:
  AffineAnalysis(const Region &R, const Nest &N, Symbols &Syms);

  /// The leader that represents `V` before the nest, or null if `V` is not
  /// invariant.
  llvm::Value *getInvariant(llvm::Value *V) const;
  /// The expression for `V`, given the phis that the traversal has defined so
  /// far.
  std::optional<SymbolicExpr> getExpr(llvm::Value *V);
  /// Like `getExpr`, with the predicates under which the polynomial equals the
  /// signed or the unsigned value.
  std::optional<SymbolicExpr> getExactExpr(llvm::Value *V, bool Signed);
  std::optional<AffineCondition> getCondition(llvm::Value *V, unsigned Dims);
  /// LHS minus RHS, with the predicates under which its sign decides `Compare`.
  std::optional<SymbolicExpr> getDifference(const llvm::ICmpInst &Compare);

  /// If `V` is not affine, but is a choice between a few affine values: the
  /// first condition of that choice.
  llvm::Value *findDecidingCondition(llvm::Value *V);
  /// Runs `Action`, during which expressions take `Condition` to be `IsTrue`.
  void runUnderCondition(llvm::Value *Condition, bool IsTrue,
                         llvm::function_ref<void()> Action);
  /// Separates the affine part of `Pointer` from what depends on data.
  IndirectAddress splitAddress(llvm::Value *Pointer);

  /// The per-iteration increment of the header phi `Phi`, if it is invariant.
  std::optional<SymbolicExpr> getStep(llvm::PHINode &Phi);
  /// Binds the header phi `Phi` to `Value`, for uses inside or after its loop.
  void definePhi(llvm::PHINode &Phi, SymbolicExpr Value);
  /// Whether `Symbol` is the row size of some array type.
  bool isRowSize(SymbolId Symbol) const { return RowSizes.contains(Symbol); }

private:
  static constexpr unsigned MaxExpressionDepth = 48;

  /// The result of arithmetic on `A` and `B`, with the predicates of both.
  static SymbolicExpr combine(Polynomial Poly, bool NoWrap,
                              const SymbolicExpr &A, const SymbolicExpr &B);
  static bool cannotWrap(const llvm::Instruction &I);
  std::optional<SymbolicExpr> analyzeValue(llvm::Value *V);
  std::optional<SymbolicExpr> analyzeArithmetic(llvm::Instruction &I);
  bool isPeriodicIndex(llvm::Instruction &I);
  std::optional<SymbolicExpr> analyzePiecewise(llvm::Instruction &I);
  std::optional<SymbolicExpr> analyzePointer(llvm::Value *V);
  std::optional<SymbolicExpr> analyzePointerDifference(llvm::Instruction &I);
  std::optional<SymbolicExpr> getOffset(llvm::GEPOperator &GEP);
  bool isArrayBase(llvm::GEPOperator &GEP) const;
  std::optional<Polynomial> getPiecewiseSymbol(isl::pw_aff Function);
  unsigned countEnclosingLoops(const llvm::Instruction &I) const;

  // In Choices.cpp.
  using LazyExpr = llvm::function_ref<std::optional<SymbolicExpr>()>;
  std::optional<SymbolicExpr> analyzeChoice(llvm::Instruction &I);
  std::optional<SymbolicExpr>
  analyzePaths(llvm::PHINode &Phi, llvm::BasicBlock &From, unsigned Budget);
  std::optional<SymbolicExpr> analyzeArms(llvm::Value *Condition, LazyExpr Then,
                                          LazyExpr Else, unsigned Dims);
  std::optional<SymbolicExpr> mergeArms(const AffineCondition &Condition,
                                        const SymbolicExpr &Then,
                                        const SymbolicExpr &Else);
  bool isAffineInAllCases(llvm::Value *V, unsigned Budget);

  // In Pointers.cpp.
  void addIndirectTerm(IndirectAddress &Address, llvm::Value *Index,
                       const Polynomial &Scale, unsigned Budget);

  std::optional<Polynomial> multiply(Polynomial A, Polynomial B);
  std::optional<SymbolicExpr> getDistance(llvm::Value *From, llvm::Value *To,
                                          unsigned Budget);
  std::optional<SymbolicExpr> getTripCount(const llvm::Loop &L);

  const Region &R;
  const Nest &N;
  Symbols &Syms;
  llvm::DenseMap<llvm::Value *, SymbolicExpr> Phis;
  llvm::DenseMap<llvm::Value *, std::optional<SymbolicExpr>> Cache;
  llvm::DenseSet<SymbolId> RowSizes;
  llvm::DenseMap<llvm::Value *, bool> KnownConditions;
  /// The condition of the last choice that was found not to be affine.
  llvm::Value *UndecidedCondition = nullptr;
  unsigned RecursionDepth = 0;
};

} // namespace tessera

#endif
