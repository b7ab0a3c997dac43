#include "polyhedral/spmd/Cost.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/target/MathFunctions.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <cmath>

using namespace llvm;

namespace tessera::spmd {

namespace {

/// The cycles of a loop's body, or of the whole iteration.
struct Cycles {
  double Scalar = 0;
  double Vector = 0;
  /// For one lane.
  double Tail = 0;
  /// For the first iteration only.
  double Inspection = 0;
};

class CostModel {
public:
  CostModel(const Plan &P, unsigned Width)
      : P(P), Shapes(P.Shapes), Target(P.Target), Width(Width) {
    for (const Footprint &Array : P.Arrays.All) {
      for (const Extent &Covered : Array.Extents)
        InspectionCycles[Covered.Anchor] +=
            Array.IsWritten && !Array.hasBuffer() ? 15 : 3;
      if (Array.Where == Placement::Scratch)
        for (const Instruction *Access : Array.Accesses)
          InspectionCycles[Access] += 2;
    }
  }
  Estimate run();

private:
  double countRegisters(unsigned LaneBits) const {
    return std::ceil(static_cast<double>(Width) * LaneBits /
                     static_cast<double>(Target.VectorBits));
  }
  double getIrregularCycles(const Instruction &Access) const;
  double getAccessCycles(const Instruction &Access) const;
  double getCallCycles(const CallInst &Call) const;
  double getVectorCycles(const Instruction &I) const;
  double getLatency(const Instruction &I, bool IsVector) const;
  double getRecurrenceCycles(const Loop *L, bool IsVector) const;
  double getCompilerSpeedup(const Loop &L) const;
  double getSpillCycles(const Loop &L) const;
  Cycles estimateBody(const Loop *L) const;
  double estimatePacking() const;
  bool hasAdjacentStores(const BasicBlock &Block) const;

  const Plan &P;
  const Divergence &Shapes;
  const Machine &Target;
  unsigned Width;
  DenseMap<const Instruction *, double> InspectionCycles;
};

} // namespace

double estimateTripCount(const Loop &L, ScalarEvolution &SE) {
  unsigned MaxCount = SE.getSmallConstantMaxTripCount(&L);
  if (unsigned Count = SE.getSmallConstantTripCount(&L))
    return Count;
  return MaxCount ? std::min<double>(MaxCount, tuning::TypicalLaneTripCount)
                  : tuning::TypicalLaneTripCount;
}

bool isSimdLoop(const Loop &L) {
  return hasVectorizeTransformation(&L) & TM_Enable;
}

/// The widest data that `I` handles. A mask counts as 32 bits.
static unsigned getLaneBits(const Instruction &I) {
  unsigned Bits = 32;
  auto Include = [&](const Value *V) {
    if (V->getType()->isPointerTy() ||
        V->getType()->getScalarSizeInBits() == 64)
      Bits = 64;
  };
  if (isa<LoadInst, StoreInst>(I))
    return 8 * getAccessBytes(I);
  Include(&I);
  if (isa<CastInst, CmpInst>(I))
    Include(I.getOperand(0));
  return Bits;
}

static bool isFloatDivision(const Instruction &I) {
  return I.getOpcode() == Instruction::FDiv || isSquareRoot(I) ||
         (isa<IntrinsicInst>(I) &&
          cast<IntrinsicInst>(I).getIntrinsicID() == Intrinsic::sqrt);
}

static bool isLibraryCall(const Instruction &I) {
  return I.getOpcode() == Instruction::FRem ||
         (isa<CallInst>(I) && !isFloatDivision(I) &&
          (!isa<IntrinsicInst>(I) || isInexactMathCall(I)));
}

static bool isFree(const Instruction &I) {
  return isa<PHINode, AllocaInst, ReturnInst, FreezeInst, BitCastInst>(I) ||
         (isa<BranchInst>(I) && I.getNumSuccessors() == 1) ||
         (isa<CallInst>(I) && I.getType()->isVoidTy());
}

static double getScalarCycles(const Instruction &I) {
  if (isFree(I) || isa<GetElementPtrInst, SExtInst, ZExtInst, TruncInst>(I))
    return 0;
  if (isa<LoadInst, StoreInst>(I))
    return isa<LoadInst>(I) ? tuning::LoadCycles * 0.7
                            : tuning::StoreCycles * 0.7;
  if (isFloatDivision(I))
    return tuning::MaxDivideCyclesPer128Bits *
           (I.getType()->isFloatTy() ? 0.7 : 1);
  if (isLibraryCall(I))
    return tuning::CallCycles;
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1)) ? 1.5 : tuning::IntegerDivideCycles;
  return I.getType()->isFloatingPointTy() || isa<FCmpInst, BranchInst>(I)
             ? 0.5
             : 0.25;
}

