#include "polyhedral/plan/InnerTile.h"

using namespace llvm;

namespace tessera {

RegisterTileShape getRegisterTile(const LoopNestInfo &Info,
                                  const MicroKernelShape &Choice) {
  RegisterTileShape Shape{
      {}, Info.Levels[Choice.VectorLevel].DimensionId, Choice.VectorWidth};
  for (auto [Index, L] : enumerate(Info.Levels))
    if (L.IsParallel && Index != Choice.VectorLevel &&
        Index != Choice.UnrollLevel)
      Shape.FloorDims.push_back({L.DimensionId, 0});
  for (auto [Index, L] : enumerate(Info.Levels))
    if (Index == Choice.VectorLevel || Index == Choice.UnrollLevel)
      Shape.FloorDims.push_back({L.DimensionId, Index == Choice.VectorLevel
                                                    ? Choice.getLaneCount()
                                                    : Choice.RowCount});
  return Shape;
}

applied::RegisterTile describeShape(const LoopNestInfo &Info,
                                    const MicroKernelShape &Choice) {
  if (!Choice.UnrollLevel)
    return {Info.getLoopNames(Choice.VectorLevel), {Choice.getLaneCount()}};
  return {Info.getLoopNames({*Choice.UnrollLevel, Choice.VectorLevel}),
          {Choice.RowCount, Choice.getLaneCount()}};
}

/// Whether `Schedule` is faster than what LLVM makes of the loops. Directives
/// have fixed the blocks and the copies, with or without it.
static bool beatsLoops(const BodyCost &Body, const TiledSchedule &Schedule) {
  ProblemSize Size{tuning::LargeTripCount};
  double Cycles = Body.estimateTileInstructions(Schedule, Size).Cycles;
  // LLVM vectorizes a stream as well, and more rows only hinder the prefetcher.
  if (all_of(Body.Info.Levels, std::mem_fn(&LoopLevel::IsParallel)) &&
      Schedule.Shape.VectorLevel == Body.Info.getInnermostLevel())
    Cycles = overlapWithTraffic(Cycles, Body.estimateLoopTraffic(Size));
  return tuning::MinSpeedup * Cycles <= Body.estimateLoops(Size);
}

/// Gives the loops from `Root` inward the best register tile that is legal and
/// beats the loops as they are, if there is one.
static void addBestRegisterTile(Plan &P, unsigned Root,
                                const PlanContext &Context) {
  NestCost Model(P.Tree, Root, Context.Target);
  const LoopNestInfo &Info = Model.getInfo();
  LoopCursor Cursor = findLoop(P.Tree, Root);
  Cursor.OuterLoops.push_back(&Cursor.getLoop());
  SmallVector<ArrayId> Packed;
  // Without reuse, a transposing copy costs more than the strides that it
  // saves.
  if (!all_of(Info.Levels, std::mem_fn(&LoopLevel::IsParallel)))
    for (const Loop *L : Cursor.OuterLoops)
      append_range(Packed,
                   map_range(L->Packs, std::mem_fn(&PackRequest::Array)));
  std::vector<TiledSchedule> Schedules =
      rankRegisterTiles(Model.getBodyPointers(), Context,
                        [&](const MicroKernelShape &) { return Packed; });
  for (const TiledSchedule &Schedule :
       ArrayRef(Schedules).take_front(tuning::MaxDirectedTileCandidates)) {
    const MicroKernelShape &Choice = Schedule.Shape;
    if (!Context.isForced() && !beatsLoops(Model.getDeepest(), Schedule))
      continue;
    if (!applyIfLegal(P, Root, Context, [&](Nest &N) {
          applyRegisterTiling(N, Root, getRegisterTile(Info, Choice));
        }))
      continue;
    P.record(describeShape(Info, Choice));
    return;
  }
}

/// Whether directives have fixed anything in `L` or inside it that a register
/// tile would have to move.
static bool isFixedByDirective(const Loop &L, bool IsRoot = true) {
  return L.IsFloor || L.Kind != Loop::Sequential || L.HoldsRegisterTile ||
         (!IsRoot && !L.Packs.empty()) ||
         any_of(L.Children, [](const Node &Child) {
           return Child.getLoop() &&
                  isFixedByDirective(*Child.getLoop(), false);
         });
}

void tileInnermostTiles(Plan &P, const PlanContext &Context) {
  std::vector<unsigned> InnermostTiles;
  for (const LoopCursor &Cursor : collectLoops(P.Tree.Root))
    if (any_of(Cursor.OuterLoops, std::mem_fn(&Loop::IsFloor)) &&
        none_of(Cursor.OuterLoops,
                [&](const Loop *L) {
                  return L->HoldsRegisterTile || L->Kind == Loop::Unrolled ||
                         is_contained(InnermostTiles, L->Id);
                }) &&
        !isFixedByDirective(Cursor.getLoop()))
      InnermostTiles.push_back(Cursor.getLoop().Id);
  if (Context.Opts.RegisterLevel.Enabled && !P.Tree.ConservativeMemoryReason)
    for (unsigned Id : InnermostTiles)
      addBestRegisterTile(P, Id, Context);
}

void vectorizeCopy(Nest &N, unsigned Root, ArrayId Buffer,
                   const Machine &Target) {
  LoopNestInfo Info(N, Root);
  if (!Info.IsVectorizable)
    return;
  // The buffer is contiguous along the last level.
  unsigned Lanes = Info.Levels.size() - 1;
  const OperationInfo &Original =
      *find_if(reverse(Info.Ops), [&](const OperationInfo &Op) {
        return Op.getOperation().Element &&
               Op.getOperation().Element->Array != Buffer;
      });
  int64_t Widest =
      std::max<int64_t>(Target.VectorBits / 8 / Info.getLaneBytes(Lanes), 1);
  int64_t Extent = Info.Levels[Lanes].MaxTripCount;
  if (!Extent || Extent > 8 * Widest)
    Extent = 2 * Widest;
  // A transposition is long enough with one vector.
  if (Original.StrideKinds[Lanes] == StrideKind::NonUnit &&
      Extent % Widest == 0)
    Extent = Widest;
  RegisterTileShape Shape{
      {}, Info.Levels[Lanes].DimensionId, Extent % Widest ? Extent : Widest};

  // The loops follow the array's layout, as its lines are the ones that miss.
  auto Rank = [&](unsigned Level) {
    const std::vector<isl::pw_aff> &Subscripts =
        Original.getOperation().Element->Subscripts;
    for (auto [Position, Subscript] : enumerate(Subscripts))
      if (involvesDims(Subscript, Info.Depth + Level))
        return std::pair<int64_t, int64_t>(
            Position,
            -std::abs(
                getCoefficient(Subscript, Info.Depth + Level).value_or(1)));
    return std::pair<int64_t, int64_t>(-1, 0);
  };
  SmallVector<unsigned> Order = to_vector(seq<unsigned>(Info.Levels.size()));
  stable_sort(Order, [&](unsigned A, unsigned B) { return Rank(A) < Rank(B); });
  for (unsigned Level : Order) {
    int64_t Size = Level == Lanes ? Extent : 0;
    if (Level != Lanes && Level == Order.back() &&
        Original.StrideKinds[Level] == StrideKind::Unit)
      Size =
          std::max<int64_t>(16 / getTypeBytes(Original.getOperation().Type), 2);
    Shape.FloorDims.push_back({Info.Levels[Level].DimensionId, Size});
  }
  applyRegisterTiling(N, Root, Shape);
}

} // namespace tessera
