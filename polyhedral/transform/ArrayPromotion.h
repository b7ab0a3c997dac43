// Promotes array elements to local storage within a subtree of the plan. Array
// packing, register promotion and scalar expansion all use it.
#ifndef TESSERA_TRANSFORM_ARRAYPROMOTION_H
#define TESSERA_TRANSFORM_ARRAYPROMOTION_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// An operation in a scope. A scope is a sequence of sibling nodes inside
/// `getScopeDepth()` loops.
struct ArrayUse {
  Statement *Stmt = nullptr;
  OpId Id = 0;
  /// The loops between the scope and the statement.
  llvm::SmallVector<Loop *, 8> Loops;
  /// { [loop variables] -> position in the new storage }
  std::vector<isl::pw_aff> Coordinates;

  Operation &getOperation() const { return Stmt->Ops[Id]; }
  unsigned getScopeDepth() const { return Stmt->getDepth() - Loops.size(); }
  /// Whether the operation varies across the lanes of a register tile.
  bool variesAcrossLanes() const {
    return !Loops.empty() && Loops.back()->Kind == Loop::Vector &&
           Stmt->varies(Id, Stmt->getDepth() - 1);
  }
  /// Returns the inner loop variables on which the operation's value or address
  /// depends.
  llvm::SmallVector<unsigned> getVaryingDims() const;
  /// { [outer loop variables] -> [subscripts] }
  isl::map computeFootprint() const;
};

std::vector<ArrayUse> collectUses(llvm::MutableArrayRef<Node> Scope,
                                  ArrayId Id);
bool containsWrite(llvm::ArrayRef<ArrayUse> Uses);

/// Whether `A` and `B` access the same element in one execution of their scope,
/// and at least one writes it.
bool hasConflict(const ArrayUse &A, const ArrayUse &B);

/// Groups the `Uses` that have the same access function of the same loops.
std::vector<std::vector<ArrayUse>>
groupByAccessPattern(llvm::ArrayRef<ArrayUse> Uses);

/// Uses that share a buffer, and the statement that fetches their elements.
struct BufferLayout {
  std::vector<ArrayUse> Uses;
  /// Its domain is [outer loop variables, coordinates]. Its last operation
  /// yields the element, and is a load if the uses write.
  Statement Fetch;
  /// A loop without children for each coordinate.
  std::vector<Loop> Axes;
};

/// Assigns one coordinate to each loop that `Uses` depend on, so that elements
/// are stored in access order. `Uses` must have one access pattern. Fails if
/// the accesses are predicated on data, or if several iterations write one
/// element.
std::optional<BufferLayout> layOutByLoops(Nest &N, std::vector<ArrayUse> Uses);

/// Assigns one coordinate to each subscript, which supports any mix of access
/// patterns. The subscript that varies across a register tile's lanes is
/// innermost.
std::optional<BufferLayout> layOutBySubscripts(Nest &N,
                                               std::vector<ArrayUse> Uses);

/// The copy-in and copy-out statements, in the variables of
/// `BufferLayout::Fetch`.
struct CopyStatements {
  std::optional<Statement> CopyIn;
  std::optional<Statement> CopyOut;
};

/// Fails if some element is accessed only under a data-dependent predicate.
std::optional<CopyStatements> buildCopyStatements(const BufferLayout &L,
                                                  ArrayId Storage);

/// Rewrites `Uses` to access `Storage`. The caller must prune their statements.
void redirectUses(llvm::ArrayRef<ArrayUse> Uses, ArrayId Storage);

/// Wraps `S` in copies of `Axes`, which get new loop IDs.
Node wrapInLoops(Nest &N, llvm::ArrayRef<Loop> Axes, Statement S);

} // namespace tessera

#endif
