#include "polyhedral/transform/WavefrontStrip.h"
#include "polyhedral/transform/ArrayPromotion.h"
#include "polyhedral/transform/Partition.h"

using namespace llvm;

namespace tessera {

/// { [outer, tile, step, lane] -> [outer, row, column] }
static isl::multi_aff buildSubstitution(const Nest &N, unsigned Depth,
                                        int64_t Skew) {
  isl::space Space = N.getSpace(Depth + 3);
  std::vector<isl::aff> Old = makeVariables(Space, Depth);
  isl::aff Lane = makeVariable(Space, Depth + 2);
  Old.push_back(Lane);
  Old.push_back(makeVariable(Space, Depth)
                    .scale(WavefrontStepsPerTile)
                    .add(makeVariable(Space, Depth + 1))
                    .sub(Lane.scale(Skew)));
  return makeMultiAff(Space, Old);
}

/// Whether `S` writes a per-iteration scalar that only the statements of
/// `Strip` use.
static bool writesTemporary(Nest &N, const Statement &S,
                            const WavefrontStrip &Strip) {
  const Access &Element = *S.getEffect().Element;
  return N.Arrays[Element.Array].Kind == Array::Scalar &&
         Element.involves(S.getDepth() - 1) &&
         all_of(collectUses(N.Root, Element.Array), [&](const ArrayUse &U) {
           return is_contained(Strip.Statements, U.Stmt->Original);
         });
}

static Statement tileStatement(Nest &N, Statement S,
                               const WavefrontStrip &Strip,
                               const isl::set &Tiles) {
  unsigned Depth = S.getDepth() - 2;
  bool IsTemporary = writesTemporary(N, S, Strip);
  S.substitute(buildSubstitution(N, Depth, Strip.Skew));
  S.Domain = boundDim(boundDim(appendDims(Tiles, Depth + 3), Depth + 1, 0,
                               WavefrontStepsPerTile - 1),
                      Depth + 2, 0, Strip.RowCount - 1);
  for (const UniformDependence &Dep : Strip.UniformDependences)
    if (Strip.Statements[Dep.Reader] == S.Original) {
      Operation &Load = S.Ops[Dep.Load];
      Load.Carried = {Dep.Writer, Strip.getStepDistance(Dep), Dep.RowDistance};
      Load.Predicate.reset();
    }
  // The temporary has no loads left, so LLVM deletes it if it has a separate
  // buffer.
  if (Access &Element = *S.Ops.back().Element; IsTemporary) {
    Element.Array = N.addArray(N.Arrays[Element.Array]);
    Element.Subscripts.clear();
    append_range(Element.Subscripts,
                 makeVariables(S.Domain.space(), S.getDepth()));
  }
  S.removeDeadOperations();
  return S;
}

static void replaceWithTiles(Nest &N, unsigned Id, const WavefrontStrip &Strip,
                             const isl::set &Tiles) {
  LoopCursor Cursor = findLoop(N, Id);
  const Loop &Row = *Cursor.getLoop().Children.front().getLoop();
  Loop Lanes = N.createLoop(Cursor.getLoop().Name);
  Lanes.Kind = Loop::Vector;
  Lanes.Extent = Strip.RowCount;
  Lanes.VectorWidth = Strip.VectorWidth;
  Loop Steps = N.createLoop(Row.Name);
  Steps.Kind = Loop::WavefrontStep;
  Steps.Extent = WavefrontStepsPerTile;
  Steps.VectorWidth = 1;
  for (const Node &Child : Row.Children)
    Steps.Children.push_back(wrapInLoops(
        N, Lanes, tileStatement(N, *Child.getStatement(), Strip, Tiles)));
  Loop Floor = N.createLoop(Row.Name + "_floor");
  Floor.HoldsRegisterTile = true;
  Floor.Location = Row.Location;
  Floor.Children.emplace_back(std::move(Steps));
  Cursor.getNode() = std::move(Floor);
}

void vectorizeWavefrontStrip(Nest &N, unsigned Id, const WavefrontStrip &Strip,
                             const isl::set &Interior) {
  LoopCursor Cursor = findLoop(N, Id);
  unsigned Depth = Cursor.getDepth();
  isl::set Points = Interior.preimage(buildSubstitution(N, Depth, Strip.Skew));
  isl::set Tiles = projectApproximately(
      quantifyUniversally(
          quantifyUniversally(Points, Depth + 2, Strip.RowCount), Depth + 1,
          WavefrontStepsPerTile),
      Depth + 1);
  if (Tiles.intersect_params(N.Assumed).is_empty())
    throwRejection(
        rejectAsInapplicable("the table has no complete tile").error());
  auto GetBound = [&](bool IsUpper) {
    return appendDims(
               computeInnermostBound(Tiles, IsUpper).as_pw_multi_aff().at(0),
               Depth + 2)
        .add_constant(IsUpper)
        .scale(WavefrontStepsPerTile);
  };
  isl::space Space = N.getSpace(Depth + 2);
  isl::pw_aff Step = makeVariable(Space, Depth + 1)
                         .add(makeVariable(Space, Depth).scale(Strip.Skew));
  isl::set Vectorized = projectOntoPrefix(Tiles, Depth);
  enum : uint8_t { Before, Middle, After, NotVectorized };
  isl::set Parts[] = {
      Step.lt_set(GetBound(false)),
      Step.ge_set(GetBound(false)).intersect(Step.lt_set(GetBound(true))),
      Step.ge_set(GetBound(true))};

  // Statements outside the row loop go into the first or the last part.
  const Loop *Row = findDeepestStatement(Cursor.getLoop()).Loops.back();
  std::vector<unsigned> StatementParts;
  for (const StatementPath &P : collectStatementsUnder(Cursor.getLoop()))
    StatementParts.push_back(P.Loops.back() == Row                  ? Middle
                             : is_contained(StatementParts, Middle) ? After
                                                                    : Before);
  auto GetPartDomain = [&](unsigned Part, unsigned Index, const Statement &S) {
    if (Part == NotVectorized)
      return appendDims(Vectorized.complement(), S.getDepth());
    if (StatementParts[Index] == Middle)
      return Parts[Part];
    return Part == StatementParts[Index] ? appendDims(Vectorized, S.getDepth())
                                         : isl::set::empty(S.Domain.space());
  };
  for (unsigned Part : partitionLoop(N, Id, NotVectorized + 1, GetPartDomain))
    if (const Statement &S =
            *findDeepestStatement(findLoop(N, Part).getLoop()).Stmt;
        is_contained(Strip.Statements, S.Original) &&
        S.Domain.is_subset(Parts[Middle]))
      replaceWithTiles(N, Part, Strip, Tiles);
}

} // namespace tessera
