// Which loops a directive applies to.
#ifndef TESSERA_DIRECTIVES_LOOPSELECTOR_H
#define TESSERA_DIRECTIVES_LOOPSELECTOR_H

#include "polyhedral/directives/Directive.h"
#include "polyhedral/directives/LoopOutline.h"
#include <expected>

namespace tessera {

/// The front end reports it as an error, and the optimizer skips the directive.
struct SelectionError {
  enum KindType : uint8_t {
    MissingSubject,
    /// No loop in scope has `Name`.
    UnknownName,
    /// The directive needs `RequiredDepth` nested loops, and finds `Depth`.
    TooShallow,
    NotNested,
    /// No loop follows in the block of the first that `fuse` names.
    NoLaterSibling,
    /// The loop `Name`, at `NameIndex` of a `fuse`, does not follow the
    /// previous one in its block.
    NotLaterSibling,
  };

  KindType Kind;
  std::string Name;
  size_t NameIndex = 0;
  size_t RequiredDepth = 0;
  size_t Depth = 0;
};

using LoopSelection = std::expected<LoopIdList, SelectionError>;

class LoopSelector {
public:
  LoopSelector(const LoopOutline &Outline, const LoopNames &Names)
      : Outline(Outline), Names(Names) {}

  /// Returns the operands of `D`: nested loops in the order of their names,
  /// siblings to fuse, or loops that each get the same transformation.
  LoopSelection selectLoops(const Directive &D) const;
  /// Returns nested loops, one for each of `Given`. With fewer than `Count`
  /// names, returns `Count` loops from the first toward the deepest one.
  LoopSelection selectBand(llvm::ArrayRef<std::string> Given,
                           size_t Count) const;

private:
  /// Returns the loops with the first name of `Given`, or else the subject.
  LoopSelection selectTargets(llvm::ArrayRef<std::string> Given) const;
  LoopSelection selectByNames(llvm::ArrayRef<std::string> Given) const;
  LoopSelection selectSiblings(llvm::ArrayRef<std::string> Given) const;

  const LoopOutline &Outline;
  const LoopNames &Names;
};

} // namespace tessera

#endif
