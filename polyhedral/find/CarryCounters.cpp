// Finds digits that are variables of their own, each of which wraps around and
// carries into the next. `std::views::cartesian_product` iterates this way.
#include "polyhedral/find/FlatLoop.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace tessera {
namespace {

/// Runs from `Reset` up to but not including `Limit`.
struct Digit {
  PHINode *Phi = nullptr;
  Value *Start = nullptr;
  Value *Reset = nullptr;
  Value *Limit = nullptr;
  /// Holds in the iterations that end with a carry out of this digit, provided
  /// that there is one into it.
  Literal Wraps;
};

class CarryMatcher {
public:
  CarryMatcher(FlatLoopBuilder &Builder, const DominatorTree &DT)
      : Builder(Builder), L(Builder.L), Guard(Builder.Guard), DT(DT) {}
  bool run();

private:
  /// The value of a phi in the next iteration, as far as it is known.
  struct NextValue {
    Value *V = nullptr;
    /// The condition that selects among further values, if any.
    Value *Undecided = nullptr;
  };

  NextValue evaluateNext(PHINode &Phi, ArrayRef<Literal> Known) const;
  SmallVector<Literal> assumeCarries(size_t Count) const;
  bool changesOnlyOnCarry(PHINode &Phi) const;
  std::optional<Digit> matchModularDigit(PHINode &Phi, Value *Next) const;
  std::optional<Digit> matchDigit(PHINode &Phi) const;
  Value *getStart(const PHINode &Phi) const {
    return Guard.hoist(Phi.getIncomingValueForBlock(L.getLoopPreheader()));
  }
  Value *matchLastBound(Literal Exit, PHINode &Last) const;
  void addDigit(const Digit &D);
  Value *matchStep(Value *Next, PHINode &Phi) const;
  void addSteppedVariable(PHINode &Phi);

  FlatLoopBuilder &Builder;
  const Loop &L;
  NestGuard &Guard;
  const DominatorTree &DT;
  SmallVector<Digit> Digits;
};

} // namespace

/// In shorter rows, the overhead of an innermost loop exceeds that of a carry.
static constexpr int64_t MinRowLength = 4;

static bool isIncrement(const Value *V, const PHINode &Phi) {
  return match(V, m_c_Add(m_Specific(&Phi), m_One()));
}

CarryMatcher::NextValue
CarryMatcher::evaluateNext(PHINode &Phi, ArrayRef<Literal> Known) const {
  NextValue Next{Phi.getIncomingValueForBlock(L.getLoopLatch())};
  // Returns the index of the branch's successor, or of the select's choice.
  auto Decide = [&](Value *Condition) {
    auto [Tested, IfTrue] = stripNegations({Condition, true});
    if (is_contained(Known, Literal(Tested, IfTrue)))
      return 0;
    if (!is_contained(Known, Literal(Tested, !IfTrue)))
      Next.Undecided = Tested;
    return 1;
  };
  while (!Next.Undecided && !L.isLoopInvariant(Next.V)) {
    if (auto *Select = dyn_cast<SelectInst>(Next.V)) {
      Value *Chosen = Select->getOperand(1 + Decide(Select->getCondition()));
      Next.V = Next.Undecided ? Select : Chosen;
      continue;
    }
    auto *Merge = dyn_cast<PHINode>(Next.V);
    if (!Merge || any_of(Merge->blocks(), [&](const BasicBlock *From) {
          return DT.dominates(Merge->getParent(), From);
        }))
      break;
    BasicBlock *From = nullptr;
    BasicBlock *To = DT[Merge->getParent()]->getIDom()->getBlock();
    for (unsigned StepCount = 0; To != Merge->getParent(); ++StepCount) {
      auto *Branch = dyn_cast<BranchInst>(To->getTerminator());
      if (!Branch || StepCount == L.getNumBlocks())
        return Next;
      From = std::exchange(
          To, Branch->getSuccessor(Branch->isConditional()
                                       ? Decide(Branch->getCondition())
                                       : 0));
      if (Next.Undecided || To == L.getHeader())
        return Next;
    }
    Next.V = Merge->getIncomingValueForBlock(From);
  }
  return Next;
}

/// The conditions under which exactly the first `Count` of `Digits` wrap.
SmallVector<Literal> CarryMatcher::assumeCarries(size_t Count) const {
  SmallVector<Literal> Known;
  for (auto [Index, D] : enumerate(ArrayRef(Digits).take_front(Count + 1)))
    Known.emplace_back(D.Wraps.first, D.Wraps.second == (Index < Count));
  return Known;
}

bool CarryMatcher::changesOnlyOnCarry(PHINode &Phi) const {
  return all_of(seq(Digits.size()), [&](size_t Count) {
    return evaluateNext(Phi, assumeCarries(Count)).V == &Phi;
  });
}

