// Reports Tessera's diagnostics through Clang's `DiagnosticsEngine`.
#ifndef TESSERA_CLANG_EXT_DIAGNOSTICS_H
#define TESSERA_CLANG_EXT_DIAGNOSTICS_H

#include "clang/Basic/Diagnostic.h"

namespace tessera {

class Reporter {
public:
  explicit Reporter(clang::DiagnosticsEngine &Engine) : Engine(Engine) {}

  clang::DiagnosticBuilder error(clang::SourceLocation Loc,
                                 llvm::StringRef Format) const {
    return report(clang::DiagnosticIDs::Error, Loc, Format);
  }
  clang::DiagnosticBuilder warning(clang::SourceLocation Loc,
                                   llvm::StringRef Format) const {
    return report(clang::DiagnosticIDs::Warning, Loc, Format);
  }
  clang::DiagnosticBuilder note(clang::SourceLocation Loc,
                                llvm::StringRef Format) const {
    return report(clang::DiagnosticIDs::Note, Loc, Format);
  }

  /// Reports `Word` as an unknown `Category`, and suggests the nearest of
  /// `Known` or else lists them.
  void reportUnknown(clang::SourceLocation Loc, const llvm::Twine &Category,
                     llvm::StringRef Word,
                     llvm::ArrayRef<llvm::StringRef> Known) const;

private:
  clang::DiagnosticBuilder report(clang::DiagnosticIDs::Level Level,
                                  clang::SourceLocation Loc,
                                  llvm::StringRef Format) const;

  clang::DiagnosticsEngine &Engine;
};

/// Returns the entry of `Known` nearest to `Word` by edit distance, or an empty
/// string if none is near or two are tied.
llvm::StringRef findNearestWord(llvm::StringRef Word,
                                llvm::ArrayRef<llvm::StringRef> Known);

/// Formats `Words` as "'a', 'b' or 'c'".
std::string formatAlternatives(llvm::ArrayRef<llvm::StringRef> Words);

} // namespace tessera

#endif
