#include "polyhedral/plan/OrderedReductions.h"
#include "polyhedral/cost/LoopNestInfo.h"
#include "polyhedral/dependences/Reductions.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace tessera {

static bool isFmaReduction(const Statement &S) {
  std::optional<Accumulation> Matched = matchAccumulation(S);
  return Matched && !Matched->Term &&
         !S.getEffect().Element->involves(S.getDepth() - 1) &&
         !cast<FPMathOperator>(S.Ops[Matched->Sum].Source)->hasAllowReassoc();
}

/// Returns whether `Load` has a large stride in the innermost loop, adding a
/// run-time check if the stride is not constant.
static bool requireLargeStride(Nest &N, const Statement &S,
                               const Operation &Load) {
  unsigned Dim = S.getDepth() - 1;
  if (Load.Kind != Operation::Load ||
      !N.Arrays[Load.Element->Array].isProgramMemory())
    return false;
  if (Load.Pointer && S.varies(*Load.Pointer, Dim))
    return true;
  Polynomial Stride = N.Arrays[Load.Element->Array]
                          .getByteStride(*Load.Element, Dim)
                          .value_or(0);
  int64_t MinStrideBytes =
      tuning::MaxCompilerInterleaveFactor * getTypeBytes(Load.Type) + 1;
  if (std::optional<int64_t> ConstantStride = Stride.asConstant())
    return std::abs(*ConstantStride) >= MinStrideBytes;
  if (Stride.getLeadingTerm().second < 0)
    Stride = Stride * -1;
  N.NoWrapAssumptions.push_back({S.Domain,
                                 {Stride},
                                 {makeConstant(S.Domain.space(), 1)},
                                 MinStrideBytes,
                                 INT64_MAX});
  return true;
}

void rejectOrderedReductions(Nest &N) {
  for (const StatementPath &P : collectStatements(N.Root))
    if (!P.Loops.empty() && P.Loops.back()->isInnermost() &&
        isFmaReduction(*P.Stmt) &&
        none_of(P.Stmt->Ops, [&](const Operation &Op) {
          return requireLargeStride(N, *P.Stmt, Op);
        }))
      throwRejection(
          "on this target Clang fuses only some multiply-adds of the sum" +
              formatLine(P.Stmt->getEffect().Location) +
              ", and Tessera cannot tell which",
          "compile with -ffp-contract=off or -ffp-contract=fast");
}

} // namespace tessera
