#include "polyhedral/plan/TileSearch.h"
#include "polyhedral/plan/CacheBlocking.h"
#include "polyhedral/plan/InnerTile.h"

using namespace llvm;

namespace tessera {

bool looksLikeContraction(const LoopNestInfo &Info,
                          const PlanContext &Context) {
  for (unsigned Lanes : seq<unsigned>(Info.Levels.size()))
    for (unsigned Rows : seq(Lanes))
      if (Info.Levels[Lanes].IsParallel && Info.Levels[Rows].IsParallel &&
          CacheBlocking(Info, {Lanes, Rows}, Context).hasReuse())
        return true;
  return false;
}

Result<std::vector<MicroKernelShape>>
findBestShapes(const NestCost &Model, const PlanContext &Context,
               PackingFunction GetPackedArrays, bool WithReuse) {
  const LoopNestInfo &Info = Model.getInfo();
  if (none_of(Info.Levels, [](const LoopLevel &L) {
        return L.IsParallel || L.HasRecurrence;
      }))
    return reject(Info.Depth ? RejectKind::NotApplicable : RejectKind::Illegal,
                  "its reduction has no parallel loop");
  std::vector<MicroKernelShape> Shapes;
  for (const TiledSchedule &Schedule :
       rankRegisterTiles(Model.getBodyPointers(), Context, GetPackedArrays))
    if (Shapes.size() < tuning::MaxTileCandidates &&
        CacheBlocking(Info, Schedule.Shape, Context).hasReuse() == WithReuse)
      Shapes.push_back(Schedule.Shape);
  if (Shapes.empty())
    return rejectAsInapplicable("no register tile suits its loops");
  return Shapes;
}

std::optional<TiledSchedule> findInnerSchedule(const BodyCost &Body,
                                               const PlanContext &Context) {
  const LoopNestInfo &Info = Body.Info;
  auto GetPackedArrays = [&](const MicroKernelShape &Shape) {
    return CacheBlocking(Info, Shape, Context).getPackedArrays();
  };
  for (TiledSchedule &Schedule :
       rankRegisterTiles(&Body, Context, GetPackedArrays)) {
    const MicroKernelShape &Shape = Schedule.Shape;
    if (Shape.VectorLevel == 0 || Shape.UnrollLevel == 0U)
      continue;
    if (CacheBlocking Blocks(Info, Shape, Context); Blocks.hasReuse())
      Schedule.Blocks = Blocks.computeCacheTiles();
    Schedule.Blocks.insert(Schedule.Blocks.begin(),
                           {Info.Levels[0].DimensionId, 0});
    return Schedule;
  }
  return std::nullopt;
}

Parameters encodeShape(const MicroKernelShape &Shape) {
  Parameters Values{{"vector_level", Shape.VectorLevel},
                    {"width", Shape.VectorWidth},
                    {"vectors", Shape.VectorCount},
                    {"rows", Shape.RowCount}};
  if (Shape.UnrollLevel)
    Values["row_level"] = *Shape.UnrollLevel;
  return Values;
}

MicroKernelShape decodeShape(const Parameters &Values) {
  MicroKernelShape Shape{.VectorLevel =
                             static_cast<unsigned>(Values.at("vector_level")),
                         .VectorWidth = Values.at("width"),
                         .VectorCount = Values.at("vectors"),
                         .RowCount = Values.at("rows")};
  if (Values.contains("row_level"))
    Shape.UnrollLevel = Values.at("row_level");
  return Shape;
}

RegisterTileShape getTileWithLanesInnermost(const LoopNestInfo &Info,
                                            const MicroKernelShape &Shape) {
  RegisterTileShape Tile = getRegisterTile(Info, Shape);
  if (Shape.UnrollLevel > Shape.VectorLevel)
    std::swap(Tile.FloorDims.back(), Tile.FloorDims.end()[-2]);
  return Tile;
}

unsigned addCacheBlocks(Nest &N, unsigned Root, ArrayRef<TileDim> Blocks,
                        RegisterTileShape &Tile) {
  if (Blocks.empty())
    return Root;
  erase_if(Tile.FloorDims, [&](const TileDim &Dim) {
    return any_of(Blocks, [&](const TileDim &Block) {
      return Block.DimensionId == Dim.DimensionId && !Block.Size;
    });
  });
  return findDeepestStatement(
             findLoop(N, tileLoops(N, Root, Blocks).back()).getLoop())
      .Loops[1]
      ->Id;
}

} // namespace tessera
