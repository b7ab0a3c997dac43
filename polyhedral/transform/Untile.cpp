#include "polyhedral/transform/Untile.h"
#include "polyhedral/transform/ScalarForwarding.h"

using namespace llvm;

namespace tessera {

/// Whether `S` uses the variable `Dim`, other than in subscripts of scalars.
static bool usesVariable(const Nest &N, const Statement &S, unsigned Dim) {
  return any_of(S.Ops, [&](const Operation &Op) {
    return (Op.Function && involvesDims(*Op.Function, Dim)) ||
           (Op.Element && N.Arrays[Op.Element->Array].Kind != Array::Scalar &&
            Op.Element->involves(Dim));
  });
}

/// Rewrites a point loop's variable from tile-relative to absolute.
static void makeAbsolute(const Nest &N, Statement &S, unsigned Floor) {
  for (const Operation &Op : S.Ops)
    for (const isl::pw_aff &Subscript : Op.Element
                                            ? ArrayRef(Op.Element->Subscripts)
                                            : ArrayRef<isl::pw_aff>())
      for (unsigned Point = Floor + 1; Point < S.getDepth(); ++Point)
        if (int64_t Size = getCoefficient(Subscript, Floor).value_or(0);
            Size > 1 && getCoefficient(Subscript, Point) == 1) {
          std::vector<isl::aff> Old =
              makeVariables(N.getSpace(S.getDepth()), S.getDepth());
          Old[Point] = Old[Point].sub(Old[Floor].scale(Size));
          S.substitute(makeMultiAff(N.getSpace(S.getDepth()), Old));
          return;
        }
}

static bool removeVariable(const Nest &N, Statement &S, unsigned Floor) {
  // The subscripts of a privatized array are not rewritten below.
  if (any_of(S.Ops, [&](const Operation &Op) {
        return Op.Element &&
               N.Arrays[Op.Element->Array].Kind == Array::Scalar &&
               countExpandedDims(S, *Op.Element) <
                   Op.Element->Subscripts.size();
      }))
    return false;
  makeAbsolute(N, S, Floor);
  if (usesVariable(N, S, Floor))
    return false;
  std::vector<isl::pw_aff> Remaining;
  append_range(Remaining, makeVariables(S.Domain.space(), S.getDepth()));
  Remaining.erase(Remaining.begin() + Floor);
  isl::map Old = makeGraph(S.Domain, Remaining).reverse();
  if (!Old.is_single_valued())
    return false;
  std::optional<isl::aff> Tile = getSingleAff(
      Old.as_pw_multi_aff().at(static_cast<int>(Floor)).coalesce());
  if (!Tile)
    return false;
  isl::space Space = N.getSpace(Remaining.size());
  std::vector<isl::aff> Variables = makeVariables(Space, Remaining.size());
  std::vector<isl::aff> WithTile = Variables;
  WithTile.insert(WithTile.begin() + Floor, *Tile);
  S.substitute(makeMultiAff(Space, WithTile));
  S.Domain = Old.domain().coalesce();
  for (Operation &Op : S.Ops)
    if (Op.Element && N.Arrays[Op.Element->Array].Kind == Array::Scalar &&
        Op.Element->Subscripts.size() > Floor) {
      size_t Count = Op.Element->Subscripts.size() - 1;
      // A scalar must be defined inside the point loop, so that each tile has
      // distinct elements.
      if (involvesDims(isl::pw_aff(*Tile), Count, Remaining.size() - Count))
        return false;
      Op.Element->Subscripts.assign(Variables.begin(),
                                    Variables.begin() + Count);
    }
  return !S.Domain.involves_locals();
}

bool untileLoop(Nest &N, unsigned Id) {
  LoopCursor Cursor = findLoop(N, Id);
  if (Cursor.getLoop().isInnermost())
    return false;
  Body Nested = Cursor.getLoop().Children;
  if (!all_of(collectStatements(Nested), [&](const StatementPath &P) {
        return removeVariable(N, *P.Stmt, Cursor.getDepth());
      }))
    return false;
  for (const LoopCursor &Inner : collectLoops(Nested))
    Inner.getLoop().Iterations.reset();
  auto InsertPoint =
      Cursor.Siblings->erase(Cursor.Siblings->begin() + Cursor.Index);
  Cursor.Siblings->insert(InsertPoint, Nested.begin(), Nested.end());
  return true;
}

} // namespace tessera
