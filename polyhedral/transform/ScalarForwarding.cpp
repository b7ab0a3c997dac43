#include "polyhedral/transform/ScalarForwarding.h"

using namespace llvm;

namespace tessera {

/// Bounds the growth of statements along a chain of scalars.
static constexpr size_t MaxForwardedOperations = 16;

unsigned countExpandedDims(const Statement &S, const Access &Element) {
  return std::ranges::mismatch(Element.Subscripts,
                               makeVariables(S.Domain.space(), S.getDepth()),
                               isPlainEqual)
             .in1 -
         Element.Subscripts.begin();
}

DenseSet<ArrayId> findPrivateScalars(const Nest &N, const LoopCursor &Cursor) {
  DenseSet<ArrayId> Private;
  for (auto [Id, A] : enumerate(N.Arrays))
    if (A.Kind == Array::Scalar)
      Private.insert(Id);
  for (const ConstStatementPath &P : collectStatements(N.Root))
    for (const Operation &Op : P.Stmt->Ops)
      if (Op.Element && Private.contains(Op.Element->Array) &&
          !(is_contained(P.Loops, &Cursor.getLoop()) &&
            countExpandedDims(*P.Stmt, *Op.Element) > Cursor.getDepth()))
        Private.erase(Op.Element->Array);
  return Private;
}

static bool isRecomputable(const Nest &N, const Statement &S) {
  const Operation &Store = S.getEffect();
  return N.Arrays[Store.Element->Array].Kind == Array::Scalar &&
         Store.Kind == Operation::Store &&
         Store.Element->Subscripts.size() == S.getDepth() &&
         countExpandedDims(S, *Store.Element) == S.getDepth() &&
         S.Ops.size() <= MaxForwardedOperations &&
         none_of(
             S.Ops,
             [](const Operation &Op) { return Op.Domain || Op.Predicate; }) &&
         all_of(drop_end(S.Ops), [&](const Operation &Op) {
           return Op.Element ? !N.Arrays[Op.Element->Array].Written
                             : !Op.needsGuard() && !Op.hasEffect();
         });
}

/// Replaces the loads in `Reader` of the scalar that `Writer` stores.
static void substituteScalar(Statement &Reader, Statement Writer) {
  Operation Store = Writer.getEffect();
  Writer.Ops.pop_back();
  std::vector<OpId> Renumbered;
  for (Operation &Op : std::exchange(Reader.Ops, std::move(Writer.Ops))) {
    Op.forEachInput([&](OpId &Input) { Input = Renumbered[Input]; });
    Renumbered.push_back(Op.Element && Op.Element->Array == Store.Element->Array
                             ? Store.Operands[0]
                             : Reader.addOperation(std::move(Op)));
  }
}

void forwardSharedScalars(Nest &N) {
  std::vector<StatementPath> Paths = collectStatements(N.Root);
  for (const StatementPath &Writer : Paths) {
    Statement &Definition = *Writer.Stmt;
    if (!isRecomputable(N, Definition))
      continue;
    SmallVector<Statement *> Readers;
    bool DominatesUses = true;
    for (const StatementPath &P : Paths)
      for (const Operation &Op : P.Stmt->Ops) {
        if (P.Stmt == &Definition || !Op.Element ||
            Op.Element->Array != Definition.getEffect().Element->Array)
          continue;
        DominatesUses =
            DominatesUses && !Op.writes() && &P > &Writer &&
            P.Loops == Writer.Loops &&
            countExpandedDims(*P.Stmt, *Op.Element) == Definition.getDepth() &&
            P.Stmt->Domain.is_subset(Definition.Domain);
        if (!is_contained(Readers, P.Stmt))
          Readers.push_back(P.Stmt);
      }
    if (!DominatesUses || Readers.size() < 2)
      continue;
    for (Statement *Reader : Readers)
      substituteScalar(*Reader, Definition);
    Definition.Domain = isl::set::empty(Definition.Domain.space());
  }
  removeEmptyNodes(N.Root);
}

} // namespace tessera
