// Vectorization of innermost loops, once the order of the others is decided.
#ifndef TESSERA_PLAN_INNERVECTORS_H
#define TESSERA_PLAN_INNERVECTORS_H

#include "polyhedral/plan/Plan.h"
#include "polyhedral/transform/RegisterTile.h"

namespace tessera {

/// The vectors for the innermost loop, if its accesses have unit stride.
std::optional<RegisterTileShape> chooseInnerVectors(const LoopNestInfo &Info,
                                                    const PlanContext &Context);

applied::Vectorization describeInnerVectors(const LoopNestInfo &Info,
                                            const RegisterTileShape &Shape);

Result<> vectorizeLoop(Plan &P, unsigned Id, const RegisterTileShape &Shape,
                       const PlanContext &Context);

/// Vectorizes each innermost loop under `Root` that has unit strides and no
/// register tile. Returns whether there was one.
bool vectorizeInnermostLoops(Plan &P, unsigned Root,
                             const PlanContext &Context);

} // namespace tessera

#endif
