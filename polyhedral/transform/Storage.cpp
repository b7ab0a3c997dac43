#include "polyhedral/transform/Storage.h"
#include "polyhedral/transform/ArrayPromotion.h"

using namespace llvm;

namespace tessera {

/// A wider halo would make the buffer far larger than its tile.
static constexpr int64_t MaxHaloWidth = 16;

static bool containsParallelLoop(ArrayRef<Loop *> Outer) {
  return any_of(Outer, [](const Loop *L) { return L->Kind == Loop::Parallel; });
}

static void pruneStatements(MutableArrayRef<Node> Scope) {
  for (Node &Child : Scope)
    if (Loop *L = Child.getLoop())
      pruneStatements(L->Children);
    else
      Child.getStatement()->removeDeadOperations();
}

/// Whether each element is accessed in only one iteration of the first `Depth`
/// loops.
static bool isPrivateToIteration(ArrayRef<ArrayUse> Uses, unsigned Depth) {
  std::optional<isl::map> Footprints;
  for (ArrayUse U : Uses) {
    U.Loops.erase(U.Loops.begin(), U.Loops.begin() + Depth);
    Footprints = Footprints ? Footprints->unite(U.computeFootprint())
                            : U.computeFootprint();
  }
  return Footprints->coalesce().is_injective();
}

void allocateScalarBuffers(Nest &N) {
  for (ArrayId Id = 0; Id < N.Arrays.size(); ++Id) {
    if (N.Arrays[Id].Kind != Array::Scalar)
      continue;
    std::vector<ArrayUse> Uses = collectUses(N.Root, Id);
    if (Uses.empty())
      continue;
    SmallVector<Loop *, 8> Outer = Uses.front().Loops;
    for (const ArrayUse &U : Uses)
      Outer.erase(std::ranges::mismatch(Outer, U.Loops).in1, Outer.end());
    while (!Outer.empty() && (Outer.back()->isPoint() ||
                              !isPrivateToIteration(Uses, Outer.size())))
      Outer.pop_back();
    for (ArrayUse &U : Uses)
      U.Loops.erase(U.Loops.begin(), U.Loops.begin() + Outer.size());

    redirectUses(layOutBySubscripts(N, Uses)->Uses, Id);
    Array &A = N.Arrays[Id];
    A.Kind = Array::Buffer;
    A.ScopeDepth = Outer.size();
    A.PerThread = containsParallelLoop(Outer);
  }
}

/// Extends `CopyIn` to whole panels, so that no lane computes on stale data.
static void padPanels(Statement &CopyIn, ArrayRef<Loop> Axes) {
  isl::set UnpaddedDomain = CopyIn.Domain;
  for (auto [Position, Axis] : enumerate(Axes))
    if (unsigned Dim = CopyIn.getDepth() - Axes.size() + Position;
        Axis.isPoint())
      CopyIn.Domain =
          boundDim(eliminateDim(CopyIn.Domain, Dim), Dim, 0, Axis.Extent - 1);
  CopyIn.Domain = CopyIn.Domain.coalesce();
  for (Operation &Op : drop_end(CopyIn.Ops))
    if (Op.needsGuard() || Op.getFloatExceptions() != FloatExceptions::None) {
      Op.Domain = UnpaddedDomain;
      Op.PadsWithZeros = any_of(Axes, [](const Loop &Axis) {
        return Axis.Kind == Loop::MatrixReduction;
      });
    }
}

static MutableArrayRef<Node> getScope(const LoopCursor &Cursor) {
  return (*Cursor.Siblings)[Cursor.Index];
}

/// Returns the uses of the array `Id` in the loop at `Cursor` whose operations
/// are in `Selected`.
static std::vector<ArrayUse> collectSelectedUses(const LoopCursor &Cursor,
                                                 ArrayId Id,
                                                 ArrayRef<ArrayUse> Selected) {
  std::vector<ArrayUse> Uses = collectUses(getScope(Cursor), Id);
  erase_if(Uses, [&](const ArrayUse &U) {
    return none_of(Selected, [&](const ArrayUse &W) {
      return &W.getOperation() == &U.getOperation();
    });
  });
  return Uses;
}

static bool hasExternalConflict(ArrayRef<ArrayUse> Group,
                                ArrayRef<ArrayUse> AllUses) {
  return any_of(AllUses, [&](const ArrayUse &Other) {
    return none_of(Group,
                   [&](const ArrayUse &U) {
                     return &U.getOperation() == &Other.getOperation();
                   }) &&
           any_of(Group,
                  [&](const ArrayUse &U) { return hasConflict(U, Other); });
  });
}

/// Returns the loop before which a copy gives the most reuse with the smallest
/// buffer: outside the floor loops in which it is invariant, and inside the
/// others.
static LoopCursor findCopyPosition(Nest &N, LoopCursor Cursor, ArrayId Id,
                                   ArrayRef<ArrayUse> Group) {
  const ArrayUse &First = Group.front();
  auto Varies = [&](unsigned Dim) { return First.Stmt->varies(First.Id, Dim); };
  while (Cursor.getDepth() && Cursor.OuterLoops.back()->IsFloor &&
         !Varies(Cursor.getDepth() - 1)) {
    LoopCursor Parent = findLoop(N, Cursor.OuterLoops.back()->Id);
    // In a doacross pipeline, nothing may be hoisted out of the synchronized
    // loop.
    if ((Parent.getDepth() &&
         Parent.OuterLoops.back()->Schedule == ParallelSchedule::DoAcross) ||
        hasExternalConflict(collectSelectedUses(Parent, Id, Group),
                            collectUses(getScope(Parent), Id)))
      break;
    Cursor = Parent;
  }
  while (Varies(Cursor.getDepth()) && !Cursor.getLoop().HoldsRegisterTile) {
    std::vector<ArrayUse> Uses = collectSelectedUses(Cursor, Id, Group);
    if (any_of(Uses, [&](const ArrayUse &U) {
          return U.Loops.size() < 3 || U.Loops[1] != Uses.front().Loops[1];
        }))
      break;
    Cursor = findLoop(N, Uses.front().Loops[1]->Id);
  }
  return Cursor;
}

/// Whether `Uses` are several patterns whose subscripts differ only by small
/// constants, as the neighbours of a stencil do.
static bool areNeighbours(ArrayRef<ArrayUse> Uses) {
  const ArrayUse &First = Uses.front();
  return groupByAccessPattern(Uses).size() > 1 &&
         all_of(Uses, [&](const ArrayUse &U) {
           return U.Loops == First.Loops &&
                  std::ranges::equal(
                      U.getOperation().Element->Subscripts,
                      First.getOperation().Element->Subscripts,
                      [](const isl::pw_aff &A, const isl::pw_aff &B) {
                        std::optional<int64_t> Offset =
                            getConstantDifference(A, B);
                        return Offset && std::abs(*Offset) <= MaxHaloWidth;
                      });
         });
}

namespace {
struct Packing {
  unsigned LoopId;
  BufferLayout Elements;
  CopyStatements CopyStmts;
};
} // namespace

std::vector<CopyLoop> packArray(Nest &N, unsigned Id,
                                const PackRequest &Request) {
  LoopCursor Requested = findLoop(N, Id);
  std::vector<ArrayUse> AllUses =
      collectUses(getScope(Requested), Request.Array);
  if (AllUses.empty())
    throwRejection("the loop does not access the array");

  std::vector<Packing> Packings;
  std::vector<Array> Buffers;
  auto PlanBuffer = [&](const LoopCursor &Cursor,
                        std::optional<BufferLayout> Elements) {
    std::optional<CopyStatements> CopyStmts =
        Elements
            ? buildCopyStatements(*Elements, N.Arrays.size() + Buffers.size())
            : std::nullopt;
    if (!CopyStmts)
      return false;
    Buffers.push_back({.Kind = Array::Buffer,
                       .Name = N.Arrays[Request.Array].Name + "_packed",
                       .Written = true,
                       .ElementType = Elements->Fetch.getEffect().Type,
                       .Alignment = Request.Alignment,
                       .OnHeap = Request.OnHeap,
                       .IsPacked = true,
                       .IsRequested = Request.SourceDirective != nullptr,
                       .PerThread = containsParallelLoop(Cursor.OuterLoops),
                       .ScopeDepth = Cursor.getDepth()});
    Packings.push_back({Cursor.getLoop().Id, *Elements, *CopyStmts});
    return true;
  };
  bool IsOptional = Request.Selection != PackRequest::AllAccesses;
  auto PlanPattern = [&](std::vector<ArrayUse> Group) {
    if (IsOptional && (containsWrite(Group) ||
                       (Request.Selection == PackRequest::VectorOperands &&
                        !Group.front().variesAcrossLanes())))
      return true;
    if (hasExternalConflict(Group, AllUses))
      return IsOptional;
    LoopCursor Cursor =
        Request.Movable ? findCopyPosition(N, Requested, Request.Array, Group)
                        : Requested;
    Group = collectSelectedUses(Cursor, Request.Array, Group);
    // Fold the operand's scaling into the copy, which computes it once per
    // element.
    if (ArrayUse &SingleUse = Group.front();
        Group.size() == 1 && !SingleUse.getOperation().writes())
      SingleUse.Id = SingleUse.Stmt->findLastUnaryUser(SingleUse.Id);
    return PlanBuffer(Cursor, layOutByLoops(N, Group)) || IsOptional;
  };
  // Neighbours share one buffer, with a halo.
  auto PlanHalo = [&] {
    if (IsOptional || !areNeighbours(AllUses))
      return false;
    LoopCursor Cursor =
        Request.Movable ? findCopyPosition(N, Requested, Request.Array, AllUses)
                        : Requested;
    return PlanBuffer(
        Cursor, layOutBySubscripts(
                    N, collectSelectedUses(Cursor, Request.Array, AllUses)));
  };
  if (Request.Selection == PackRequest::Transposed) {
    std::vector<ArrayUse> Group;
    copy_if(AllUses, std::back_inserter(Group),
            std::mem_fn(&ArrayUse::variesAcrossLanes));
    if (!Group.empty() && !hasExternalConflict(Group, AllUses))
      PlanBuffer(Requested, layOutBySubscripts(N, Group));
  } else if (!PlanHalo() &&
             !all_of(groupByAccessPattern(AllUses), PlanPattern)) {
    Packings.clear();
    Buffers.clear();
    if (!PlanBuffer(Requested, layOutBySubscripts(N, AllUses)))
      throwRejection("which elements " +
                     AllUses.front().getOperation().describe() +
                     " touches is not known before the loop runs");
  }
  for (auto [P, Buffer] : zip(Packings, Buffers))
    redirectUses(P.Elements.Uses, N.addArray(Buffer));
  pruneStatements(N.Root);
  std::vector<CopyLoop> CopyLoops;
  ArrayId Buffer = N.Arrays.size() - Packings.size();
  for (Packing &P : Packings) {
    std::vector<Loop> &Axes = P.Elements.Axes;
    if (P.CopyStmts.CopyIn && !P.CopyStmts.CopyOut) {
      padPanels(*P.CopyStmts.CopyIn, Axes);
      N.Arrays[Buffer].IsPadded = any_of(Axes, std::mem_fn(&Loop::isPoint));
    }
    for (Loop &Axis : Axes)
      Axis.Kind = Loop::Sequential;
    auto Insert = [&](std::optional<Statement> &Copy, unsigned Offset) {
      if (!Copy)
        return;
      LoopCursor Cursor = findLoop(N, P.LoopId);
      auto Inserted = Cursor.Siblings->insert(
          Cursor.Siblings->begin() + Cursor.Index + Offset,
          wrapInLoops(N, Axes, std::move(*Copy)));
      if (Inserted->getLoop())
        CopyLoops.push_back({Inserted->getLoop()->Id, Buffer});
    };
    Insert(P.CopyStmts.CopyIn, 0);
    Insert(P.CopyStmts.CopyOut, 1);
    ++Buffer;
  }
  return CopyLoops;
}

/// Whether `Group` accesses one fixed element for each point of the register
/// tile.
static bool fitsRegisters(ArrayRef<ArrayUse> Group) {
  return all_of(Group, [](const ArrayUse &U) {
    SmallVector<unsigned> Dims = U.getVaryingDims();
    return all_of(enumerate(U.Loops), [&](const auto &Entry) {
      const Loop &L = *Entry.value();
      bool Varies = is_contained(Dims, U.getScopeDepth() + Entry.index());
      return L.isPoint() && L.Kind != Loop::MatrixReduction
                 ? Varies || L.Extent == 1 || !U.getOperation().writes()
                 : !Varies;
    });
  });
}

/// Returns the largest range of `Nodes` around the deepest use of `Group` in
/// which no other use conflicts with it.
static MutableArrayRef<Node> findConflictFreeRange(Body &Nodes,
                                                   ArrayRef<ArrayUse> Group) {
  ArrayId Id = Group.front().getOperation().Element->Array;
  const ArrayUse &Deepest = *std::ranges::max_element(
      Group, {}, [](const ArrayUse &U) { return U.Loops.size(); });
  auto HasConflict = [&](Node &Child) {
    return hasExternalConflict(Group, collectUses(Child, Id));
  };
  Node *Begin = &*find_if(Nodes, [&](Node &Child) {
    return Child.getLoop() == Deepest.Loops.front();
  });
  Node *End = Begin;
  while (End != Nodes.data() + Nodes.size() && !HasConflict(*End))
    ++End;
  while (Begin != End && Begin != Nodes.data() && !HasConflict(Begin[-1]))
    --Begin;
  return {Begin, End};
}

/// Returns whether `Group` was promoted, which changes the body of `TileLoop`.
static bool promoteGroup(Nest &N, Loop &TileLoop, unsigned Depth,
                         std::vector<ArrayUse> Group) {
  auto IsReused = [&] {
    return any_of(Group, [&](const ArrayUse &U) {
      return U.Stmt != Group.front().Stmt || !U.Loops.front()->isPoint();
    });
  };
  if (any_of(Group, [](const ArrayUse &U) { return U.Loops.empty(); }) ||
      !containsWrite(Group) || !IsReused() || !fitsRegisters(Group))
    return false;
  const Array &A = N.Arrays[Group.front().getOperation().Element->Array];
  MutableArrayRef<Node> Scope = findConflictFreeRange(TileLoop.Children, Group);
  bool IsPrivate = A.Kind == Array::Buffer && A.ScopeDepth >= Depth &&
                   Scope.size() == TileLoop.Children.size();
  erase_if(Group, [&](const ArrayUse &U) {
    return none_of(
        Scope, [&](Node &Child) { return Child.getLoop() == U.Loops.front(); });
  });
  std::optional<BufferLayout> Elements = containsWrite(Group) && IsReused()
                                             ? layOutByLoops(N, Group)
                                             : std::nullopt;
  std::optional<CopyStatements> CopyStmts =
      !Elements   ? std::nullopt
      : IsPrivate ? CopyStatements{}
                  : buildCopyStatements(*Elements, N.Arrays.size());
  if (!CopyStmts)
    return false;
  redirectUses(Elements->Uses,
               N.addArray({.Kind = Array::Registers,
                           .Name = A.Name + "_cell",
                           .Written = true,
                           .ElementType = Group.front().getOperation().Type,
                           .InAMXTiles = any_of(
                               Group,
                               [](const ArrayUse &U) {
                                 return any_of(U.Loops, [](const Loop *L) {
                                   return L->Kind == Loop::MatrixReduction;
                                 });
                               }),
                           .ScopeDepth = Depth}));
  pruneStatements(Scope);
  ptrdiff_t First = Scope.begin() - TileLoop.Children.data();
  if (CopyStmts->CopyOut)
    TileLoop.Children.insert(
        TileLoop.Children.begin() + First + std::ssize(Scope),
        wrapInLoops(N, Elements->Axes, *CopyStmts->CopyOut));
  if (CopyStmts->CopyIn)
    TileLoop.Children.insert(
        TileLoop.Children.begin() + First,
        wrapInLoops(N, Elements->Axes, *CopyStmts->CopyIn));
  return true;
}

static void promoteArray(Nest &N, Loop &TileLoop, unsigned Depth, ArrayId Id) {
  auto IsAccumulatorCopyOut = [&](const ArrayUse &U) {
    const Operation &First = U.Stmt->Ops[U.Stmt->getEffect().Operands[0]];
    return !U.Stmt->ToOriginal && First.Element &&
           N.Arrays[First.Element->Array].Kind == Array::Registers &&
           N.Arrays[First.Element->Array].ScopeDepth == Depth;
  };

  for (bool Changed = true; Changed;)
    Changed = any_of(groupByAccessPattern(collectUses(TileLoop.Children, Id)),
                     [&](const std::vector<ArrayUse> &Group) {
                       return none_of(Group, IsAccumulatorCopyOut) &&
                              promoteGroup(N, TileLoop, Depth, Group);
                     });
}

static bool containsWavefrontSteps(const Loop &L) {
  const Loop *First = L.Children.front().getLoop();
  return First && First->Kind == Loop::WavefrontStep;
}

/// Promotes each accumulator in the outermost loop of the tile in which its
/// address is invariant.
static void promoteInBody(Nest &N, Body &Nodes, unsigned Depth, bool InTile) {
  for (Node &Child : Nodes) {
    Loop *L = Child.getLoop();
    // Wavefront steps already forward their values in registers.
    if (!L || L->isPoint() || containsWavefrontSteps(*L))
      continue;
    if (InTile || L->HoldsRegisterTile)
      for (ArrayId Id = 0, End = N.Arrays.size(); Id < End; ++Id)
        if (N.Arrays[Id].Written && N.Arrays[Id].Kind != Array::Registers)
          promoteArray(N, *L, Depth + 1, Id);
    promoteInBody(N, L->Children, Depth + 1, InTile || L->HoldsRegisterTile);
  }
}

void promoteToRegisters(Nest &N) { promoteInBody(N, N.Root, 0, false); }

} // namespace tessera
