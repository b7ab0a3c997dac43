#include "polyhedral/support/Failures.h"
#include "polyhedral/support/RejectReason.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/CrashRecoveryContext.h"

using namespace llvm;

namespace tessera {

/// Erases the blocks numbered from `First` on, unless control can reach one.
static bool eraseNewBlocks(Function &F, unsigned First) {
  auto IsNew = [&](const BasicBlock *Block) {
    return Block->getNumber() >= First;
  };
  SmallVector<BasicBlock *> New(
      make_filter_range(make_pointer_range(F), IsNew));
  for (BasicBlock *Block : New)
    if (!all_of(predecessors(Block), IsNew))
      return false;
  for (BasicBlock *Block : New)
    Block->dropAllReferences();
  for (BasicBlock *Block : New)
    Block->eraseFromParent();
  return true;
}

void containFailures(Function &F, function_ref<void()> Action) {

  unsigned Blocks = F.getMaxBlockNumber();
  std::optional<RejectReason> Reason;
  CrashRecoveryContext::Enable();
  bool Finished = CrashRecoveryContext().RunSafely([&] {
    // No exception may pass through LLVM's frame.
    try {
      Action();
    } catch (const RejectReason &Thrown) {
      Reason = Thrown;
    } catch (const std::exception &Failure) {
      Reason = makeInternalError(Failure.what());
    }
  });
  if (!Finished && !eraseNewBlocks(F, Blocks))
    report_fatal_error("Tessera crashed while generating code for '" +
                       F.getName() + "'");
  if (!Finished)
    throwRejection(makeInternalError("it crashed"));
  if (Reason)
    throwRejection(*Reason);
}

} // namespace tessera
