// Versions a nest that has flat loops. The clone has a loop for each digit of
// their indices, and no division.
#ifndef TESSERA_FIND_DECODEDNEST_H
#define TESSERA_FIND_DECODEDNEST_H

#include "polyhedral/directives/SourceNames.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/PassManager.h"

namespace tessera {

/// A cheap test of whether `L` may be a flat loop once its callees are inlined.
bool mayBeFlatLoop(const llvm::Loop &L);

/// The clone ends by entering the original loop with the state that it has
/// reached. That loop runs any remaining iterations, and defines the values
/// that are used after it.
class DecodedNest {
public:
  /// Decodes `Root` and the loops inside it, if any of them is a flat loop.
  DecodedNest(const llvm::Loop &Root, const llvm::DominatorTree &DT,
              const SourceNames &Names, llvm::FunctionAnalysisManager &FAM);
  DecodedNest(const DecodedNest &) = delete;
  DecodedNest &operator=(const DecodedNest &) = delete;
  /// Restores the function, unless `commit` was called. The caller's loop
  /// analysis is then valid again.
  ~DecodedNest();

  /// The header of the clone's outermost loop. Null if nothing was decoded.
  llvm::BasicBlock *getHeader() const { return Header; }
  /// Whether the clone gains without a kernel, as an innermost loop no longer
  /// divides or carries.
  bool isProfitableAlone() const { return IsProfitableAlone; }
  /// Whether a loop inside the root would gain that way, by more than a plan
  /// that treats its digits as data.
  bool hasProfitableInnerLoop() const { return HasProfitableInnerLoop; }
  /// For the report, such as "decoded 'task' into 2 loops".
  const std::string &getRemark() const { return Remark; }
  /// Keeps the clone. Does not change the control flow graph.
  void commit();

private:
  friend class NestDecoder;

  llvm::FunctionAnalysisManager &FAM;
  llvm::BasicBlock *OriginalPreheader;
  llvm::BasicBlock *OriginalHeader;
  /// The original loop's new preheader.
  llvm::BasicBlock *Resume = nullptr;
  llvm::BasicBlock *GuardEntry = nullptr;
  llvm::BasicBlock *Header = nullptr;
  llvm::SmallVector<llvm::BasicBlock *> NewBlocks;
  llvm::SmallVector<llvm::Instruction *> NewAllocas;
  std::string Remark;
  bool IsProfitableAlone = false;
  bool HasProfitableInnerLoop = false;
  bool IsCommitted = false;
};

} // namespace tessera

#endif
