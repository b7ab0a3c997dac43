#include "polyhedral/transform/Partition.h"

using namespace llvm;

namespace tessera {

std::vector<unsigned> partitionLoop(Nest &N, unsigned Id, unsigned Count,
                                    PartitionFunction GetPartDomain) {
  LoopCursor Cursor = findLoop(N, Id);
  Body Parts;
  std::vector<unsigned> Ids;
  for (unsigned Part = 0; Part < Count; ++Part) {
    Body Copy{Cursor.getNode()};
    for (auto [Index, P] : enumerate(collectStatements(Copy))) {
      isl::set PartDomain =
          P.Stmt->Domain.intersect(GetPartDomain(Part, Index, *P.Stmt));
      P.Stmt->Domain = PartDomain.intersect_params(N.Assumed).is_empty()
                           ? isl::set::empty(PartDomain.space())
                           : PartDomain.coalesce();
    }
    removeEmptyNodes(Copy);
    if (Copy.empty())
      continue;
    for (const LoopCursor &Inner : collectLoops(Copy)) {
      Inner.getLoop().Id = ++N.LoopCount;
      Inner.getLoop().Iterations.reset();
    }
    Ids.push_back(Copy.front().getLoop()->Id);
    Parts.push_back(std::move(Copy.front()));
  }
  auto InsertPoint =
      Cursor.Siblings->erase(Cursor.Siblings->begin() + Cursor.Index);
  Cursor.Siblings->insert(InsertPoint, std::make_move_iterator(Parts.begin()),
                          std::make_move_iterator(Parts.end()));
  return Ids;
}

std::vector<unsigned> distributeStatements(Nest &N, unsigned Id,
                                           ArrayRef<unsigned> Parts) {
  return partitionLoop(N, Id, *max_element(Parts) + 1,
                       [&](unsigned Part, unsigned Index, const Statement &S) {
                         return Parts[Index] == Part
                                    ? S.Domain
                                    : isl::set::empty(S.Domain.space());
                       });
}

} // namespace tessera