/// A gather or a scatter.
double CostModel::getIrregularCycles(const Instruction &Access) const {
  bool IsStore = isa<StoreInst>(Access);
  if (Target.HasMaskRegisters && getAccessBytes(Access) >= 4)
    return Width *
           (IsStore ? tuning::ScatterLaneCycles : tuning::GatherLaneCycles);
  return Width * (tuning::InsertedLaneCycles +
                  (Shapes.Lanes.isMasked(Access.getParent())
                       ? tuning::ScalarizedLaneCycles
                       : 0));
}

double CostModel::getAccessCycles(const Instruction &Access) const {
  const Footprint &Array = P.Arrays.get(Access);
  const Value *Address = getLoadStorePointerOperand(&Access);
  std::optional<int64_t> Stride =
      getElementStride(Shapes.getStride(Address), Access);
  bool IsMasked = Shapes.Lanes.isMasked(Access.getParent());
  bool IsStore = isa<StoreInst>(Access);
  double Registers = countRegisters(getLaneBits(Access));
  double Contiguous =
      Registers * (IsStore ? tuning::StoreCycles : tuning::LoadCycles);
  if (Array.Where == Placement::Packed || (Array.isPrivate() && Stride == 0))
    return Contiguous * (IsMasked && IsStore ? 2 : 1);
  if (Stride == 0)
    return tuning::LoadCycles;
  if (Array.isPrivate())
    return getIrregularCycles(Access);
  bool HasMaskedAccess =
      Target.HasMaskRegisters ||
      (Target.VectorBits == 256 && getAccessBytes(Access) >= 4);
  if (Stride == 1 && (!IsMasked || HasMaskedAccess))
    return Contiguous +
           (IsMasked && IsStore && !Target.HasMaskRegisters
                ? Registers * tuning::MaskedStoreCycles
                : 0) +
           0.5;
  if (isInterleaved(Stride) && !IsMasked &&
      (!IsStore || P.Interleaved.contains(&Access)))
    return 2 * (Contiguous + Registers * tuning::ShuffleCycles);
  double CheckCycles =
      static_cast<double>(P.Sequential.collectCheckedArrays(Access).size()) *
      2 * countRegisters(64);
  // Lanes that each walk a row compete for the prefetcher and the cache's ways.
  bool WalksRows = Array.isBounded() && Shapes.Order.getOutermostLoop(Access);
  return getIrregularCycles(Access) *
             (WalksRows ? std::max(1.0, Width / tuning::MaxLaneStreams) : 1) +
         CheckCycles;
}

double CostModel::getCallCycles(const CallInst &Call) const {
  return tuning::VectorMathLatency +
         estimateVectorMathCycles(Call, Width, Target)
             .value_or(Width * (tuning::CallCycles + tuning::LaneCallCycles));
}

double CostModel::getVectorCycles(const Instruction &I) const {
  if (isa<LoadInst, StoreInst>(I))
    return getAccessCycles(I);
  if (const auto *Phi = dyn_cast<PHINode>(&I);
      Phi && Shapes.Lanes.mergesLanes(*Phi, Shapes.Order))
    return 0.5 *
           (SmallPtrSet<const Value *, 4>(from_range, Phi->incoming_values())
                .size() -
            1) *
           countRegisters(getLaneBits(I));
  if (Shapes.Lanes.hasBranch(I.getParent()) && I.isTerminator())
    return 2 + countRegisters(32);
  if (isFree(I) || !Shapes.isVarying(&I))
    return getScalarCycles(I);
  double Registers = countRegisters(getLaneBits(I));
  if (isFloatDivision(I))
    return Width * (I.getType()->isFloatTy() ? 0.7 : 2.2);
  if (isLibraryCall(I))
    return isa<CallInst>(I) ? getCallCycles(cast<CallInst>(I))
                            : Width * tuning::CallCycles;
  if (I.isIntDivRem())
    return isa<Constant>(I.getOperand(1)) && getLaneBits(I) == 32
               ? 4 * Registers
               : Width * (getScalarCycles(I) + 2 * tuning::InsertedLaneCycles);
  bool IsWideConversion =
      isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(I) &&
      (I.getType()->isIntegerTy(64) ||
       I.getOperand(0)->getType()->isIntegerTy(64));
  if (IsWideConversion && !Target.HasMaskRegisters)
    return Width * 2 * tuning::InsertedLaneCycles;
  if (I.getOpcode() == Instruction::Mul)
    return Registers *
           (getLaneBits(I) == 64 && !isa<Constant>(I.getOperand(1)) ? 3 : 1);
  return Registers * (isa<CastInst, CmpInst>(I) || !Target.HasFma ? 0.8 : 0.5);
}

