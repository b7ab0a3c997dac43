#include "polyhedral/spmd/Interleaving.h"
#include <map>

using namespace llvm;

namespace tessera::spmd {

/// The stores from `First` on, if they write each of `FieldCount` fields before
/// anything else may access them.
static std::optional<StoreGroup> matchGroup(StoreInst &First,
                                            int64_t FieldCount,
                                            const Divergence &Shapes,
                                            const Footprints &Arrays) {
  ScalarEvolution &SE = Shapes.SE;
  auto Bytes = static_cast<int64_t>(getAccessBytes(First));
  unsigned Own = Arrays.getIndex(First);
  std::map<int64_t, StoreInst *> Fields;
  for (Instruction &I :
       make_range(First.getIterator(), First.getParent()->end())) {
    if (!isa<LoadInst, StoreInst>(I))
      continue;
    // Another array with the same stride may be this one, passed twice.
    if (Arrays.getIndex(I) != Own) {
      if (Arrays.mayConflict(Own, Arrays.getIndex(I)) &&
          !Arrays.get(I).hasBuffer())
        break;
      continue;
    }
    auto *Store = dyn_cast<StoreInst>(&I);
    if (!Store || getLoadStoreType(Store) != getLoadStoreType(&First))
      break;
    std::optional<APInt> Offset =
        SE.computeConstantDifference(SE.getSCEV(Store->getPointerOperand()),
                                     SE.getSCEV(First.getPointerOperand()));
    if (!Offset || Offset->getSExtValue() % Bytes ||
        !Fields.emplace(Offset->getSExtValue() / Bytes, Store).second)
      break;
    if (std::ssize(Fields) == FieldCount) {
      if (Fields.rbegin()->first - Fields.begin()->first >= FieldCount)
        break;
      return StoreGroup{to_vector<4>(make_second_range(Fields)), Store};
    }
  }
  return std::nullopt;
}

StoreGroups findStoreGroups(const Divergence &Shapes, const Footprints &Arrays,
                            const Tail &Sequential) {
  StoreGroups Groups;
  for (Instruction *I : Shapes.Order.Instructions) {
    auto *Store = dyn_cast<StoreInst>(I);
    if (!Store || Groups.contains(I) || Shapes.Lanes.isMasked(I->getParent()) ||
        Arrays.get(*I).hasBuffer() || Sequential.hasAccessTo(Arrays.get(*I)))
      continue;
    if (std::optional<int64_t> Stride =
            getElementStride(Shapes.getStride(Store->getPointerOperand()), *I);
        isInterleaved(Stride))
      if (std::optional<StoreGroup> Group =
              matchGroup(*Store, *Stride, Shapes, Arrays))
        for (const StoreInst *Field : Group->Fields)
          Groups[Field] = *Group;
  }
  return Groups;
}

} // namespace tessera::spmd
