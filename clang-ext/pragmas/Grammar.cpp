#include "clang-ext/pragmas/Grammar.h"
#include "polyhedral/directives/Format.h"

using namespace llvm;

namespace tessera {

using enum ArgumentKind;
using enum DirectiveKind;
constexpr bool Single = false, Variadic = true, IsCompatibilityOnly = true;

constexpr ClauseSyntax CommonClauses[] = {
    {"loop", Name, Variadic, field::Loops},
    {"unchecked", None, Single, field::Unchecked},
};

constexpr std::pair<DirectiveKind, ClauseSyntax> DirectiveClauses[] = {
    {Id, {"id", Name, Single, field::Ids}},
    {Tile, {"sizes", Number, Variadic, field::Sizes}},
    {Tile, {"floor_ids", Name, Variadic, field::Ids}},
    {Tile, {"pit_ids", Name, Variadic, field::Ids, "", IsCompatibilityOnly}},
    {Tile, {"tile_ids", Name, Variadic, field::TileIds}},
    {Tile, {"peel", Word, Single, "", "rectangular"}},
    {Pack, {"array", Array, Variadic, field::Arrays}},
    {Pack, {"allocate", Word, Single, field::Heap, "malloc"}},
    {Pack, {"align", Number, Single, field::Align}},
    {Pack, {"isl_size", Ignored, Single, "", "", IsCompatibilityOnly}},
    {Pack, {"isl_redirect", Ignored, Single, "", "", IsCompatibilityOnly}},
    {Interchange, {"permutation", Name, Variadic, field::Permutation}},
    {Interchange, {"permuted_ids", Name, Variadic, field::Ids}},
    {Reverse, {"reversed_id", Name, Single, field::Ids}},
    {Unroll, {"factor", Number, Single, field::Factor}},
    {Unroll, {"full", None}},
    {Unroll, {"unrolled_ids", Name, Variadic, field::Ids}},
    {Unroll,
     {"unrolled_id", Name, Single, field::Ids, "", IsCompatibilityOnly}},
    {UnrollAndJam, {"factor", Number, Single, field::Factor}},
    {UnrollAndJam, {"full", None}},
    {UnrollAndJam, {"unrolled_ids", Name, Variadic, field::Ids}},
    {Fuse, {"fused_id", Name, Single, field::Ids}},
    {Fission, {"split_at", Number, Variadic, field::SplitAt}},
    {Fission, {"autofission", None, Single, "", "", IsCompatibilityOnly}},
    {Fission, {"fissioned_ids", Name, Variadic, field::Ids}},
    {Skew, {"factor", Number, Single, field::Factor}},
    {Skew, {"skewed_id", Name, Single, field::Ids}},
};

SmallVector<const ClauseSyntax *> getClauses(DirectiveKind Kind) {
  SmallVector<const ClauseSyntax *> Clauses;
  for (const auto &[Owner, Syntax] : DirectiveClauses)
    if (Owner == Kind)
      Clauses.push_back(&Syntax);
  append_range(Clauses, make_pointer_range(CommonClauses));
  return Clauses;
}

const ClauseSyntax *findClause(DirectiveKind Kind, StringRef Spelling) {
  for (const ClauseSyntax *Syntax : getClauses(Kind))
    if (Syntax->Spelling == Spelling)
      return Syntax;
  return nullptr;
}

Clause *WrittenDirective::find(StringRef Field) {
  for (Clause &C : Clauses)
    if (C.Syntax->Field == Field)
      return &C;
  return nullptr;
}

MutableArrayRef<Argument> WrittenDirective::getArguments(StringRef Field) {
  Clause *Found = find(Field);
  if (!Found)
    return {};
  return Found->Arguments;
}

} // namespace tessera
