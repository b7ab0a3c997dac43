#include "polyhedral/directives/LoopOutline.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace tessera {

ArrayRef<OutlineLoop> LoopOutline::getLoopsFrom(unsigned Id) const {
  return ArrayRef(Loops).drop_until(
      [&](const OutlineLoop &L) { return L.Id == Id; });
}

bool LoopOutline::contains(unsigned Id) const {
  return !getLoopsFrom(Id).empty();
}

LoopIdList LoopOutline::getLoopsInScope() const {
  LoopIdList Ids;
  for (const OutlineLoop &L : Loops)
    if (L.IsInScope)
      Ids.push_back(L.Id);
  return Ids;
}

LoopIdList LoopOutline::getPathTo(unsigned Id) const {
  LoopIdList Path;
  for (const OutlineLoop &L : Loops) {
    Path.truncate(L.Depth);
    Path.push_back(L.Id);
    if (L.Id == Id)
      break;
  }
  return Path;
}

LoopIdList LoopOutline::findDeepestPath(unsigned Id) const {
  ArrayRef<OutlineLoop> Rest = getLoopsFrom(Id);
  const OutlineLoop &Root = Rest.front();
  ArrayRef<OutlineLoop> Subtree = Rest.take_while([&](const OutlineLoop &L) {
    return &L == &Root || L.Depth > Root.Depth;
  });
  const OutlineLoop *Deepest =
      std::ranges::max_element(Subtree, {}, [](const OutlineLoop &L) {
        return std::pair(L.Depth, L.Weight);
      });
  LoopIdList Path = getPathTo(Deepest->Id);
  return to_vector(drop_begin(Path, Root.Depth));
}

LoopIdList LoopOutline::findLaterSiblings(unsigned Id) const {
  ArrayRef<OutlineLoop> Rest = getLoopsFrom(Id);
  const OutlineLoop &First = Rest.consume_front();
  LoopIdList Siblings;
  for (const OutlineLoop &L : Rest) {
    if (L.Depth < First.Depth)
      break;
    if (L.Depth == First.Depth && L.Block == First.Block)
      Siblings.push_back(L.Id);
  }
  return Siblings;
}

SmallVector<unsigned>
LoopOutline::computeNestingOrder(ArrayRef<unsigned> Band) const {
  SmallVector<unsigned> Order = to_vector(seq<unsigned>(Band.size()));
  std::ranges::sort(Order, {}, [&](unsigned Index) {
    return getLoopsFrom(Band[Index]).front().Depth;
  });
  return Order;
}

} // namespace tessera
