#include "polyhedral/model/LoopBounds.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {

void LoopBounds::rejectBound(const char *Reason) const {
  throwRejection("the bound of " + describeLoop(L.getStartLoc()) + " " + Reason,
                 "use a constant step and bounds that are affine in the outer "
                 "induction variables");
}

static bool isInputOf(const Value *Source, const Value *V,
                      unsigned Budget = 6) {
  const auto *I = dyn_cast<Instruction>(V);
  return V == Source || (I && Budget && !isa<PHINode>(I) &&
                         any_of(I->operands(), [&](const Value *Operand) {
                           return isInputOf(Source, Operand, Budget - 1);
                         }));
}

void LoopBounds::findInductionVariables(bool OnlyInExitTest) {
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  for (PHINode &Phi : L.getHeader()->phis()) {
    std::optional<SymbolicExpr> Step = Affine.getStep(Phi);
    std::optional<SymbolicExpr> Start =
        Step
            ? Affine.getExpr(Phi.getIncomingValueForBlock(L.getLoopPreheader()))
            : std::nullopt;
    bool Tested = isInputOf(&Phi, Branch->getCondition());
    if (!Start || (OnlyInExitTest && !Tested))
      continue;
    Start->IsExact &= Step->IsExact;
    append_range(Start->Predicates, Step->Predicates);
    // A step with several terms is a row length.
    Polynomial Stride = Step->Poly.terms().size() > 1
                            ? Syms.getNamedSymbol(Step->Poly)
                            : Step->Poly;
    InductionVariables.insert({&Phi, {&Phi, *Start, Stride}});

    // An induction variable that starts at an outer one keeps its values, up to
    // a constant.
    if ((Stride == 1 || Stride == -1) && !Start->Base && Tested &&
        Symbols::varies(Start->Poly))
      for (const Polynomial &Outer :
           {Symbols::getVaryingPart(Start->Poly),
            Start->Poly - Start->Poly.getCoefficient({})})
        if (Syms.toIsl(Outer, Depth))
          LowerBound = Outer * Stride;
  }
}

void LoopBounds::defineInductionVariables(const Polynomial &Variable) {
  for (const InductionVariable &C : make_second_range(InductionVariables)) {
    SymbolicExpr Value = C.Start;
    Value.Poly = Value.Poly + C.Step * (Variable - LowerBound);
    Affine.definePhi(*C.Phi, Value);
  }
}

/// Sets `TripCount` for a loop that continues while the LHS of `Compare` is
/// less than its RHS.
void LoopBounds::computeTripCount(const ICmpInst &Compare) {
  std::optional<SymbolicExpr> Difference = Affine.getDifference(Compare);
  if (!Difference || LowerBound != 0)
    return;
  Polynomial Variable = Symbols::getLoopVariable(Depth);
  int64_t Step =
      Difference->Poly.getCoefficient(Variable.getLeadingTerm().first);
  Polynomial Distance = Variable * Step - Difference->Poly;
  if (Step > 0 && !Symbols::varies(Distance))
    TripCount = Syms.foldConstants(Distance).divideExactly(Step);
}

