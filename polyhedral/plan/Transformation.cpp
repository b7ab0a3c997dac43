#include "polyhedral/plan/Transformation.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace tessera::applied;

namespace tessera {

static std::string formatSizes(ArrayRef<int64_t> Sizes) {
  return join(map_range(Sizes, itostr), " x ");
}

/// Such as " (i x j)", or an empty string if one of `Loops` has no name.
static std::string formatLoops(ArrayRef<std::string> Loops) {
  return is_contained(Loops, "") ? "" : " (" + join(Loops, " x ") + ")";
}

static std::string formatArray(const std::string &Name) {
  return Name.empty() ? "an array" : "'" + Name + "'";
}

static std::string formatPhrase(const Transformation &Applied) {
  return std::visit<std::string>(
      makeVisitor(
          [](const UserDirective &T) {
            return T.Kind == DirectiveKind::Tile
                       ? "tiles of " + formatSizes(T.TileSizes)
                       : getSpelling(T.Kind).str();
          },
          [](BoundaryPeeling) { return "peeled boundary iterations"; },
          [](Untiling) { return "removed manual tiling"; },
          [](PredicateSpeculation) {
            return "versioned on its condition being always true";
          },
          [](FiniteSpeculation) { return "versioned on finite operands"; },
          [](Rerolling) { return "rerolled loops"; },
          [](ReductionSkewing) { return "skew"; },
          [](Distribution) { return "fission"; },
          [](IndexSetSplitting) { return "index-set split"; },
          [](Pipelining) { return "parallelized as a doacross pipeline"; },
          [](const Interchange &T) {
            return "interchanged the loops" + formatLoops(T.Loops);
          },
          [](const Fusion &T) {
            return "fused the loops over " + formatArray(T.Array);
          },
          [](const TimeTiling &T) {
            return "time-tiled (" + itostr(T.StepCount) + " time steps)";
          },
          [](const CacheBlocks &) { return "cache blocks"; },
          [](const FactorizationBlocks &T) {
            return "blocked " + formatArray(T.Array) + " by " + itostr(T.Size);
          },
          [](const LeftLookingBlocks &T) {
            return "left-looking blocks of " + itostr(T.ColumnCount) +
                   " columns";
          },
          [](const RegisterTile &T) {
            return "a register tile of " + formatSizes(T.Sizes) +
                   formatLoops(T.Loops);
          },
          [](const Vectorization &T) {
            return "vectorized with width " + itostr(T.Width) +
                   formatLoops(T.Loop);
          },
          [](const DotProducts &T) {
            return itostr(T.StepCount) + "-way " +
                   (T.UsesAMX ? "AMX" : "dot-product") + " instructions";
          },
          [](const Wavefront &T) {
            return "wavefront-vectorized (" + itostr(T.RowCount) +
                   " rows, skew " + itostr(T.Skew) + ")";
          },
          [](const SkewedUnrollAndJam &T) {
            return "skewed, unroll-and-jam by " + itostr(T.RowCount);
          },
          [](const Packing &T) { return "packed " + formatArray(T.Array); },
          [](const Parallelization &T) {
            return "parallelized" + formatLoops(T.Loop);
          }),
      Applied);
}

std::string formatRemark(ArrayRef<Transformation> Applied) {
  // The planner repeats a transformation for each part of a split loop.
  std::vector<std::string> Phrases;
  for (const Transformation &T : Applied)
    if (std::string Phrase = formatPhrase(T);
        std::holds_alternative<UserDirective>(T) ||
        !is_contained(Phrases, Phrase))
      Phrases.push_back(std::move(Phrase));
  return join(Phrases, ", ");
}

static std::vector<std::string> formatAsDirectives(const CacheBlocks &Blocks) {
  if (Blocks.Depth || is_contained(Blocks.Sizes, 0) ||
      is_contained(Blocks.Loops, ""))
    return {};
  auto FormatList = [](const auto &Items) {
    return "(" + join(Items, ", ") + ")";
  };
  auto GetFloorId = [&](unsigned Index) {
    return Blocks.Loops[Index] + "_block";
  };
  std::string Floors =
      FormatList(map_range(seq<unsigned>(Blocks.Loops.size()), GetFloorId));
  std::vector<std::string> Lines{"tile sizes" +
                                 FormatList(map_range(Blocks.Sizes, itostr)) +
                                 " floor_ids" + Floors};
  if (!Blocks.PackedArrays.empty() && !is_contained(Blocks.PackedArrays, ""))
    Lines.push_back("pack array" + FormatList(Blocks.PackedArrays));
  if (!is_sorted(Blocks.Order))
    Lines.push_back("loop" + Floors + " interchange permutation" +
                    FormatList(map_range(Blocks.Order, GetFloorId)));
  return Lines;
}

std::vector<std::string> formatRecipe(ArrayRef<Transformation> Applied) {
  auto IsCacheBlocks = [](const Transformation &T) {
    return std::holds_alternative<CacheBlocks>(T);
  };
  // A recipe applies to the source's loops, and to one contraction.
  if (count_if(Applied, IsCacheBlocks) != 1 || !IsCacheBlocks(Applied.front()))
    return {};
  return formatAsDirectives(std::get<CacheBlocks>(Applied.front()));
}

} // namespace tessera
