// Forwards the results of a recurrence between wavefront steps and between
// lanes, in registers.
#ifndef TESSERA_GENERATE_LOOPCARRIEDVALUES_H
#define TESSERA_GENERATE_LOOPCARRIEDVALUES_H

#include "polyhedral/generate/Widener.h"
#include "llvm/ADT/MapVector.h"

namespace tessera {

class LoopCarriedValues {
public:
  /// Call this at the first iteration of the loop whose body is `Tile`.
  LoopCarriedValues(CodeGenContext &F, const Block &Tile);

  /// Emits the statements for each wavefront step, and then the stores of their
  /// results.
  void emitTile();

private:
  /// Returns all lanes of the operation `Id` at `Step` as one vector.
  llvm::Value *concatenateLanes(Widener &Body, OpId Id, int64_t Step);
  void forwardValue(Widener &Body, OpId Id, int64_t Step, int64_t Shift,
                    llvm::Value *Previous);

  CodeGenContext &F;
  std::vector<const VectorStatement *> Statements;
  const Axis &Lanes;
  /// For each load and wavefront step, the slot with the values from the
  /// previous tile.
  llvm::MapVector<std::pair<const Operation *, int64_t>, llvm::AllocaInst *>
      CarriedSlots;
};

} // namespace tessera

#endif
