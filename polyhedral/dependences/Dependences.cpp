#include "polyhedral/dependences/Dependences.h"
#include "polyhedral/dependences/Reductions.h"
#include "polyhedral/support/LinearSystem.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace tessera {

static constexpr unsigned MaxStatements = 200;

namespace {
struct AccessRelation {
  const Operation *Op;
  isl::map Elements;
  /// The reduction kind, if this accesses the accumulator of a reduction.
  std::optional<ReductionKind> Reduction;
};
} // namespace

/// Returns the accesses of `S` to written arrays, except those that other
/// accesses subsume.
static std::vector<AccessRelation> collectAccesses(const Nest &N,
                                                   const Statement &S) {
  std::optional<ReductionKind> Reduction =
      N.ConservativeMemoryReason ? std::nullopt : matchReduction(S);
  std::vector<AccessRelation> Accesses;
  for (const Operation &Op : reverse(S.Ops))
    if (Op.Element && N.Arrays[Op.Element->Array].Written &&
        none_of(Accesses, [&](const AccessRelation &Other) {
          return !Other.Op->Domain && (Other.Op->writes() || !Op.writes()) &&
                 Other.Op->Element->hasSamePattern(*Op.Element);
        }))
      Accesses.push_back(
          {&Op, S.getAccessRelation(Op),
           Reduction && Op.Element->hasSamePattern(*S.getEffect().Element)
               ? Reduction
               : std::nullopt});
  return Accesses;
}

static std::string describeDependence(const Nest &N, const Operation &First,
                                      const Operation &Second) {
  if (N.Arrays[First.Element->Array].Kind == Array::Unknown)
    return N.ConservativeMemoryReason->Message;
  return Second.describe() + (Second.writes() ? " overwrites" : " reads") +
         " what " + First.describe() +
         (!First.writes()   ? " read (an anti dependence)"
          : Second.writes() ? " wrote (an output dependence)"
                            : " wrote (a flow dependence)");
}

Dependences computeDependences(Nest &N) {
  std::vector<StatementPath> Paths = collectStatements(N.Root);
  if (Paths.size() > MaxStatements)
    throwRejection("it has more than " + Twine(MaxStatements) + " statements");
  std::vector<std::vector<AccessRelation>> Accesses;
  for (auto [Index, P] : enumerate(Paths)) {
    P.Stmt->Original = Index;
    P.Stmt->ToOriginal = P.Stmt->Domain.space().identity_multi_aff_on_domain();
    Accesses.push_back(collectAccesses(N, *P.Stmt));
  }

  Dependences Deps;
  auto AddDependences = [&](unsigned From, const AccessRelation &First,
                            unsigned To, const AccessRelation &Second) {
    isl::map Conflicts = First.Elements.apply_range(Second.Elements.reverse());
    auto Add = [&](const isl::map &Pairs) {
      if (!Pairs.is_empty())
        Deps.push_back(
            {From, To, Pairs, describeDependence(N, *First.Op, *Second.Op),
             First.Reduction && First.Reduction == Second.Reduction &&
                 First.Op->Type == Second.Op->Type});
    };
    for (unsigned Dim = 0; Dim < getCommonDepth(Paths[From], Paths[To]);
         ++Dim) {
      Add(restrictToPositiveDistance(Conflicts, Dim));
      Conflicts = restrictToZeroDistance(Conflicts, Dim);
    }
    if (From < To)
      Add(Conflicts);
  };
  for (unsigned From = 0; From < Paths.size(); ++From)
    for (unsigned To = 0; To < Paths.size(); ++To)
      for (const AccessRelation &First : Accesses[From])
        for (const AccessRelation &Second : Accesses[To])
          if (First.Op->Element->Array == Second.Op->Element->Array &&
              (First.Op->writes() || Second.Op->writes()))
            AddDependences(From, First, To, Second);
  return Deps;
}

isl::map getDependencePairs(const Dependence &D, const Statement &From,
                            const Statement &To) {
  return D.Pairs.preimage_domain(*From.ToOriginal)
      .preimage_range(*To.ToOriginal)
      .intersect_domain(From.Domain)
      .intersect_range(To.Domain);
}

static bool isFeasible(const Nest &N, const isl::map &Pairs) {
  return !Pairs.is_empty() && !Pairs.intersect_params(N.Assumed).is_empty();
}

bool connectsStatements(const Dependence &D, const Statement &From,
                        const Statement &To) {
  return From.ToOriginal && To.ToOriginal && D.From == From.Original &&
         D.To == To.Original;
}

