// Builds a plan from directives.
#ifndef TESSERA_PLAN_DIRECTIVEINTERPRETER_H
#define TESSERA_PLAN_DIRECTIVEINTERPRETER_H

#include "polyhedral/plan/Plan.h"
#include <map>

namespace tessera {

struct AttachedDirective {
  Directive Parsed;
  /// The `llvm.loop` node of the loop that the directive is attached to.
  const llvm::MDNode *LoopID = nullptr;
  /// For `pack`, the markers of its arrays.
  std::vector<ArrayMarker> Markers;
};

/// The reason for each skipped directive.
using SkippedDirectives = std::map<const Directive *, RejectReason>;

/// Applies `Directives` in order, except those already in `Skips`. Adds to
/// `Skips` those that fail, and those that depend on them.
void applyDirectives(Plan &P, llvm::ArrayRef<AttachedDirective> Directives,
                     PlanContext &Context, SkippedDirectives &Skips);

} // namespace tessera

#endif
