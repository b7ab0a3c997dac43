#include "polyhedral/directives/LoopEditor.h"

using namespace llvm;

namespace tessera {

namespace {
class DirectiveApplier {
public:
  DirectiveApplier(const Directive &D, LoopEditor &Editor, LoopNames &Names)
      : D(D), Editor(Editor), Names(Names) {}

  std::expected<void, SelectionError> apply(ArrayRef<unsigned> Loops) {
    switch (D.Kind) {
    case DirectiveKind::Tile:
      tile(Loops);
      break;
    case DirectiveKind::Interchange:
      interchange(Loops);
      break;
    case DirectiveKind::Unroll:
    case DirectiveKind::UnrollAndJam:
      return unroll(Loops);
    case DirectiveKind::Skew:
      skew(Loops);
      break;
    case DirectiveKind::Fuse:
      fuse(Loops);
      break;
    case DirectiveKind::Fission:
      distribute(Loops);
      break;
    default:
      Editor.updateLoops(Loops);
      for (unsigned Loop : Loops)
        assignId(Loop, 0);
    }
    return {};
  }

private:
  void assignName(unsigned Loop, const std::string &Name, unsigned IdIndex) {
    for (unsigned Named : Editor.renameLoop(Loop, Name))
      Names.addId(Named, Name, IdIndex);
  }

  void assignId(unsigned Loop, unsigned Index) {
    if (Index < D.Ids.size())
      assignName(Loop, D.Ids[Index], Index);
  }

  /// A directive may reuse the ids of the loops that it transforms.
  void eraseReassignedIds(ArrayRef<unsigned> Loops) {
    for (const std::string &Name : concat<const std::string>(D.Ids, D.TileIds))
      for (unsigned Loop : Loops)
        Names.eraseId(Loop, Name);
  }

  LoopIdList sortOutermostFirst(ArrayRef<unsigned> Band) {
    LoopIdList Sorted;
    for (unsigned Index : Editor.getOutline().computeNestingOrder(Band))
      Sorted.push_back(Band[Index]);
    return Sorted;
  }

  void tile(ArrayRef<unsigned> Band) {
    if (D.Sizes.empty())
      return Editor.tileAutomatically(Band.front());
    SmallVector<unsigned> Order = Editor.getOutline().computeNestingOrder(Band);
    LoopIdList Points;
    SmallVector<int64_t> Sizes;
    for (unsigned Index : Order) {
      Points.push_back(Band[Index]);
      Sizes.push_back(D.Sizes[Index]);
    }
    LoopIdList Floors = Editor.tile(Points, Sizes);
    eraseReassignedIds(Points);
    for (auto [Index, Floor, Point] : zip_equal(Order, Floors, Points)) {
      assignId(Floor, Index);
      if (Index < D.TileIds.size())
        assignName(Point, D.TileIds[Index], D.Ids.size() + Index);
    }
  }

  void interchange(ArrayRef<unsigned> Permuted) {
    Editor.interchange(sortOutermostFirst(Permuted), Permuted);
    eraseReassignedIds(Permuted);
    for (auto [Index, Loop] : enumerate(Permuted))
      assignId(Loop, Index);
  }

  std::expected<void, SelectionError> unroll(ArrayRef<unsigned> Loops) {
    LoopIdList Named;
    for (unsigned Loop : Loops) {
      Named.push_back(Editor.unroll(Loop));
      Names.moveNames(Loop, Named.back());
    }
    LoopOutline Outline = Editor.getOutline();
    // Further ids name the loops inside the unrolled one.
    bool NamesBand = D.Ids.size() > 1;
    if (NamesBand) {
      LoopSelection Band =
          LoopSelector(Outline, Names).selectBand(D.Loops, D.Ids.size());
      if (!Band)
        return std::unexpected(Band.error());
      Named = *Band;
    }
    if (D.Kind == DirectiveKind::UnrollAndJam)
      for (unsigned Loop : Named)
        eraseReassignedIds(Outline.findDeepestPath(Loop));
    for (auto [Index, Loop] : enumerate(Named))
      assignId(Loop, NamesBand ? Index : 0);
    return {};
  }

  void skew(ArrayRef<unsigned> Band) {
    LoopIdList Sorted = sortOutermostFirst(Band);
    Editor.skew(Sorted.front(), Sorted.back());
    assignId(Sorted.back(), 0);
  }

  void fuse(ArrayRef<unsigned> Loops) {
    Editor.fuse(Loops);
    for (unsigned Loop : Loops)
      Names.moveNames(Loop, Loops.front());
    assignId(Loops.front(), 0);
  }

  void distribute(ArrayRef<unsigned> Loops) {
    eraseReassignedIds(Loops);
    for (unsigned Loop : Loops) {
      std::map<unsigned, unsigned> Parts = Editor.distribute(Loop);
      for (unsigned Part : make_second_range(Parts))
        Names.copyNames(Loop, Part);
      for (auto [Index, Part] : Parts)
        assignId(Part, Index);
    }
  }

  const Directive &D;
  LoopEditor &Editor;
  LoopNames &Names;
};
} // namespace

std::expected<void, SelectionError> applyToLoops(const Directive &D,
                                                 ArrayRef<unsigned> Loops,
                                                 LoopEditor &Editor,
                                                 LoopNames &Names) {
  return DirectiveApplier(D, Editor, Names).apply(Loops);
}

} // namespace tessera
