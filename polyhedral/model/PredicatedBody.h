// An if-converted nest: one list of operations in program order, before it is
// partitioned into statements. Branches have become domains and predicates, and
// phis have become selects, induction variables or scalars.
#ifndef TESSERA_MODEL_PREDICATEDBODY_H
#define TESSERA_MODEL_PREDICATEDBODY_H

#include "polyhedral/directives/SourceNames.h"
#include "polyhedral/model/Assumptions.h"

namespace llvm {
class MemIntrinsic;
} // namespace llvm

namespace tessera {

/// The domain and the enclosing loops of an operation.
struct ExecutionContext {
  isl::set Domain;
  /// Indices into `PredicatedBody::Loops`, outermost first.
  llvm::SmallVector<unsigned, 8> Loops;
};

/// An access that is not yet delinearized.
struct LinearizedAccess {
  OpId Op = 0;
  /// In bytes, from the array's base or the row pointer.
  Polynomial Offset;
};

/// A memset, memcpy or memmove. Until it is expanded, its accesses are untyped
/// and address its first byte.
struct MemIntrinsicAccess {
  llvm::MemIntrinsic *Call = nullptr;
  OpId Store = 0;
  /// In bytes.
  Polynomial Length;
};

/// An innermost loop whose variable runs from zero to `Count - 1`.
struct LinearizedLoop {
  /// An index into `PredicatedBody::Loops`.
  unsigned Loop = 0;
  Polynomial Count;
};

struct PredicatedBody {
  std::vector<Operation> Ops;
  /// One for each operation.
  std::vector<ExecutionContext> Contexts;
  /// Without their children.
  std::vector<Loop> Loops;
  std::vector<LinearizedAccess> Accesses;
  std::vector<MemIntrinsicAccess> MemIntrinsics;
  std::vector<LinearizedLoop> LinearizedLoops;
  /// For each hoisted instruction that may trap, where the source executes it.
  llvm::MapVector<llvm::Instruction *, ExecutionContext> TrappingHoists;
  /// The instructions that access each array.
  std::multimap<ArrayId, llvm::Instruction *> AccessInstructions;
  /// Whether the source has a check, which may end the nest in any iteration.
  bool HasChecks = false;
  /// For the comparison of a check: the number of its exact affine operand.
  llvm::DenseMap<const llvm::Value *, unsigned> ComparedIndices;
};

/// Thrown for instructions that were assumed invariant but cannot be hoisted.
struct CannotHoist {
  llvm::SmallVector<llvm::Instruction *> Sources;
};

/// The state that the model construction steps share.
struct ModelContext {
  const Region &R;
  const SourceNames &Source;
  Nest &N;
  Symbols Syms;
  AffineAnalysis Affine;
  Assumptions Assumed;

  ModelContext(const Region &R, const SourceNames &Source, Nest &N,
               isl::ctx Context)
      : R(R), Source(Source), N(N), Syms(N.Parameters, Context),
        Affine(R, N, Syms), Assumed(N, Syms) {}
};

PredicatedBody buildPredicatedBody(ModelContext &Context);

/// Expands each memory intrinsic into a loop around its accesses.
void expandMemIntrinsics(PredicatedBody &T, ModelContext &Context);

/// Splits a linearized loop that spans several rows into one loop per
/// dimension.
void delinearizeLoops(PredicatedBody &T, ModelContext &Context);

/// `Outer` with one more variable, from zero to `Count - 1`, if that is affine.
std::optional<isl::set> appendCountedDim(const Polynomial &Count,
                                         const isl::set &Outer, Symbols &Syms);

/// Assumes that the run-time stride of a vector that an inner loop writes is 1.
void assumeUnitStrides(PredicatedBody &T, ModelContext &Context);

/// Computes the dimensions of each array, and the subscripts of each linearized
/// access.
void delinearizeAccesses(PredicatedBody &T, ModelContext &Context);

/// Partitions `T` into statements, which become the tree of `N`.
void buildStatements(PredicatedBody &T, Nest &N);

/// The access to the element of `Scalar` that the first `Dims` loop variables
/// select.
Access createScalarAccess(const Nest &N, ArrayId Scalar, unsigned Dims,
                          const isl::space &Space);

} // namespace tessera

#endif