double CostModel::getLatency(const Instruction &I, bool IsVector) const {
  IsVector &= Shapes.isVarying(&I);
  if (isFree(I) || isa<GetElementPtrInst, SExtInst, ZExtInst, TruncInst>(I))
    return 0;
  if (isFloatDivision(I) ||
      (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))))
    return tuning::DivideLatency;
  if (isLibraryCall(I))
    return 2 * tuning::CallCycles;
  if (isa<LoadInst>(I))
    return IsVector && !Shapes.isUniform(I.getOperand(0))
               ? tuning::GatherLatency
               : 5;
  if (IsVector && isa<CmpInst>(I))
    return 3;
  if (I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub)
    return static_cast<double>(Target.FmaLatency) - 1;
  if (isa<SelectInst>(I))
    return 1;
  return isa<FPMathOperator>(I) ? static_cast<double>(Target.FmaLatency)
         : I.getOpcode() == Instruction::Mul ? 3
                                             : 1;
}

/// The longest chain from the values that an iteration of `L` receives to those
/// that it passes on. For null, that of the tail.
double CostModel::getRecurrenceCycles(const Loop *L, bool IsVector) const {
  SmallVector<std::pair<const Value *, const Value *>> Recurrences;
  if (L)
    for (const PHINode &Phi : L->getHeader()->phis())
      Recurrences.emplace_back(&Phi,
                               Phi.getIncomingValueForBlock(L->getLoopLatch()));
  else
    for (unsigned Index : seq(P.Source.Carried.size()))
      Recurrences.emplace_back(P.It.getCarried(Index),
                               P.It.getNextCarried(Index));
  DenseMap<const Value *, double> ReadyTimes;
  for (const Value *Received : make_first_range(Recurrences))
    ReadyTimes[Received] = 0;
  for (const BasicBlock *Block : Shapes.Order.getNodes(L))
    for (const Instruction &I : *Block)
      for (const Value *Operand : I.operand_values())
        if (auto Ready = ReadyTimes.find(Operand);
            Ready != ReadyTimes.end() &&
            !(isa<PHINode>(I) && L && Block == L->getHeader()) &&
            // An induction variable runs ahead of the chains that use it.
            !(L && isa<PHINode>(Operand) &&
              Shapes.SE.isSCEVable(Operand->getType()) &&
              isa<SCEVAddRecExpr>(
                  Shapes.SE.getSCEV(const_cast<Value *>(Operand))))) {
          double Time = Ready->second + getLatency(I, IsVector);
          ReadyTimes[&I] = std::max(ReadyTimes.lookup(&I), Time);
        }
  double Longest = 0;
  for (const Value *Passed : make_second_range(Recurrences))
    Longest = std::max(Longest, ReadyTimes.lookup(Passed));
  return Longest;
}

/// What LLVM's loop vectorizer gains on the inner loop `L`.
double CostModel::getCompilerSpeedup(const Loop &L) const {
  ScalarEvolution &SE = Shapes.SE;
  if (!L.isInnermost() || !L.getExitingBlock() ||
      isa<SCEVCouldNotCompute>(SE.getBackedgeTakenCount(&L)))
    return 1;
  for (PHINode &Phi : L.getHeader()->phis()) {
    RecurrenceDescriptor Reduction;
    auto *Mutable = const_cast<Loop *>(&L);
    if (!(SE.isSCEVable(Phi.getType()) &&
          isa<SCEVAddRecExpr>(SE.getSCEV(&Phi))) &&
        !(RecurrenceDescriptor::isReductionPHI(
              &Phi, Mutable, Reduction, nullptr, nullptr,
              &P.It.get<DominatorTreeAnalysis>(), &SE) &&
          (!Reduction.hasExactFPMath() || isSimdLoop(L))))
      return 1;
  }
  unsigned Bits = 8;
  double Efficiency = 0.7;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (maySetErrno(I) ||
          (isLibraryCall(I) &&
           !(isa<CallInst>(I) &&
             getVectorLibraryWidth(cast<CallInst>(I), 64, Target))))
        return 1;
      Value *Address = getLoadStorePointerOperand(&I);
      if (!Address || SE.isLoopInvariant(SE.getSCEV(Address), &L))
        continue;
      const auto *Recurrence = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Address));
      std::optional<int64_t> Stride =
          Recurrence ? getElementStride(Recurrence->getStepRecurrence(SE), I)
                     : std::nullopt;
      if (!Stride || std::abs(*Stride) > 4)
        Efficiency = std::min(Efficiency, 0.2);
      else if (std::abs(*Stride) > 1)
        Efficiency = std::min(Efficiency, 0.35);
      Bits = std::max(Bits, getLaneBits(I));
    }
  return std::max(
      1.0, Efficiency * static_cast<double>(Target.CompilerVectorBits) / Bits);
}

