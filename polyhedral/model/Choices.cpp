// Analyzes selects, and the phis that merge the arms of branches.
#include "polyhedral/model/AffineAnalysis.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace tessera {

/// The most blocks on a path from a phi's dominator to the phi.
static constexpr unsigned MaxPathLength = 6;
/// Each condition on data may double the loads of one access.
static constexpr unsigned MaxDataConditions = 3;

/// The factor of the loop variable `Dim` in `P`.
static Polynomial getLoopStride(const Polynomial &P, unsigned Dim) {
  SymbolId Variable = Symbols::getLoopVariable(Dim).getLeadingTerm().first[0];
  Polynomial Stride;
  for (const auto &[Factors, Coefficient] : P.terms())
    if (!Factors.empty() && Factors.back() == Variable)
      Stride.addTerm({Factors.begin(), Factors.end() - 1}, Coefficient);
  return Stride;
}

/// The arms differ by a number of steps along the loop that `Condition` tests:
/// `y == 0 ? at : at - width` is `at - width + width * (y == 0)`. That keeps
/// the choice within one subscript.
std::optional<SymbolicExpr>
AffineAnalysis::mergeArms(const AffineCondition &Condition,
                          const SymbolicExpr &Then, const SymbolicExpr &Else) {
  if (Then.Base != Else.Base)
    return std::nullopt;
  unsigned Dims = Condition.TrueSet.tuple_dim();
  SmallVector<Polynomial> Strides;
  for (unsigned Dim : reverse(seq(Dims)))
    if (involvesDims(Condition.TrueSet, Dim))
      Strides.append(
          {getLoopStride(Else.Poly, Dim), getLoopStride(Then.Poly, Dim)});
  Strides.emplace_back(1);
  Polynomial Difference = Syms.expandDefinitions(Then.Poly - Else.Poly);
  for (const Polynomial &Stride : Strides) {
    Polynomial Length = Syms.expandDefinitions(Stride);
    std::optional<Polynomial> StepCount =
        Length == 0 ? std::nullopt : Difference.divideExactly(Length);
    std::optional<isl::pw_aff> Steps =
        StepCount ? Syms.toIsl(*StepCount, Dims) : std::nullopt;
    std::optional<Polynomial> Symbol =
        Steps ? getPiecewiseSymbol(Steps->intersect_domain(Condition.TrueSet)
                                       .union_add(*Syms.toIsl(0, Dims)))
              : std::nullopt;
    if (!Symbol)
      continue;
    SymbolicExpr Result =
        combine(Else.Poly + Stride * *Symbol, true, Then, Else);
    append_range(Result.Predicates, Condition.Predicates);
    return Result;
  }
  return std::nullopt;
}

std::optional<SymbolicExpr> AffineAnalysis::analyzeArms(Value *Condition,
                                                        LazyExpr Then,
                                                        LazyExpr Else,
                                                        unsigned Dims) {
  if (auto Known = KnownConditions.find(Condition);
      Known != KnownConditions.end())
    return Known->second ? Then() : Else();
  std::optional<AffineCondition> Test = getCondition(Condition, Dims);
  std::optional<SymbolicExpr> First = Test ? Then() : std::nullopt;
  std::optional<SymbolicExpr> Second = First ? Else() : std::nullopt;
  std::optional<SymbolicExpr> Result =
      Second ? mergeArms(*Test, *First, *Second) : std::nullopt;
  // An inner condition has a value only once the outer one is decided.
  if (!Result)
    UndecidedCondition = Condition;
  return Result;
}

/// The value of `Phi` on the paths through `From`.
std::optional<SymbolicExpr>
AffineAnalysis::analyzePaths(PHINode &Phi, BasicBlock &From, unsigned Budget) {
  const LoopInfo &Loops = R.getLoopInfo();
  auto *Branch = dyn_cast<BranchInst>(From.getTerminator());
  if (!Branch || !Budget ||
      Loops.getLoopFor(&From) != Loops.getLoopFor(Phi.getParent()))
    return std::nullopt;
  auto Follow = [&](unsigned Index) {
    BasicBlock *To = Branch->getSuccessor(Index);
    return To == Phi.getParent() ? getExpr(Phi.getIncomingValueForBlock(&From))
           : Loops.isLoopHeader(To) ? std::nullopt
                                    : analyzePaths(Phi, *To, Budget - 1);
  };
  if (Branch->isUnconditional())
    return Follow(0);
  return analyzeArms(
      Branch->getCondition(), [&] { return Follow(0); },
      [&] { return Follow(1); }, countEnclosingLoops(Phi));
}

std::optional<SymbolicExpr> AffineAnalysis::analyzeChoice(Instruction &I) {
  if (auto *Phi = dyn_cast<PHINode>(&I)) {
    if (R.getLoopInfo().isLoopHeader(I.getParent()))
      return std::nullopt;
    return analyzePaths(*Phi,
                        *R.getDomTree()[I.getParent()]->getIDom()->getBlock(),
                        MaxPathLength);
  }
  // A comparison that is used as a number chooses between one and zero.
  bool IsSelect = isa<SelectInst>(I);
  auto Then = [&] {
    return IsSelect ? getExpr(I.getOperand(1)) : SymbolicExpr{1};
  };
  auto Else = [&] {
    return IsSelect ? getExpr(I.getOperand(2)) : SymbolicExpr{0};
  };
  auto HasRows = [](const std::optional<SymbolicExpr> &Arm) {
    return Arm && (Arm->Base || any_of(make_first_range(Arm->Poly.terms()),
                                       [](const Monomial &Factors) {
                                         return Symbols::varies(Factors) &&
                                                Factors.size() > 1;
                                       }));
  };
  // A minimum or a clamp is simplest as one function.
  if (!KnownConditions.contains(I.getOperand(0)) &&
      I.getType()->isIntegerTy() && !HasRows(Then()) && !HasRows(Else()))
    if (std::optional<SymbolicExpr> Function = analyzePiecewise(I))
      return Function;
  return analyzeArms(I.getOperand(0), Then, Else, countEnclosingLoops(I));
}

void AffineAnalysis::runUnderCondition(Value *Condition, bool IsTrue,
                                       function_ref<void()> Action) {
  KnownConditions[Condition] = IsTrue;
  Cache.clear();
  scope_exit Restore([&] {
    KnownConditions.erase(Condition);
    Cache.clear();
  });
  Action();
}

/// Sets `UndecidedCondition` to the condition that is to be decided first.
bool AffineAnalysis::isAffineInAllCases(Value *V, unsigned Budget) {
  Cache.clear();
  UndecidedCondition = nullptr;
  if (getExpr(V)) {
    UndecidedCondition = nullptr;
    return true;
  }
  Value *Condition = UndecidedCondition;
  bool IsAffine = Condition && Budget;
  for (bool IsTrue : {true, false})
    if (IsAffine)
      runUnderCondition(Condition, IsTrue,
                        [&] { IsAffine = isAffineInAllCases(V, Budget - 1); });
  UndecidedCondition = Condition;
  return IsAffine;
}

Value *AffineAnalysis::findDecidingCondition(Value *V) {
  if (getExpr(V) || !isAffineInAllCases(V, MaxDataConditions))
    return nullptr;
  return UndecidedCondition;
}

} // namespace tessera
