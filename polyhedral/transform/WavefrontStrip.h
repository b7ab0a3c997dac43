// Vectorizes a strip of a table's rows as a wavefront: each lane computes one
// row, skewed by some columns against the previous row.
#ifndef TESSERA_TRANSFORM_WAVEFRONTSTRIP_H
#define TESSERA_TRANSFORM_WAVEFRONTSTRIP_H

#include "polyhedral/dependences/UniformDependences.h"

namespace tessera {

/// The number of wavefront steps whose results are transposed and stored
/// together.
constexpr int64_t WavefrontStepsPerTile = 4;

struct WavefrontStrip {
  int64_t RowCount = 0;
  int64_t VectorWidth = 0;
  /// The column offset between consecutive rows.
  int64_t Skew = 1;
  /// The `Statement::Original` indices of the vectorized statements.
  std::vector<unsigned> Statements;
  std::vector<UniformDependence> UniformDependences;

  int64_t getStepDistance(const UniformDependence &Dep) const {
    return Dep.ColumnDistance + Skew * Dep.RowDistance;
  }
};

/// Vectorizes the loop `Id`, which iterates over the rows of `Strip`.
/// Iterations outside `Interior` and at the strip's corners keep their order.
void vectorizeWavefrontStrip(Nest &N, unsigned Id, const WavefrontStrip &Strip,
                             const isl::set &Interior);

} // namespace tessera

#endif
