// Tessera's flags on a command line, in --help and in shell completion.
#ifndef TESSERA_CLANG_EXT_DRIVER_FLAGS_H
#define TESSERA_CLANG_EXT_DRIVER_FLAGS_H

#include "polyhedral/Options.h"
#include "clang/Basic/Diagnostic.h"

namespace tessera {

struct Flags {
  Options Opts;
  /// The flags that set `Opts`, each in its `-f` spelling.
  std::vector<std::string> CanonicalArgs;
  /// Polly's options that Tessera accepts and ignores.
  std::vector<std::string> Ignored;

  /// Extends `CanonicalArgs` and `Ignored`. `Opts` does not change.
  void append(const Flags &Later) {
    llvm::append_range(CanonicalArgs, Later.CanonicalArgs);
    llvm::append_range(Ignored, Later.Ignored);
  }
};

/// Removes Tessera's flags and all of Polly's from `Argv`, which starts with
/// the program's name. `Visibility` selects the driver's options or -cc1's.
Flags extractFlags(llvm::SmallVectorImpl<const char *> &Argv,
                   unsigned Visibility, clang::DiagnosticsEngine &Diags);

void printFlagHelp(llvm::raw_ostream &Out);

/// `TypedWords` is the value of --autocomplete: the words so far, joined by
/// commas.
void printFlagCompletions(llvm::StringRef TypedWords, llvm::raw_ostream &Out);

} // namespace tessera

#endif
