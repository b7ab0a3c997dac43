#include "polyhedral/plan/Scratch.h"

using namespace llvm;

namespace tessera {

std::optional<unsigned> findScratchOwner(Nest &N, unsigned Root) {
  LoopCursor Cursor = findLoop(N, Root);
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  for (const Operation &Op : Deepest.Stmt->Ops) {
    if (!Op.Element || N.Arrays[Op.Element->Array].Kind != Array::Scalar)
      continue;
    unsigned Shared = Deepest.Loops.size();
    for (const StatementPath &Path : collectStatementsUnder(Cursor.getLoop()))
      if (any_of(Path.Stmt->Ops, [&](const Operation &Other) {
            return Other.Element && Other.Element->Array == Op.Element->Array;
          }))
        Shared = std::min(Shared, getCommonDepth(Path, Deepest));
    if (Op.Element->Subscripts.size() > Cursor.getDepth() + Shared)
      return Deepest.Loops[Shared - 1]->Id;
  }
  return std::nullopt;
}

} // namespace tessera
