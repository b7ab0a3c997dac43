// Which parts of a loop can be distributed into loops of their own.
#ifndef TESSERA_DEPENDENCES_DISTRIBUTION_H
#define TESSERA_DEPENDENCES_DISTRIBUTION_H

#include "polyhedral/dependences/Dependences.h"
#include "llvm/ADT/BitVector.h"

namespace tessera {

/// The dependences between the statements under a loop, within one iteration of
/// the loops around it. Statements are numbered in program order.
class StatementGraph {
public:
  StatementGraph(const Nest &N, const Dependences &Deps,
                 const LoopCursor &Cursor);

  /// Keeps `To` in the loop of `From`, or in a later one.
  void addEdge(unsigned From, unsigned To) { Predecessors[To].set(From); }
  /// Returns the strongly connected components, in topological and otherwise in
  /// program order.
  std::vector<llvm::BitVector> computeComponents() const;
  /// Returns a partition index for each child of the loop: the finest legal
  /// distribution that keeps the children's order.
  std::vector<unsigned> partitionChildren() const;

private:
  std::vector<llvm::BitVector> Predecessors;
  /// For each statement, the index of the loop's child that holds it.
  std::vector<unsigned> Children;
  size_t ChildCount;
};

} // namespace tessera

#endif
