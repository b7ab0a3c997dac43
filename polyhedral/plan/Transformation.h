// What directives and strategies have applied to a plan, as data. The remark
// and the recipe derive from these records alone.
#ifndef TESSERA_PLAN_TRANSFORMATION_H
#define TESSERA_PLAN_TRANSFORMATION_H

#include "polyhedral/directives/Directive.h"
#include <variant>

namespace tessera {

/// A loop or an array without a name in the source has an empty one here.
namespace applied {

using NameList = std::vector<std::string>;

struct UserDirective {
  DirectiveKind Kind;
  /// Only for `tile`.
  std::vector<int64_t> TileSizes;
};

struct BoundaryPeeling {};
struct Untiling {};
struct PredicateSpeculation {};
struct FiniteSpeculation {};
struct Rerolling {};
struct ReductionSkewing {};
struct Distribution {};
struct IndexSetSplitting {};
struct Pipelining {};

struct Interchange {
  /// In the new order, outermost first.
  NameList Loops;
};

struct Fusion {
  std::string Array;
};

struct TimeTiling {
  int64_t StepCount;
};

struct CacheBlocks {
  /// The number of loops that enclose `Loops`.
  unsigned Depth;
  /// The contraction's loops, outermost first.
  NameList Loops;
  /// For each of `Loops`: its block size, or zero if it is not tiled.
  std::vector<int64_t> Sizes;
  /// The order of the block loops, as indices into `Loops`.
  std::vector<unsigned> Order;
  NameList PackedArrays;
};

struct FactorizationBlocks {
  std::string Array;
  int64_t Size;
};

struct LeftLookingBlocks {
  int64_t ColumnCount;
};

struct RegisterTile {
  /// The unrolled loop, if there is one, and then the vector loop.
  NameList Loops;
  std::vector<int64_t> Sizes;
};

struct Vectorization {
  std::string Loop;
  int64_t Width;
};

struct DotProducts {
  int64_t StepCount;
  bool UsesAMX;
};

struct Wavefront {
  int64_t RowCount;
  int64_t Skew;
};

struct SkewedUnrollAndJam {
  int64_t RowCount;
};

struct Packing {
  std::string Array;
};

struct Parallelization {
  std::string Loop;
};

} // namespace applied

using Transformation = std::variant<
    applied::UserDirective, applied::BoundaryPeeling, applied::Untiling,
    applied::PredicateSpeculation, applied::FiniteSpeculation,
    applied::Rerolling, applied::ReductionSkewing, applied::Distribution,
    applied::IndexSetSplitting, applied::Pipelining, applied::Interchange,
    applied::Fusion, applied::TimeTiling, applied::CacheBlocks,
    applied::FactorizationBlocks, applied::LeftLookingBlocks,
    applied::RegisterTile, applied::Vectorization, applied::DotProducts,
    applied::Wavefront, applied::SkewedUnrollAndJam, applied::Packing,
    applied::Parallelization>;

/// Such as "cache blocks, a register tile of 6 x 8 (i x j), packed 'b'".
std::string formatRemark(llvm::ArrayRef<Transformation> Applied);

/// Returns the directives that reproduce the blocks and the packing of
/// `Applied`, in the order of application. Empty if none can express them.
std::vector<std::string> formatRecipe(llvm::ArrayRef<Transformation> Applied);

} // namespace tessera

#endif