/// Matches `j = (j + 1) % n; if (j == 0) ...`.
std::optional<Digit> CarryMatcher::matchModularDigit(PHINode &Phi,
                                                     Value *Next) const {
  Value *Modulus = nullptr;
  if (!match(Next,
             m_IRem(m_c_Add(m_Specific(&Phi), m_One()), m_Value(Modulus))))
    return std::nullopt;
  Digit D{&Phi, getStart(Phi), Constant::getNullValue(Phi.getType()),
          Guard.hoist(Modulus)};
  for (User *U : Next->users())
    if (CmpPredicate Relation;
        D.Start && D.Limit &&
        match(U, m_ICmp(Relation, m_Specific(Next), m_Zero())) &&
        ICmpInst::isEquality(Relation)) {
      D.Wraps = {U, Relation == CmpInst::ICMP_EQ};
      return D;
    }
  return std::nullopt;
}

/// Matches the digit after those in `Digits`.
std::optional<Digit> CarryMatcher::matchDigit(PHINode &Phi) const {
  if (!isIndexType(Phi.getType()) || !changesOnlyOnCarry(Phi))
    return std::nullopt;
  SmallVector<Literal> Known = assumeCarries(Digits.size());
  auto [Next, Test] = evaluateNext(Phi, Known);
  if (!isa_and_nonnull<ICmpInst>(Test))
    return matchModularDigit(Phi, Next);
  Known.emplace_back(Test, true);
  Value *Reset = evaluateNext(Phi, Known).V;
  Known.back().second = false;
  Value *Incremented = evaluateNext(Phi, Known).V;
  Literal Wraps{Test, isIncrement(Incremented, Phi)};
  if (!Wraps.second)
    std::swap(Reset, Incremented);
  if (!isIncrement(Incremented, Phi))
    return std::nullopt;

  Value *Limit = matchUpperBound(Wraps, Incremented, Guard);
  if (Value *Last = Limit ? nullptr : matchUpperBound(Wraps, &Phi, Guard))
    Limit = Guard.B.CreateAdd(Last, ConstantInt::get(Last->getType(), 1));
  Digit D{&Phi, getStart(Phi), Guard.hoist(Reset), Limit, Wraps};
  return D.Start && D.Reset && D.Limit ? std::optional(D) : std::nullopt;
}

/// The value of `Last` at which `Exit` first holds. `Exit` may also test that
/// other digits are at their reset values, as they are after a carry.
Value *CarryMatcher::matchLastBound(Literal Exit, PHINode &Last) const {
  SmallVector<Literal> Conjuncts{Exit};
  Value *Bound = nullptr;
  while (!Conjuncts.empty()) {
    Literal Test = stripNegations(Conjuncts.pop_back_val());
    Value *Left = nullptr;
    Value *Right = nullptr;
    if (Test.second
            ? match(Test.first, m_LogicalAnd(m_Value(Left), m_Value(Right)))
            : match(Test.first, m_LogicalOr(m_Value(Left), m_Value(Right)))) {
      Conjuncts.append({{Left, Test.second}, {Right, Test.second}});
    } else if (none_of(Digits, [&](const Digit &D) {
                 return matchUpperBound(Test, D.Phi, Guard) == D.Reset &&
                        cast<ICmpInst>(stripNegations(Test).first)
                            ->isEquality();
               })) {
      if (Bound)
        return nullptr;
      Bound = matchUpperBound(Test, &Last, Guard);
      if (!Bound)
        return nullptr;
    }
  }
  return Bound;
}

/// `Left - Right`, in the wider of their types.
static Value *emitDifference(NestGuard &Guard, Value *Left, Value *Right) {
  if (Left->getType() == Right->getType())
    return Guard.B.CreateSub(Left, Right);
  return Guard.B.CreateSub(Guard.extendTo64(Left), Guard.extendTo64(Right));
}

void CarryMatcher::addDigit(const Digit &D) {
  auto &B = Guard.B;
  // Only a signed comparison or an equality in the digit's own type orders
  // negative values before the limit.
  bool MayBeNegative = !cast<ICmpInst>(D.Wraps.first)->isUnsigned() &&
                       D.Limit->getType() == D.Phi->getType();
  Guard.requireInRange(D.Reset, MayBeNegative ? INT32_MIN / 2 : 0, INT64_MAX);
  Guard.requireInRange(D.Limit, INT32_MIN / 2,
                       maxIntN(D.Phi->getType()->getIntegerBitWidth()));
  Guard.require(B.CreateICmpSLE(D.Reset, D.Start));
  Guard.require(
      B.CreateICmpSLT(Guard.extendTo64(D.Start), Guard.extendTo64(D.Limit)));
  Value *Extent = emitDifference(Guard, D.Limit, D.Reset);
  unsigned Index = Builder.Strides.size() - 1;
  if (!Index && L.isInnermost() && !isa<Constant>(Extent))
    Guard.requireInRange(Extent, MinRowLength, INT64_MAX);
  Builder.noteType(*D.Phi);
  Builder.Slices.push_back({D.Phi, Index, Index + 1, D.Reset});
  Builder.Begin = B.CreateAdd(
      Builder.Begin,
      B.CreateMul(Guard.extendTo64(B.CreateSub(D.Start, D.Reset)),
                  Builder.emitWrappingProduct(Builder.Strides.back())));
  Builder.Strides.push_back(Builder.Strides.back() * Builder.factorize(Extent));
}

