#include "polyhedral/model/LocalArrays.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

static constexpr uint64_t MaxFrameGrowthBytes = 1024;

void requireSharedStackSlots(const Nest &N, const Region &R) {
  if (!N.HasLocalArrays)
    return;
  SmallPtrSet<const Value *, 8> Accessed;
  for (const ConstStatementPath &P : collectStatements(N.Root))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element && N.Arrays[Op.Element->Array].isProgramMemory())
        Accessed.insert(getUnderlyingObject(N.Arrays[Op.Element->Array].Base));

  SmallPtrSet<const Value *, 8> Live;
  uint64_t LiveBytes = 0;
  uint64_t PeakBytes = 0;
  uint64_t TotalBytes = 0;
  for (const BasicBlock *Block : R.blocks())
    for (const Instruction &I : *Block) {
      const auto *Marker = dyn_cast<LifetimeIntrinsic>(&I);
      if (!Marker || !Accessed.contains(Marker->getArgOperand(0)))
        continue;
      const auto *Local = cast<AllocaInst>(Marker->getArgOperand(0));
      uint64_t Bytes = Local->getAllocationSize(*N.Layout)
                           .value_or(TypeSize::getZero())
                           .getKnownMinValue();
      if (Marker->getIntrinsicID() == Intrinsic::lifetime_end) {
        LiveBytes -= Live.erase(Local) ? Bytes : 0;
      } else if (Live.insert(Local).second) {
        TotalBytes += Bytes;
        PeakBytes = std::max(PeakBytes, LiveBytes += Bytes);
      }
    }
  if (TotalBytes > PeakBytes + MaxFrameGrowthBytes)
    throwRejection("its local arrays would take " + Twine(TotalBytes) +
                   " bytes of stack instead of " + Twine(PeakBytes));
}

} // namespace tessera