isl::set LoopBounds::computeContinueCondition(const isl::set &Start,
                                              WrapPredicates &Predicates) {
  auto *Branch = cast<BranchInst>(L.getHeader()->getTerminator());
  bool WhileTrue = L.contains(Branch->getSuccessor(0));
  // C++20 rewrites an iterator's `!=` as `!(a == b)`.
  Value *Tested = Branch->getCondition();
  for (Value *Negated = nullptr; match(Tested, m_Not(m_Value(Negated)));) {
    Tested = Negated;
    WhileTrue = !WhileTrue;
  }
  auto *Compare = dyn_cast<ICmpInst>(Tested);
  if (Compare &&
      is_contained({CmpInst::ICMP_NE, CmpInst::ICMP_SLT, CmpInst::ICMP_ULT},
                   WhileTrue ? Compare->getPredicate()
                             : Compare->getInversePredicate()))
    computeTripCount(*Compare);
  constexpr const char *NotAffine = "is not affine, or not loop-invariant";
  if (!Compare || Compare->getPredicate() !=
                      (WhileTrue ? CmpInst::ICMP_NE : CmpInst::ICMP_EQ)) {
    std::optional<AffineCondition> Test =
        Affine.getCondition(Tested, Depth + 1);
    if (!Test)
      rejectBound(NotAffine);
    Predicates = Test->Predicates;
    return WhileTrue ? Test->TrueSet : Test->TrueSet.complement();
  }

  // `!=` is equivalent to `<` if the induction variable reaches the bound
  // exactly.
  std::optional<SymbolicExpr> Difference = Affine.getDifference(*Compare);
  std::optional<isl::pw_aff> DifferenceAff =
      Difference ? Syms.toIsl(Difference->Poly, Depth + 1) : std::nullopt;
  int64_t Step =
      DifferenceAff ? getCoefficient(*DifferenceAff, Depth).value_or(0) : 0;
  if (!Step)
    rejectBound(NotAffine);
  if (Step < 0)
    DifferenceAff = DifferenceAff->neg();
  isl::pw_aff Zero = *Syms.toIsl(0, Depth + 1);
  if (!Assumed.exclude(DifferenceAff->gt_set(Zero).unite(
                           DifferenceAff->mod(std::abs(Step)).gt_set(Zero)),
                       Start))
    rejectBound("is reached only after its induction variable overflows");
  Predicates = Difference->Predicates;
  return DifferenceAff->lt_set(Zero);
}

LoopBounds::LoopBounds(llvm::Loop &L, const isl::set &EntryDomain,
                       AffineAnalysis &Affine, Symbols &Syms,
                       Assumptions &Assumed, bool OnlyInExitTest)
    : L(L), Affine(Affine), Syms(Syms), Assumed(Assumed),
      Depth(EntryDomain.tuple_dim()) {
  findInductionVariables(OnlyInExitTest);
  if (InductionVariables.empty() &&
      any_of(L.getHeader()->phis(), [&](PHINode &Phi) {
        return Affine.getStep(Phi) &&
               isInputOf(&Phi, cast<BranchInst>(L.getHeader()->getTerminator())
                                   ->getCondition());
      }))
    throwRejection("the lower bound of " + describeLoop(L.getStartLoc()) +
                   " depends on data, or is not affine");
  if (InductionVariables.empty())
    throwRejection(
        describeLoop(L.getStartLoc()) +
            " has no induction variable with a loop-invariant step",
        "use a local integer variable that only the increment changes");
  for (const InductionVariable &C : make_second_range(InductionVariables))
    if (!Assumed.assume(C.Start.Predicates, EntryDomain))
      throwRejection("an induction variable of " +
                     describeLoop(L.getStartLoc()) + " wraps around");
  for (auto &[Phi, C] : InductionVariables)
    C.Start.Predicates.clear();
  defineInductionVariables(Symbols::getLoopVariable(Depth));

  isl::pw_aff Variable =
      *Syms.toIsl(Symbols::getLoopVariable(Depth), Depth + 1);
  isl::pw_aff LowerBoundAff = *Syms.toIsl(LowerBound, Depth + 1);
  isl::set OuterDomain = appendDims(EntryDomain, Depth + 1);
  isl::set Start = OuterDomain.intersect(Variable.eq_set(LowerBoundAff));
  isl::set FromLowerBound =
      OuterDomain.intersect(Variable.ge_set(LowerBoundAff));
  WrapPredicates Predicates;
  Iterations =
      FromLowerBound.intersect(computeContinueCondition(Start, Predicates))
          .coalesce();

  std::vector<isl::aff> Previous = makeVariables(Iterations.space(), Depth + 1);
  Previous.back() = Previous.back().add_constant(-1);
  HeaderDomain = Iterations.preimage(makeMultiAff(Iterations.space(), Previous))
                     .unite(Start);
  if (!Iterations.is_subset(HeaderDomain) ||
      isl_set_dim_has_upper_bound(Iterations.get(), isl_dim_set, Depth) !=
          isl_bool_true)
    rejectBound("does not limit its induction variable");
  if (!Assumed.assume(Predicates, HeaderDomain))
    rejectBound("is reached only after its induction variable overflows");
}

void LoopBounds::defineExitValues() {
  isl::pw_aff End =
      computeInnermostBound(HeaderDomain, true).as_pw_multi_aff().at(0);
  defineInductionVariables(Syms.getPiecewiseSymbol(End));
}

} // namespace tessera
