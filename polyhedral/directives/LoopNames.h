// The names by which directives refer to loops.
#ifndef TESSERA_DIRECTIVES_LOOPNAMES_H
#define TESSERA_DIRECTIVES_LOOPNAMES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include <map>
#include <string>

namespace tessera {

/// Identifiers of loops, which stay valid while directives transform a tree.
using LoopIdList = llvm::SmallVector<unsigned>;

struct LoopName {
  std::string Text;
  /// The 1-based number of the directive that assigned it, or zero for the name
  /// of an induction variable.
  unsigned DirectiveNumber = 0;
  /// Its index among that directive's `Ids` followed by its `TileIds`.
  unsigned IdIndex = 0;

  bool isId() const { return DirectiveNumber != 0; }
};

class LoopNames {
public:
  void addCounter(unsigned Loop, llvm::StringRef Text);
  /// Later calls of `addId` belong to a new directive.
  void startDirective() { ++DirectiveNumber; }
  void addId(unsigned Loop, llvm::StringRef Text, unsigned IdIndex);
  void eraseId(unsigned Loop, llvm::StringRef Text);
  void copyNames(unsigned From, unsigned To);
  void moveNames(unsigned From, unsigned To);

  /// In the order of assignment.
  llvm::ArrayRef<LoopName> getNames(unsigned Loop) const;
  /// Returns the `Candidates` that have `Text` as an id or, if none has, as the
  /// name of their induction variable.
  LoopIdList findLoops(llvm::StringRef Text,
                       llvm::ArrayRef<unsigned> Candidates) const;
  /// As `findLoops`, but a later directive's id also hides an earlier one's.
  LoopIdList findLatestLoops(llvm::StringRef Text,
                             llvm::ArrayRef<unsigned> Candidates) const;

private:
  /// Returns the highest `DirectiveNumber` with which `Loop` has the name
  /// `Text`, or -1.
  int getRank(unsigned Loop, llvm::StringRef Text) const;
  /// Returns the `Candidates` of the highest rank, capped at `MaxRank`.
  LoopIdList findHighestRanked(llvm::StringRef Text,
                               llvm::ArrayRef<unsigned> Candidates,
                               int MaxRank) const;

  std::map<unsigned, std::vector<LoopName>> Names;
  unsigned DirectiveNumber = 0;
};

} // namespace tessera

#endif
