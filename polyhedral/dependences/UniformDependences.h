// Finds the flow dependences with constant distance vectors in a
// two-dimensional nest.
#ifndef TESSERA_DEPENDENCES_UNIFORMDEPENDENCES_H
#define TESSERA_DEPENDENCES_UNIFORMDEPENDENCES_H

#include "polyhedral/model/Nest.h"

namespace tessera {

/// A load of the value that a statement wrote `RowDistance` rows and
/// `ColumnDistance` columns earlier.
struct UniformDependence {
  /// Indices into the statement list.
  unsigned Reader = 0;
  unsigned Writer = 0;
  OpId Load = 0;
  int64_t RowDistance = 0;
  int64_t ColumnDistance = 0;

  /// Returns the iterations whose dependence source is in `Points`.
  isl::set getReadersOf(const isl::set &Points) const;
};

/// `Statements` share one domain, whose last two variables are the row and the
/// column. Returns nullopt unless each writes a distinct array, and each load
/// has a constant distance to its last write.
std::optional<std::vector<UniformDependence>>
findUniformDependences(llvm::ArrayRef<const Statement *> Statements);

} // namespace tessera

#endif
