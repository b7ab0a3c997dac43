#include "polyhedral/dependences/UniformDependences.h"
#include <map>

using namespace llvm;

namespace tessera {

isl::set UniformDependence::getReadersOf(const isl::set &Points) const {
  std::vector<isl::aff> Earlier =
      makeVariables(Points.space(), Points.tuple_dim());
  Earlier.end()[-2] = Earlier.end()[-2].add_constant(-RowDistance);
  Earlier.back() = Earlier.back().add_constant(-ColumnDistance);
  return Points.preimage(makeMultiAff(Points.space(), Earlier));
}

/// { [the reader's variables] -> [the writer's] }
static isl::map computeLastWrites(const Statement &Reader,
                                  const Operation &Load,
                                  const Statement &Writer, bool WritesFirst) {
  unsigned Row = Reader.getDepth() - 2;
  isl::map Pairs = restrictToEqualPrefix(
      Reader.getAccessRelation(Load).apply_range(
          Writer.getAccessRelation(Writer.getEffect()).reverse()),
      Row);
  isl::map InRow = restrictToZeroDistance(Pairs, Row);
  isl::map Earlier = restrictToNegativeDistance(Pairs, Row)
                         .unite(restrictToNegativeDistance(InRow, Row + 1));
  return (WritesFirst ? Earlier.unite(restrictToZeroDistance(InRow, Row + 1))
                      : Earlier)
      .lexmax();
}

std::optional<std::vector<UniformDependence>>
findUniformDependences(ArrayRef<const Statement *> Statements) {
  std::map<ArrayId, unsigned> Writers;
  for (auto [Position, S] : enumerate(Statements))
    if (!Writers.emplace(S->getEffect().Element->Array, Position).second)
      return std::nullopt;
  std::vector<UniformDependence> Result;
  for (auto [Reader, S] : enumerate(Statements))
    for (auto [Id, Op] : enumerate(S->Ops)) {
      if (Op.Kind != Operation::Load || !Writers.contains(Op.Element->Array))
        continue;
      UniformDependence Dep{static_cast<unsigned>(Reader),
                            Writers[Op.Element->Array], static_cast<OpId>(Id)};
      const Statement &Writer = *Statements[Dep.Writer];
      isl::map LastWrites =
          computeLastWrites(*S, Op, Writer, Dep.Writer < Reader);
      if (LastWrites.is_empty())
        continue;
      auto Rows =
          getConstantBounds(LastWrites.reverse().deltas(), S->getDepth() - 2);
      auto Columns =
          getConstantBounds(LastWrites.reverse().deltas(), S->getDepth() - 1);
      if (!Rows || !Columns || Rows->first != Rows->second ||
          Columns->first != Columns->second)
        return std::nullopt;
      Dep.RowDistance = Rows->first;
      Dep.ColumnDistance = Columns->first;
      if (Op.Domain || Op.Type != Writer.getEffect().Type ||
          Op.Element->Width != 1 || Writer.getEffect().Element->Width != 1 ||
          !S->Domain.intersect(Dep.getReadersOf(Writer.Domain))
               .is_subset(LastWrites.domain()))
        return std::nullopt;
      Result.push_back(Dep);
    }
  return Result;
}

} // namespace tessera
