// The one place that turns outcomes into warnings, remarks and the report.
#ifndef TESSERA_REPORT_H
#define TESSERA_REPORT_H

#include "polyhedral/plan/Plan.h"

namespace tessera {

class Report {
public:
  /// Without `Warns`, as at -O0, a skipped directive gets only a remark.
  Report(const llvm::Function &F, const Options &Opts, bool Warns)
      : F(F), Opts(Opts), Warns(Warns) {}

  void emitPassedRemark(const llvm::DebugLoc &Start, const Plan &P) const;
  /// For a transformation that no directives express.
  void emitPassedRemark(const llvm::DebugLoc &Start,
                        const std::string &Description) const;
  /// The loops inlined at one call share its location. Only the first is
  /// reported.
  void emitMissedRemark(const llvm::DebugLoc &Start,
                        const RejectReason &Reason);
  void emitSkippedWarning(const Directive &D, const RejectReason &Reason) const;
  /// For a directive that was applied, so not in the group of those that
  /// failed.
  void emitCostWarning(const Directive &D, const std::string &Message) const;
  /// For metadata that does not follow the format.
  void emitMalformedError(const llvm::Twine &Message) const;

  /// How the current nest was decoded, if it was. No directives can express its
  /// plan then, as its loops are not the source's.
  std::string Decoding;

private:
  llvm::raw_ostream &startEntry(const llvm::DebugLoc &Start,
                                bool Always = false) const;

  const llvm::Function &F;
  const Options &Opts;
  bool Warns;
  llvm::SmallPtrSet<const llvm::DILocation *, 8> Explained;
};

} // namespace tessera

#endif
