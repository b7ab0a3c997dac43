#include "polyhedral/dependences/Distribution.h"

using namespace llvm;

namespace tessera {

StatementGraph::StatementGraph(const Nest &N, const Dependences &Deps,
                               const LoopCursor &Cursor)
    : ChildCount(Cursor.getLoop().Children.size()) {
  std::vector<const Statement *> Statements;
  for (auto [Index, Child] :
       enumerate(std::as_const(Cursor.getLoop().Children)))
    for (const ConstStatementPath &P : collectStatements(Child)) {
      Statements.push_back(P.Stmt);
      Children.push_back(Index);
    }
  Predecessors.resize(Statements.size(), BitVector(Statements.size()));
  for (auto [To, Sink] : enumerate(Statements))
    for (auto [From, Source] : enumerate(Statements))
      if (From == To ||
          hasDependenceWithin(N, Deps, *Source, *Sink, Cursor.getDepth()))
        addEdge(From, To);
}

std::vector<BitVector> StatementGraph::computeComponents() const {
  size_t Count = Predecessors.size();
  std::vector<BitVector> DependsOn = Predecessors;
  for (size_t Via = 0; Via < Count; ++Via)
    for (BitVector &Row : DependsOn)
      if (Row[Via])
        Row |= DependsOn[Via];
  std::vector<BitVector> Components;
  for (BitVector Done(Count); !Done.all(); Done |= Components.back())
    for (size_t Index = 0; Index < Count; ++Index) {
      BitVector Open = DependsOn[Index];
      Open.reset(Done);
      if (Open.any() && all_of(Open.set_bits(), [&](unsigned Other) -> bool {
            return DependsOn[Other][Index];
          })) {
        Components.push_back(Open);
        break;
      }
    }
  return Components;
}

std::vector<unsigned> StatementGraph::partitionChildren() const {
  std::vector<unsigned> Parts;
  // The last child that must share a loop with one before `Index`.
  unsigned PartitionEnd = 0;
  for (unsigned Index = 0; Index < ChildCount; ++Index) {
    Parts.push_back(Index ? Parts.back() + (PartitionEnd < Index) : 0);
    for (auto [Child, Sources] : zip(Children, Predecessors))
      if (Child == Index)
        PartitionEnd = std::max(PartitionEnd, Children[Sources.find_last()]);
  }
  return Parts;
}

} // namespace tessera
