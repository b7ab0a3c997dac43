#include "polyhedral/generate/LoopCarriedValues.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tessera {

Value *LoopCarriedValues::concatenateLanes(Widener &Body, OpId Id,
                                           int64_t Step) {
  SmallVector<Value *> Vectors;
  for (int64_t Lane = 0; Lane < Lanes.Extent; Lane += Lanes.Width)
    Vectors.push_back(Body.getVector(Id, {Step, Lane}));
  return Vectors.size() > 1 ? concatenateVectors(F.B, Vectors) : Vectors[0];
}

LoopCarriedValues::LoopCarriedValues(CodeGenContext &F, const Block &Tile)
    : F(F), Lanes(std::get<VectorStatement>(Tile.front().Content).Axes.back()) {
  for (const AstNode &C : Tile) {
    const VectorStatement &Stmt =
        *Statements.emplace_back(&std::get<VectorStatement>(C.Content));
    Widener First(F, Stmt);
    for (auto [Id, Op] : enumerate(Stmt.Source->Ops))
      for (int64_t Step = 0; Op.Carried && Step < Op.Carried->StepDistance;
           ++Step) {
        Value *Loaded = concatenateLanes(First, Id, Step);
        AllocaInst *Slot = CarriedSlots[{&Op, Step}] =
            F.createAlloca(Loaded->getType());
        F.B.CreateStore(F.B.CreateShuffleVector(
                            Loaded, Loaded,
                            createSequentialMask(Op.Carried->LaneDistance,
                                                 Lanes.Extent, 0)),
                        Slot);
      }
  }
}

/// The first `Shift` lanes load from the previous wavefront strip, which is in
/// memory.
void LoopCarriedValues::forwardValue(Widener &Body, OpId Id, int64_t Step,
                                     int64_t Shift, Value *Previous) {
  Value *Boundary = PoisonValue::get(Previous->getType());
  for (int64_t Lane = 0; Lane < Shift; ++Lane)
    Boundary = F.B.CreateInsertElement(
        Boundary, Body.loadLane(Id, {Step, Lane}), Lanes.Extent - Shift + Lane);
  for (int64_t Lane = 0; Lane < Lanes.Extent; Lane += Lanes.Width)
    Body.setValue(
        Id, {Step, Lane},
        F.B.CreateShuffleVector(
            Boundary, Previous,
            createSequentialMask(Lanes.Extent - Shift + Lane, Lanes.Width, 0)));
}

void LoopCarriedValues::emitTile() {
  std::vector<Widener> Bodies;
  Bodies.reserve(Statements.size());
  for (const VectorStatement *Stmt : Statements)
    Bodies.emplace_back(F, *Stmt);
  int64_t StepCount = Statements.front()->Axes.front().Extent;
  // For each statement, by turn.
  std::vector<SmallVector<Value *>> Results(Statements.size());
  for (int64_t Step = 0; Step < StepCount; ++Step)
    for (auto [Stmt, Body, StmtResults] : zip(Statements, Bodies, Results)) {
      for (auto [Id, Op] : enumerate(Stmt->Source->Ops))
        if (const std::optional<CarriedValue> &Dependence = Op.Carried) {
          AllocaInst *Slot = CarriedSlots.lookup({&Op, Step});
          forwardValue(Body, Id, Step, Dependence->LaneDistance,
                       Slot ? F.B.CreateLoad(Slot->getAllocatedType(), Slot)
                            : Results[Dependence->Writer]
                                     [Step - Dependence->StepDistance]);
        }
      StmtResults.push_back(
          concatenateLanes(Body, Stmt->Source->getEffect().Operands[0], Step));
    }
  for (const auto &[Load, Slot] : CarriedSlots) {
    const CarriedValue &Dependence = *Load.first->Carried;
    F.B.CreateStore(Results[Dependence.Writer]
                           [Load.second + StepCount - Dependence.StepDistance],
                    Slot);
  }
  for (Widener &Body : Bodies)
    Body.emit();
}

} // namespace tessera
