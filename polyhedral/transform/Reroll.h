// The inverse of unroll-and-jam. An unrolled loop's iteration F stands for the
// iterations Factor * F + Offset of a plain loop.
#ifndef TESSERA_TRANSFORM_REROLL_H
#define TESSERA_TRANSFORM_REROLL_H

#include "polyhedral/model/Nest.h"
#include <map>

namespace tessera {

/// The offset of a statement in its unrolled iteration.
struct UnrollOffset {
  /// The variable of a point loop, or else the offset is `Constant`.
  std::optional<unsigned> Dim;
  int64_t Constant = 0;

  bool operator==(const UnrollOffset &) const = default;
  /// { [loop variables of `S`] -> offset }
  isl::aff getFunction(const Statement &S) const;
};

struct UnrolledLoop {
  /// Equivalent to the matched nest, with point loops that count from zero and
  /// no scalar shared among offsets.
  Nest Tree;
  unsigned Id = 0;
  int64_t Factor = 0;
  /// For each statement under the loop, in program order.
  std::vector<UnrollOffset> Offsets;
  /// For each scalar that is private to an iteration, the index of its
  /// subscript that equals the offset, unless only one offset uses it.
  std::map<ArrayId, std::optional<unsigned>> PrivateScalars;
};

/// Assigns an offset to each statement under the loop `Id`, if it is unrolled
/// by repeated statements, by point loops, or both.
std::optional<UnrolledLoop> matchUnrolledLoop(Nest &N, unsigned Id);

/// Returns the nest with the plain loop, which runs the offsets in turn. Fails
/// if they differ in their operations, or if `untileLoop` suits the loop.
std::optional<Nest> rerollLoop(UnrolledLoop Unrolled);

/// Extends the loop `Id` by the iterations of the next loop, if that continues
/// it with the same body.
void absorbRemainderLoop(Nest &N, unsigned Id);

} // namespace tessera

#endif
