// The one definition of Tessera's flags.
#ifndef TESSERA_CLANG_EXT_DRIVER_FLAGTABLE_H
#define TESSERA_CLANG_EXT_DRIVER_FLAGTABLE_H

#include "polyhedral/Options.h"
#include "llvm/ADT/StringRef.h"
#include <functional>

namespace tessera {

/// The syntax of a flag's value, and the callback that stores it.
struct FlagValue {
  /// The value's name in --help. Empty for a switch.
  std::string Placeholder;
  /// Completes "expected ...".
  std::string Expected;
  /// False if the value is not valid. A switch gets "true" or "false".
  std::function<bool(llvm::StringRef)> Store;
  /// The valid values, where they can be listed.
  std::vector<llvm::StringRef> Choices;

  bool isSwitch() const { return Placeholder.empty(); }
};

struct Flag {
  /// What follows `-f`, `-fno-` or `-mllvm -`.
  llvm::StringRef Name;
  FlagValue Value;
  llvm::StringRef Help;
};

/// Returns the flags, whose callbacks write to `Opts`.
std::vector<Flag> createFlagTable(Options &Opts);

} // namespace tessera

#endif