/// For the values that stay live across the iterations of `L`.
double CostModel::getSpillCycles(const Loop &L) const {
  SmallPtrSet<const Instruction *, 16> Live;
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block)
      for (const Value *Operand : I.operand_values())
        if (const auto *Input = dyn_cast<Instruction>(Operand);
            Input && Shapes.isVarying(Input) &&
            !Input->getType()->isPointerTy() &&
            (isa<PHINode>(Input) || !L.contains(Input)))
          Live.insert(Input);
  double Registers = 2 * countRegisters(32);
  for (const Instruction *I : Live)
    Registers += countRegisters(getLaneBits(*I));
  return std::max(0.0,
                  Registers - static_cast<double>(Target.VectorRegisterCount));
}

/// From those, LLVM's SLP vectorizer starts.
bool CostModel::hasAdjacentStores(const BasicBlock &Block) const {
  const SCEV *Previous = nullptr;
  for (const Instruction &I : Block)
    if (const auto *Store = dyn_cast<StoreInst>(&I)) {
      const SCEV *Address = Shapes.SE.getSCEV(Store->getOperand(1));
      if (Previous && Shapes.SE.computeConstantDifference(Address, Previous) ==
                          APInt(64, getAccessBytes(I)))
        return true;
      Previous = Address;
    }
  return false;
}

Cycles CostModel::estimateBody(const Loop *L) const {
  ArrayRef<BasicBlock *> Nodes = Shapes.Order.getNodes(L);
  const LoopInfo &Loops = Shapes.Order.Loops;
  // The probability that a lane runs each node, and that a group does.
  DenseMap<const BasicBlock *, std::pair<double, double>> Shares;
  Shares[Nodes.front()] = {1, 1};
  Cycles Total;
  for (const BasicBlock *Node : Nodes) {
    auto [LaneShare, GroupShare] = Shares[Node];
    GroupShare = std::min(GroupShare, 1.0);
    SmallVector<const BasicBlock *, 2> Next;
    if (const Loop *Inner = Loops.getLoopFor(Node); Inner != L) {
      Cycles Body = estimateBody(Inner);
      double TripCount = estimateTripCount(*Inner, Shapes.SE);
      Total.Scalar += LaneShare * TripCount * Body.Scalar;
      Total.Inspection += LaneShare * TripCount * Body.Inspection;
      if (P.Sequential.contains(*Inner))
        Total.Tail += LaneShare * TripCount * Body.Scalar;
      else
        Total.Vector +=
            GroupShare * TripCount * Body.Vector *
            (Shapes.Lanes.isDivergent(Inner) ? tuning::DivergentTripFactor : 1);
      Next = {Inner->getUniqueExitBlock()};
    } else {
      double ScalarShare = hasAdjacentStores(*Node) ? tuning::SLPCycleShare : 1;
      for (const Instruction &I : *Node) {
        Total.Scalar += LaneShare * ScalarShare * getScalarCycles(I);
        Total.Inspection += LaneShare * InspectionCycles.lookup(&I);
        if (!P.Sequential.contains(&I) || P.Sequential.isSearch())
          Total.Vector += GroupShare * getVectorCycles(I);
        if (P.Sequential.contains(&I))
          Total.Tail += LaneShare * (getScalarCycles(I) + 0.2);
      }
      copy_if(successors(Node), std::back_inserter(Next),
              [&](const BasicBlock *To) { return !L || L->contains(To); });
    }
    // The guard of a loop seldom skips it.
    auto IsPreheader = [&](const BasicBlock *To) {
      return To->getSingleSuccessor() &&
             Loops.isLoopHeader(To->getSingleSuccessor()) &&
             Loops.getLoopFor(To->getSingleSuccessor()) != L;
    };
    if (count_if(Next, IsPreheader) == 1 && !Shapes.Lanes.hasBranch(Node))
      erase_if(Next, std::not_fn(IsPreheader));
    for (const BasicBlock *To : Next) {
      auto Count = static_cast<double>(Next.size());
      // Several branches to one block are early exits, which are seldom taken.
      auto IsEarlyExit = [](const BasicBlock *Block) {
        return Block->hasNPredecessorsOrMore(3);
      };
      double Probability = Count == 2 && count_if(Next, IsEarlyExit) == 1
                               ? (IsEarlyExit(To) ? 0.1 : 0.9)
                               : 1 / Count;
      Shares[To].first += LaneShare * Probability;
      Shares[To].second +=
          GroupShare / (Shapes.Lanes.hasBranch(Node) ? 1 : Count);
    }
  }
  double Latency = getRecurrenceCycles(L, /*IsVector=*/false);
  if (!L) {
    Total.Scalar = std::max(Total.Scalar, Latency);
    Total.Tail = std::max(Total.Tail, Latency);
    return Total;
  }
  double Speedup = getCompilerSpeedup(*L);
  Total.Scalar =
      Speedup > 1 ? Total.Scalar / Speedup : std::max(Total.Scalar, Latency);
  Total.Vector =
      std::max(Total.Vector + (L->isInnermost() ? getSpillCycles(*L) : 0),
               getRecurrenceCycles(L, /*IsVector=*/true));
  return Total;
}