/// The invariant that `Next` adds to `Phi`, in bytes for a pointer, or null.
Value *CarryMatcher::matchStep(Value *Next, PHINode &Phi) const {
  Value *Step = nullptr;
  if (!Phi.getType()->isIntOrPtrTy())
    return nullptr;
  if (match(Next, m_c_Add(m_Specific(&Phi), m_Value(Step))))
    return Guard.hoist(Step);
  auto *Address = dyn_cast<GetElementPtrInst>(Next);
  if (!Address || Address->getPointerOperand() != &Phi ||
      Address->getNumIndices() != 1)
    return nullptr;
  TypeSize Bytes =
      Phi.getDataLayout().getTypeAllocSize(Address->getSourceElementType());
  Step = Guard.hoist(Address->getOperand(1));
  if (!Step || !Step->getType()->isIntegerTy(64) || Bytes.isScalable())
    return nullptr;
  return Guard.B.CreateMul(Step, Guard.B.getInt64(Bytes));
}

/// Adds a slice if `Phi` advances by an invariant whenever one digit wraps, as
/// a row's pointer does.
void CarryMatcher::addSteppedVariable(PHINode &Phi) {
  SmallVector<Value *> NextValues;
  for (size_t Count : seq(Digits.size() + 1))
    NextValues.push_back(evaluateNext(Phi, assumeCarries(Count)).V);
  ArrayRef<Value *> Advanced =
      ArrayRef(NextValues).drop_while([&](const Value *Next) {
        return Next == &Phi;
      });
  unsigned Low = NextValues.size() - Advanced.size();
  Value *Start = getStart(Phi);
  if (!Start || !Low || Advanced.empty() || !all_equal(Advanced) ||
      !match(Builder.Begin, m_Zero()))
    return;
  if (Value *Step = matchStep(Advanced.front(), Phi))
    Builder.Slices.push_back(
        {&Phi, Low, static_cast<unsigned>(NextValues.size()), Start, Step});
}

bool CarryMatcher::run() {
  auto Phis = L.getHeader()->phis();
  for (bool HasGrown = true; std::exchange(HasGrown, false);)
    for (PHINode &Phi : Phis)
      if (std::optional<Digit> D = matchDigit(Phi)) {
        Digits.push_back(*D);
        HasGrown = true;
      }
  if (Digits.size() >= MaxDigitCount ||
      none_of(Digits, [](const Digit &D) { return isUsedInAddress(*D.Phi); }))
    return false;

  auto &B = Guard.B;
  Builder.Begin = B.getInt64(0);
  Builder.Strides = {Product()};
  for (const Digit &D : Digits) {
    addDigit(D);
    if (Builder.Strides.back().Coefficient > INT32_MAX)
      return false;
  }
  unsigned LastIndex = Digits.size();
  Value *OuterExtent = nullptr;
  for (PHINode &Phi : Phis) {
    Value *Start = getStart(Phi);
    if (!Start || !isIndexType(Phi.getType()) || !changesOnlyOnCarry(Phi) ||
        !isIncrement(evaluateNext(Phi, assumeCarries(LastIndex)).V, Phi)) {
      addSteppedVariable(Phi);
      continue;
    }
    Builder.noteType(Phi);
    Builder.Slices.push_back({&Phi, LastIndex, LastIndex + 1, Start});
    if (Value *Bound = matchLastBound(getExitTest(L), Phi)) {
      Guard.requireInRange(Start, 0, INT64_MAX);
      Guard.requireInRange(Bound, 0, INT64_MAX);
      OuterExtent = emitDifference(Guard, Bound, Start);
    }
  }
  std::optional<CounterRange> Counter = matchCounter(L, Guard);
  if (OuterExtent) {
    Builder.End = Builder.Strides.back() * Builder.factorize(OuterExtent);
  } else if (Counter) {
    Builder.addCounter(*Counter);
    Builder.End = Builder.factorize(B.CreateAdd(
        Builder.Begin, Guard.extendTo64(emitDifference(Guard, Counter->Bound,
                                                       Counter->Start))));
  } else {
    return false;
  }
  for (PHINode &Phi : Phis)
    if (isUnitCounter(Phi, L) && !(Counter && Counter->Phi == &Phi))
      if (Value *Start = getStart(Phi)) {
        Builder.noteType(Phi);
        Builder.Slices.push_back(
            {&Phi, 0, LastIndex + 1,
             B.CreateSub(Start, B.CreateTrunc(Builder.Begin, Phi.getType()))});
      }
  return true;
}

bool matchCarries(FlatLoopBuilder &Builder, const DominatorTree &DT) {
  return CarryMatcher(Builder, DT).run();
}

} // namespace tessera
