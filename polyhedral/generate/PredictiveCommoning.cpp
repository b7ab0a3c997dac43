#include "polyhedral/generate/PredictiveCommoning.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;

namespace tessera {

/// Returns the subscripts of `Op` at the tile point `At`.
static std::vector<Expr> getSubscriptsAt(const LoweredOp &Op,
                                         ArrayRef<int64_t> At) {
  std::vector<Expr> Subscripts = Op.Subscripts;
  for (auto [Slopes, Coordinate] : zip(Op.Slopes, At))
    for (auto [Subscript, Slope] : zip(Subscripts, Slopes))
      Subscript.Immediate += Slope * Coordinate;
  return Subscripts;
}

PredictiveCommoning::PredictiveCommoning(CodeGenContext &F,
                                         const VectorStatement &Stmt)
    : F(F), Width(static_cast<int>(Stmt.Axes.back().Width)) {
  // Narrower vectors seldom straddle cache lines, and take two steps to shift.
  if (F.Target.VectorBits < 512)
    return;
  Widener First(F, Stmt);
  std::vector<std::pair<ArrayId, std::vector<Expr>>> Rows;
  for (const auto &[Id, Op, Lowered] : enumerate(Stmt.Source->Ops, Stmt.Ops)) {
    if (Op.Kind != Operation::Load || Op.Predicate || !Lowered.Mask.isTrue() ||
        Op.Element->Width != 1 || Op.Type->getScalarSizeInBits() < 32 ||
        !F.N.Arrays[Op.Element->Array].isProgramMemory() ||
        Lowered.Subscripts.empty() ||
        any_of(Lowered.Subscripts,
               [](const Expr &S) { return S.Kind != Expr::Sum; }) ||
        any_of(Lowered.Slopes,
               [](ArrayRef<int64_t> Slopes) { return Slopes.empty(); }) ||
        Lowered.Slopes.back().back() != 1 ||
        !First.hasStride(Id, Stmt.Axes.size() - 1, 1))
      continue;
    for (const Widener::Point &At : First.getPoints()) {
      std::pair Row(Op.Element->Array, getSubscriptsAt(Lowered, At));
      int64_t Offset = std::exchange(Row.second.back().Immediate, 0);
      size_t Index = find(Rows, Row) - Rows.begin();
      if (Index == Rows.size()) {
        Rows.push_back(Row);
        Groups.emplace_back();
      }
      Groups[Index].Loads.push_back({static_cast<OpId>(Id), At, Offset});
    }
  }
  for (LoadGroup &Group : Groups)
    stable_sort(Group.Loads, [](const Load &A, const Load &B) {
      return A.Offset < B.Offset;
    });
  erase_if(Groups, [&](const LoadGroup &Group) {
    int64_t Span = Group.Loads.back().Offset - Group.Loads.front().Offset;
    return !Span || Span > Width;
  });
  for (LoadGroup &Group : Groups) {
    // Only the last lanes of the vector before the first iteration are needed,
    // and only they may be read.
    auto Span = static_cast<int>(Group.Loads.back().Offset -
                                 Group.Loads.front().Offset);
    Value *Trailing =
        First.getValue(Group.Loads.front().Id, Group.Loads.front().At);
    Group.Previous = F.createAlloca(Trailing->getType());
    F.B.CreateStore(
        F.B.CreateShuffleVector(Trailing, Trailing,
                                createSequentialMask(Span, Width, 0)),
        Group.Previous);
  }
}

void PredictiveCommoning::forwardLoads(Widener &Body) {
  for (const LoadGroup &Group : Groups) {
    const Load &Leading = Group.Loads.back();
    Value *Current = Body.getValue(Leading.Id, Leading.At);
    Value *Previous = F.B.CreateLoad(Current->getType(), Group.Previous);
    F.B.CreateStore(Current, Group.Previous);
    for (const Load &Member : Group.Loads)
      Body.setValue(
          Member.Id, Member.At,
          F.B.CreateShuffleVector(
              Previous, Current,
              createSequentialMask(Width - (Leading.Offset - Member.Offset),
                                   Width, 0)));
  }
}

} // namespace tessera
