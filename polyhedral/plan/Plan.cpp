#include "polyhedral/plan/Plan.h"
#include "polyhedral/plan/InnerTile.h"
#include "polyhedral/transform/AccumulatorWidening.h"
#include "polyhedral/transform/DotProducts.h"
#include "polyhedral/transform/Storage.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace tessera {

const Dependence *findViolationAt(Nest &N, unsigned Id,
                                  const Dependences &Deps) {
  LoopCursor Cursor = findLoop(N, Id);
  return findViolation(N, Deps, {(*Cursor.Siblings)[Cursor.Index]},
                       Cursor.getDepth());
}

bool isParallelLoop(Nest &N, unsigned Id, const Dependences &Deps) {
  SaveAndRestore AtOnce(findLoop(N, Id).getLoop().Kind, Loop::Parallel);
  return !findViolationAt(N, Id, Deps);
}

Result<> applyIfLegal(Plan &P, unsigned Root, const PlanContext &Context,
                      function_ref<void(Nest &)> Transform) {
  Nest Trial = P.Tree;
  LoopCursor Cursor = findLoop(Trial, Root);
  // A transformation replaces the root within its siblings' vector.
  size_t TrailingCount = Cursor.Siblings->size() - Cursor.Index - 1;
  Transform(Trial);
  Body Transformed(Cursor.Siblings->begin() + Cursor.Index,
                   Cursor.Siblings->end() - TrailingCount);
  if (const Dependence *Violated =
          findViolation(Trial, Context.Deps, Transformed, Cursor.getDepth()))
    return reject(RejectKind::Illegal, Violated->Description);
  P.Tree = std::move(Trial);
  return {};
}

void assignStorage(
    Plan &P, const PlanContext &Context,
    function_ref<void(const Directive &, const RejectReason &)> OnSkip) {
  Nest &N = P.Tree;
  removeEmptyNodes(N.Root);
  allocateScalarBuffers(N);

  // Inner copies first: an outer one then serves them too.
  std::vector<std::pair<unsigned, PackRequest>> Requests;
  std::vector<LoopCursor> Loops = collectLoops(N.Root);
  for (const LoopCursor &Cursor : reverse(Loops))
    for (const PackRequest &Request : Cursor.getLoop().Packs)
      Requests.emplace_back(Cursor.getLoop().Id, Request);
  std::vector<CopyLoop> Copies;
  for (const auto &[Id, Request] : Requests)
    try {
      std::vector<CopyLoop> Made = packArray(N, Id, Request);
      append_range(Copies, Made);
      if (!Made.empty() && !N.Arrays[Request.Array].Name.empty())
        P.record(applied::Packing{N.Arrays[Request.Array].Name});
    } catch (const RejectReason &Reason) {
      if (Request.SourceDirective)
        OnSkip(*Request.SourceDirective, Reason);
    }
  expandVnniLoads(N);
  for (auto [Id, Buffer] : Copies) {
    LoopCursor Cursor = findLoop(N, Id);
    if (Context.Opts.RegisterLevel.Enabled)
      vectorizeCopy(N, Id, Buffer, Context.Target);
    // The threads that share a panel also share the work of packing it.
    if (P.Partitioning != ThreadPartitioning::None &&
        !N.Arrays[Buffer].PerThread && !Cursor.getLoop().HoldsRegisterTile)
      Cursor.getLoop().Kind = Loop::Parallel;
  }
  promoteToRegisters(N);
  widenAccumulators(N);
}

} // namespace tessera
