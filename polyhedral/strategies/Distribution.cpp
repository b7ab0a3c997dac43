// Distributes a loop, so that statements which need different plans get them.
#include "polyhedral/dependences/Distribution.h"
#include "polyhedral/plan/Scratch.h"
#include "polyhedral/plan/Strategy.h"
#include "polyhedral/transform/ArrayPromotion.h"
#include "polyhedral/transform/Partition.h"
#include "polyhedral/transform/Tile.h"

using namespace llvm;

namespace tessera {

static constexpr size_t MaxStatements = 32;

/// Whether `To` reads a temporary of the innermost loop that `From` writes,
/// which distribution would expand over every iteration.
static bool sharesTemporary(const Nest &N, const StatementPath &From,
                            const StatementPath &To) {
  const Access &Written = *From.Stmt->getEffect().Element;
  return N.Arrays[Written.Array].Kind == Array::Scalar &&
         From.Loops.back()->isInnermost() &&
         Written.Subscripts.size() == From.Stmt->getDepth() &&
         any_of(To.Stmt->Ops, [&](const Operation &Op) {
           return Op.Element && Op.Element->Array == Written.Array;
         });
}

/// Whether a variable has one value for each of those before it.
static bool isSingleValued(const isl::set &Points, unsigned Dim) {
  isl::set Values = projectApproximately(Points, Dim + 1);
  return Values.is_subset(
      computeInnermostBound(Values, false).wrap().flatten());
}

/// Whether one register tile suits both statements.
static bool shareRegisterTile(const StatementPath &A, const StatementPath &B) {
  return A.Loops == B.Loops &&
         all_of(seq(A.Stmt->getDepth()), [&](unsigned Dim) {
           return A.Stmt->getEffect().Element->involves(Dim) ==
                  B.Stmt->getEffect().Element->involves(Dim);
         });
}

/// The depths, from `Depth` on, of the long loops along which distributing into
/// `Parts` expands a scalar. For the scalar with the most of them.
static SmallVector<unsigned> findExpandedLoops(const Nest &N,
                                               ArrayRef<StatementPath> Paths,
                                               ArrayRef<unsigned> Parts,
                                               unsigned Depth) {
  SmallVector<unsigned> Longest;
  for (auto [Writer, WriterPart] : zip(Paths, Parts)) {
    const Access &Written = *Writer.Stmt->getEffect().Element;
    if (N.Arrays[Written.Array].Kind != Array::Scalar ||
        none_of(zip(Paths, Parts), [&](auto Reader) {
          return std::get<1>(Reader) != WriterPart &&
                 any_of(
                     std::get<0>(Reader).Stmt->Ops, [&](const Operation &Op) {
                       return Op.Element && Op.Element->Array == Written.Array;
                     });
        }))
      continue;
    SmallVector<unsigned> Dims;
    for (unsigned Dim = Depth; Dim < Writer.Stmt->getDepth(); ++Dim)
      if (auto Range = getConstantBounds(Writer.Stmt->Domain, Dim);
          Written.involves(Dim) &&
          (!Range || Range->second - Range->first >= tuning::ScratchStripRows))
        Dims.push_back(Dim);
    if (Dims.size() > Longest.size())
      Longest = Dims;
  }
  return Longest;
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  LoopCursor Cursor = findLoop(P.Tree, Root);
  std::vector<StatementPath> Paths = collectStatementsUnder(Cursor.getLoop());
  StatementPath Deepest = findDeepestStatement(Cursor.getLoop());
  auto OwnsItsArray = [&](const StatementPath &Path) {
    ArrayId Written = Path.Stmt->getEffect().Element->Array;
    return P.Tree.Arrays[Written].isProgramMemory() &&
           all_of(collectUses(Cursor.getNode(), Written),
                  [&](const ArrayUse &U) { return U.Stmt == Path.Stmt; });
  };
  // A statement that only initializes or finalizes a deeper one's result is
  // light.
  auto IsHeavy = [&](const StatementPath &Path) {
    if (Path.Stmt->IsBoundary)
      return false;
    return Path.Loops.size() == Deepest.Loops.size() ||
           (Path.Loops.size() > 1 &&
            (Path.Loops.back()->isInnermost() || OwnsItsArray(Path)) &&
            any_of(seq(Path.Stmt->getDepth()), [&](unsigned Dim) {
              return Dim >= Cursor.getDepth() &&
                     !Path.Stmt->getEffect().Element->involves(Dim) &&
                     !isSingleValued(Path.Stmt->Domain, Dim);
            }));
  };
  if (Paths.size() > MaxStatements ||
      all_of(Paths, [&](const StatementPath &Path) {
        return !IsHeavy(Path) || shareRegisterTile(Path, Deepest);
      }))
    return rejectAsInapplicable("one register tile suits all its heavy "
                                "statements, or it has more than " +
                                Twine(MaxStatements) + " statements");

  std::vector<unsigned> Parts(Paths.size());
  unsigned Part = 0;
  const StatementPath *Heavy = nullptr;
  SmallVector<unsigned> Trailing;
  StatementGraph Graph(P.Tree, Context.Deps, Cursor);
  for (auto [Writer, WriterPath] : enumerate(Paths))
    for (auto [Reader, ReaderPath] : enumerate(Paths))
      if (sharesTemporary(P.Tree, WriterPath, ReaderPath))
        Graph.addEdge(Reader, Writer);
  for (const BitVector &Component : Graph.computeComponents()) {
    for (unsigned Index : Component.set_bits()) {
      if (!IsHeavy(Paths[Index]))
        continue;
      if (Heavy && !shareRegisterTile(*Heavy, Paths[Index])) {
        ++Part;
        // From the first that prepares this statement's result, they move too.
        auto *First = find_if(Trailing, [&](unsigned Light) {
          return Paths[Light].Stmt->getEffect().Element->Array ==
                     Paths[Index].Stmt->getEffect().Element->Array &&
                 Heavy->Stmt->getEffect().Element->Array !=
                     Paths[Index].Stmt->getEffect().Element->Array;
        });
        for (unsigned Light : make_range(First, Trailing.end()))
          Parts[Light] = Part;
      }
      Heavy = &Paths[Index];
      Trailing.clear();
      break;
    }
    for (unsigned Index : Component.set_bits())
      Parts[Index] = Part;
    if (Component.count() == 1 && !IsHeavy(Paths[Component.find_first()]))
      Trailing.push_back(Component.find_first());
    else
      Trailing.clear();
  }
  // A scalar may be expanded along one long loop, so a second one is
  // strip-mined.
  SmallVector<unsigned> Expanded =
      findExpandedLoops(P.Tree, Paths, Parts, Cursor.getDepth());
  bool InStrips = Expanded.size() == 2 && Expanded.front() == Cursor.getDepth();
  unsigned Family = Cursor.getLoop().DimensionId;
  if (!Part)
    return rejectAsInapplicable(
        "its heavy statements are one dependence cycle");
  if (Expanded.size() > 1 && !InStrips)
    return rejectAsInapplicable("it would expand a scalar along " +
                                Twine(Expanded.size()) + " long loops");
  std::vector<unsigned> Loops;
  if (!applyIfLegal(P, Root, Context,
                    [&](Nest &N) {
                      if (InStrips)
                        tileLoops(N, Root,
                                  {{Family, tuning::ScratchStripRows}});
                      Loops = distributeStatements(N, Root, Parts);
                    }) ||
      Loops.size() < 2)
    return rejectAsInapplicable("its statements cannot be separated");
  if (!Context.IsInBlock)
    P.record(applied::Distribution{});
  return searchSiblings(P, Loops, Context);
}

extern const Strategy Distribution{.Name = "distribution",

                                   .Apply = applyCandidate,
                                   .IsDecomposition = true};

} // namespace tessera
