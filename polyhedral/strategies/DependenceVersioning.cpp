// Vectorizes a single loop whose dependence distances are parameters, as in
// `best[w] = best[w - weight]`. The source's loop runs where one is shorter
// than a vector.
#include "polyhedral/plan/InnerVectors.h"
#include "polyhedral/plan/Strategy.h"

using namespace llvm;

namespace tessera {

extern const Strategy InnerVectorization;

/// The parameters for which two dependent iterations may be less than `Width`
/// apart. The affine hull drops the loop's bounds, which keeps the test short.
static isl::set findShortDependences(const Nest &N, const Dependences &Deps,
                                     int64_t Width) {
  isl::set Short = isl::set::empty(N.Assumed.space());
  for (const Dependence &D : Deps)
    if (D.Pairs.domain_tuple_dim() && D.Pairs.range_tuple_dim())
      D.Pairs.intersect_params(N.Assumed).deltas().foreach_basic_set(
          [&](const isl::basic_set &Distances) {
            Short = Short.unite(
                boundDim(Distances.affine_hull(), 0, 1, Width - 1).params());
          });
  return Short.coalesce();
}

static Result<> applyCandidate(Plan &P, unsigned Root, const Parameters &,
                               const PlanContext &Context) {
  LoopNestInfo Info(P.Tree, Root);
  RegisterTileShape Shape = *chooseInnerVectors(Info, Context);
  P.record(describeInnerVectors(Info, Shape));
  isl::set Allowed = P.Tree.Assumed.subtract(
      findShortDependences(P.Tree, Context.Deps, Shape.VectorWidth));
  if (Allowed.is_empty())
    return reject(
        RejectKind::Illegal,
        "its loop carries a dependence that is shorter than a vector");
  P.Tree.Assumed = Allowed.coalesce();
  return vectorizeLoop(P, Root, Shape, Context);
}

extern const Strategy DependenceVersioning{
    .Name = "dependence-versioning",
    .Enumerate =
        [](Nest &N, const NestCost &Model, const PlanContext &Context) {
          return InnerVectorization.Enumerate(N, Model, Context);
        },
    .Estimate =
        [](const NestCost &Model, const Parameters &Values,
           const PlanContext &Context) {
          return InnerVectorization.Estimate(Model, Values, Context);
        },
    .Apply = applyCandidate};

} // namespace tessera