double CostModel::estimatePacking() const {
  double Total = 0;
  for (const Footprint &Array : P.Arrays.All)
    if (Array.Where == Placement::Packed && !P.Sequential.containsAll(Array))
      Total +=
          tuning::TypicalLaneTripCount * getIrregularCycles(*Array.Accesses[0]);
  return Total;
}

Estimate CostModel::run() {
  Cycles Body = estimateBody(nullptr);
  double TailCycles = Width * Body.Tail *
                      (P.Sequential.isSearch() ? tuning::SearchUpdateShare : 1);
  double VectorCycles =
      Body.Vector + estimatePacking() + tuning::LaneGroupCycles;
  // The tail's latency hides part of the next group's vector instructions.
  double GroupCycles = std::max(VectorCycles, TailCycles) +
                       0.5 * std::min(VectorCycles, TailCycles);
  return {Width, Body.Scalar + 0.5, GroupCycles,
          tuning::KernelCallCycles + Body.Inspection};
}

/// The widest data of the innermost loops, or else of the whole iteration.
static unsigned findDominantBits(const Plan &P) {
  std::array<double, 2> Weights{};
  for (const Instruction *I : P.Shapes.Order.Instructions)
    if (P.Shapes.isVarying(I) && !I->getType()->isPointerTy() && !isFree(*I))
      Weights[getLaneBits(*I) == 64] +=
          std::pow(tuning::TypicalLaneTripCount,
                   P.Shapes.Order.Loops.getLoopDepth(I->getParent()));
  return Weights[1] > Weights[0] ? 64 : 32;
}

Estimate estimateCost(const Plan &P) {
  auto Narrowest = static_cast<unsigned>(
      std::clamp<int64_t>(P.Target.VectorBits / findDominantBits(P), 2, 16));
  Estimate Best = CostModel(P, Narrowest).run();
  // A wider group has more inactive lanes at the end, and more code.
  // It also has larger private arrays, which may not fit the cache.
  double MinGain = any_of(P.Arrays.All, std::mem_fn(&Footprint::isPrivate))
                       ? tuning::MinPrivateWideningGain
                       : tuning::MinWideningGain;
  auto InstructionCount = static_cast<size_t>(
      count_if(P.Shapes.Order.Instructions,
               [&](const Instruction *I) { return P.Shapes.isVarying(I); }));
  for (unsigned Width = 2 * Narrowest;
       Width <= 4 * Narrowest &&
       InstructionCount * Width / Narrowest <= tuning::MaxWidenedInstructions;
       Width *= 2)
    if (Estimate Wider = CostModel(P, Width).run();
        Wider.getSpeedup() > MinGain * Best.getSpeedup())
      Best = Wider;
  Best.MaskBits = P.Target.HasMaskRegisters ? 1 : findDominantBits(P);
  return Best;
}

} // namespace tessera::spmd
