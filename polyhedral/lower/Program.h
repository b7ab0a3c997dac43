// The input of code generation for one nest: run-time checks, buffers and
// loops.
#ifndef TESSERA_LOWER_PROGRAM_H
#define TESSERA_LOWER_PROGRAM_H

#include "polyhedral/lower/Ast.h"
#include "polyhedral/plan/Plan.h"
#include <list>
#include <map>

namespace tessera {

/// The bounding box of a list of subscripts.
struct Box {
  /// Whether the subscripts are evaluated at all.
  Expr IsNonEmpty;
  std::vector<Range> Ranges;
};

/// Loops that run before the nest, to compute the address range of an indirect
/// load or to set a flag where a speculated predicate is false.
struct InspectorLoop {
  ArrayId Array = 0;
  Body Tree;
  Block Loops;
};

/// A conjunction of disjunctions: each inner list needs one box that passes its
/// check.
using MinIterationChecks =
    std::vector<std::vector<std::pair<Box, const MinIterationCheck *>>>;

struct Program {
  /// Holds the arrays and parameters. The AST points into its loop tree.
  const Nest *PlannedNest = nullptr;

  Machine Target;
  /// Whether to fall through to the next kernel if the thread count is 1.
  bool NeedsThreads = false;
  /// The guard of each hoisted instruction of the nest.
  std::vector<Expr> HoistGuards;
  /// The parameters that expressions may use.
  std::vector<std::string> BoundedParameters;
  Expr Assumptions;
  MinIterationChecks KernelChecks;
  /// If these checks fail, the kernel runs on one thread.
  MinIterationChecks ParallelChecks;
  /// The subscript ranges of each no-wrap assumption of the nest.
  std::vector<Box> NoWrapRanges;
  /// How many of those are tested among the hoisted instructions.
  size_t EarlyNoWrapCount = 0;
  /// For buffers, and for the source arrays that need an alias check.
  std::map<ArrayId, Box> Extents;
  std::list<InspectorLoop> IndirectReadInspectors;
  std::list<InspectorLoop> PredicateInspectors;
  Block CheckInspector;
  Block RowInspector;
  Block Loops;
};

/// `Source` is the model that `P` was made from.
Program lower(const Nest &Source, const Plan &P, const Machine &Target,
              bool IsolateRegisterTiles);

} // namespace tessera

#endif
