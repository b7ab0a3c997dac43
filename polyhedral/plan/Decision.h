// The choices that make up a plan, as data that can be printed and replayed.
#ifndef TESSERA_PLAN_DECISION_H
#define TESSERA_PLAN_DECISION_H

#include "polyhedral/support/RejectReason.h"
#include "llvm/ADT/ArrayRef.h"
#include <map>
#include <vector>

namespace tessera {

/// A strategy's choices, by name.
using Parameters = std::map<std::string, int64_t>;

/// One application of a strategy to a loop.
struct Decision {
  std::string Strategy;
  unsigned LoopId = 0;
  Parameters Values;
  /// For the loops that the strategy has left to the search, in order.
  std::vector<Decision> Children;
};

/// One line for each decision, with its children indented below it:
/// "contraction 1 lanes=1 rows=0".
std::string printDecisions(llvm::ArrayRef<Decision> Decisions);

Result<std::vector<Decision>> parseDecisions(llvm::StringRef Text);

} // namespace tessera

#endif
