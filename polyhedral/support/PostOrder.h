// Visits an expression graph without recursion, as it may be thousands deep.
#ifndef TESSERA_SUPPORT_POSTORDER_H
#define TESSERA_SUPPORT_POSTORDER_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace tessera {

/// Calls `Visit` on `Root` and on its transitive inputs, each node after its
/// inputs. It skips nodes for which `IsVisited` holds, which `Visit` must make
/// true. `GetInputs` returns a node's inputs. The graph must be acyclic.
template <typename NodeType>
void visitInPostOrder(NodeType Root, auto GetInputs, auto IsVisited,
                      auto Visit) {
  llvm::SmallVector<std::pair<NodeType, bool>> Stack{{Root, false}};
  while (!Stack.empty()) {
    auto [Node, IsExpanded] = Stack.pop_back_val();
    if (IsVisited(Node))
      continue;
    if (IsExpanded) {
      Visit(Node);
      continue;
    }
    Stack.emplace_back(Node, true);
    auto Inputs = GetInputs(Node);
    for (NodeType Input : llvm::reverse(Inputs))
      Stack.emplace_back(Input, false);
  }
}

} // namespace tessera

#endif
