// The names of a function's loops with their source locations, and the errors
// in them.
#ifndef TESSERA_CLANG_EXT_NESTS_WRITTENNAMES_H
#define TESSERA_CLANG_EXT_NESTS_WRITTENNAMES_H

#include "clang-ext/Diagnostics.h"
#include "clang-ext/nests/LoopTree.h"
#include "clang-ext/pragmas/Grammar.h"

namespace tessera {

class WrittenNames {
public:
  explicit WrittenNames(const Reporter &Report) : Report(Report) {}

  LoopNames &getTable() { return Table; }
  unsigned createLoopId() { return ++LoopCount; }
  /// The ids that the table gets from now on are those of `D`.
  void startDirective(WrittenDirective &D);

  /// The last id of `Loop`, else its counter's name, else an empty string.
  std::string getPreferredName(const LoopNode &Loop) const;
  LoopIdList findLoops(llvm::StringRef Name,
                       llvm::ArrayRef<LoopNode *> Candidates) const;
  /// The equivalent loops that `Name` refers to. Empty after reporting an
  /// error.
  LoopIdList resolveName(const Argument &Name,
                         llvm::ArrayRef<LoopNode *> Candidates) const;
  /// False after reporting a name that is given to two loops.
  bool checkIdsUnique(LoopForest &Roots) const;

private:
  void reportUnknown(const Argument &Name,
                     llvm::ArrayRef<LoopNode *> Candidates) const;

  Reporter Report;
  LoopNames Table;
  unsigned LoopCount = 0;
  /// By `LoopName::DirectiveNumber` minus one, and by `LoopName::IdIndex`.
  std::vector<llvm::SmallVector<clang::SourceLocation>> IdLocations;
};

} // namespace tessera

#endif