namespace {

/// The sign of a dependence distance in one loop.
enum class Direction : uint8_t { Forward, Backward };

/// Tests the iteration pairs of a dependence for direction vectors.
class DirectionTest {
public:
  DirectionTest(const Nest &N, const isl::map &Pairs) : N(N), Pairs(Pairs) {
    for (const isl::basic_set &Piece : getBasicSets(Pairs.wrap()))
      Pieces.emplace_back(Piece);
  }

  /// Whether some pair has distance zero in the first `EqualCount` loops, and
  /// `Directions` in the next ones.
  bool hasPair(unsigned EqualCount, ArrayRef<Direction> Directions) const {
    return !isProvablyAbsent(EqualCount, Directions) &&
           hasPairExactly(EqualCount, Directions);
  }

private:
  bool isProvablyAbsent(unsigned EqualCount,
                        ArrayRef<Direction> Directions) const;
  bool hasPairExactly(unsigned EqualCount,
                      ArrayRef<Direction> Directions) const;

  const Nest &N;
  isl::map Pairs;
  std::vector<LinearSystem> Pieces;
};

} // namespace

bool DirectionTest::isProvablyAbsent(unsigned EqualCount,
                                     ArrayRef<Direction> Directions) const {
  unsigned SinkOffset = Pairs.domain_tuple_dim();
  return all_of(Pieces, [&](LinearSystem Piece) {
    unsigned Dim = 0;
    for (; Dim < EqualCount; ++Dim)
      Piece.addEqual(Dim, SinkOffset + Dim);
    for (Direction Sign : Directions) {
      if (Sign == Direction::Forward)
        Piece.addLessThan(Dim, SinkOffset + Dim);
      else
        Piece.addLessThan(SinkOffset + Dim, Dim);
      ++Dim;
    }
    return Piece.isProvablyEmpty();
  });
}

bool DirectionTest::hasPairExactly(unsigned EqualCount,
                                   ArrayRef<Direction> Directions) const {
  isl::map Matching = restrictToEqualPrefix(Pairs, EqualCount);
  for (auto [Level, Sign] : enumerate(Directions))
    Matching = Sign == Direction::Forward
                   ? restrictToPositiveDistance(Matching, EqualCount + Level)
                   : restrictToNegativeDistance(Matching, EqualCount + Level);
  return isFeasible(N, Matching);
}

static bool isViolated(const Nest &N, const Dependence &D,
                       const ConstStatementPath &From,
                       const ConstStatementPath &To, bool IsInProgramOrder,
                       unsigned Depth) {
  using enum Direction;
  DirectionTest Test(N, getDependencePairs(D, *From.Stmt, *To.Stmt));
  unsigned CommonDepth = getCommonDepth(From, To);
  for (unsigned Level = 0; Level < CommonDepth; ++Level) {
    const Loop &L = *From.Loops[Level];
    bool IsConcurrent = is_contained(
        {Loop::UnrollAndJam, Loop::Vector, Loop::Parallel}, L.Kind);
    if ((IsConcurrent || !D.IsReductionDependence) &&
        Test.hasPair(Depth + Level, Backward))
      return true;
    if (IsConcurrent && (L.Schedule == ParallelSchedule::DoAcross
                             ? Test.hasPair(Depth + Level, {Forward, Backward})
                             : Test.hasPair(Depth + Level, Forward)))
      return true;
  }
  return !IsInProgramOrder && !D.IsReductionDependence &&
         Test.hasPair(Depth + CommonDepth, {});
}

const Dependence *findViolation(const Nest &N, const Dependences &Deps,
                                const Body &Nodes, unsigned Depth) {
  std::vector<ConstStatementPath> Paths = collectStatements(Nodes);
  for (const Dependence &D : Deps)
    for (const ConstStatementPath &From : Paths)
      for (const ConstStatementPath &To : Paths)
        if (connectsStatements(D, *From.Stmt, *To.Stmt) &&
            isViolated(N, D, From, To, &From < &To, Depth))
          return &D;
  return nullptr;
}

bool hasDependenceWithin(const Nest &N, const Dependences &Deps,
                         const Statement &From, const Statement &To,
                         unsigned Depth) {
  return any_of(Deps, [&](const Dependence &D) {
    return connectsStatements(D, From, To) &&
           DirectionTest(N, getDependencePairs(D, From, To)).hasPair(Depth, {});
  });
}

void print(const Dependences &Deps, raw_ostream &Out) {
  for (const Dependence &D : Deps)
    Out << 'S' << D.From << " -> S" << D.To << ": " << D.Description << "\n  "
        << toString(D.Pairs) << '\n';
}

} // namespace tessera
