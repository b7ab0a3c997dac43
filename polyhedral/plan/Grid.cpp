#include "polyhedral/plan/Grid.h"

using namespace llvm;

namespace tessera {

Result<std::vector<BlockDim>> mapToGrid(Nest &N, const LoopCursor &Cursor,
                                        unsigned Rank) {
  std::vector<BlockDim> Grid(Rank);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  for (auto [Dim, Block] : enumerate(Grid)) {
    std::optional<std::vector<isl::pw_aff>> Positions = computePositions(
        Paths, Cursor.getDepth(),
        [&](const Statement &S) -> std::optional<isl::pw_aff> {
          const Access &Element = *S.getEffect().Element;
          if (!N.Arrays[Element.Array].isProgramMemory() ||
              Element.Subscripts.size() < Rank)
            return std::nullopt;
          return Element.Subscripts[Element.Subscripts.size() - Rank + Dim];
        });
    if (!Positions)
      return rejectAsInapplicable("a statement has no position in the grid");
    Block.Positions = std::move(*Positions);
  }
  return Grid;
}

} // namespace tessera
