#include "polyhedral/Report.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

using namespace llvm;

namespace tessera {

static constexpr const char *PassName = "tessera";

template <typename Diagnostic>
static void emit(const Function &F, StringRef Name, const DebugLoc &Start,
                 const std::string &Message) {
  Diagnostic D(PassName, Name, DebugLoc(getOutermostLocation(Start)),
               &F.getEntryBlock());
  D << Message;
  F.getContext().diagnose(D);
}

static std::string formatReason(const RejectReason &Reason) {
  return Reason.Message + (Reason.Advice.empty() ? "" : "; " + Reason.Advice);
}

raw_ostream &Report::startEntry(const DebugLoc &Start, bool Always) const {
  if (!Opts.Report && !Always)
    return nulls();
  if (const DILocation *Location = getOutermostLocation(Start))
    errs() << Location->getFilename() << ':' << Location->getLine() << ':'
           << Location->getColumn() << ": ";
  return errs() << "in '" << demangle(F.getName()) << "': ";
}

void Report::emitPassedRemark(const DebugLoc &Start, const Plan &P) const {
  emitPassedRemark(Start, Decoding + (Decoding.empty() ? "" : ", ") +
                              formatRemark(P.Applied));
  std::vector<std::string> Recipe = formatRecipe(P.Applied);
  if (Decoding.empty() && Opts.Report)
    for (const std::string &Line : reverse(Recipe))
      errs() << "  #pragma tessera " << Line << '\n';
}

void Report::emitPassedRemark(const DebugLoc &Start,
                              const std::string &Description) const {
  std::string Message = "transformed the nest: " + Description;
  emit<OptimizationRemark>(F, "Transformed", Start, Message);
  startEntry(Start) << Message << '\n';
}

void Report::emitMissedRemark(const DebugLoc &Start,
                              const RejectReason &Reason) {
  if (Start && Start.getInlinedAt() &&
      !Explained.insert(getOutermostLocation(Start)).second &&
      !Reason.isInternalError())
    return;
  std::string Message = "left the nest as written: ";
  if (std::string Line = formatLine(Reason.Location);
      !Line.empty() && Line != formatLine(Start))
    Message += "in the loop" + Line + ", ";
  Message += formatReason(Reason);
  emit<OptimizationRemarkMissed>(F, "LeftAsWritten", Start, Message);
  // A warning would end a -Werror build.
  startEntry(Start, Reason.isInternalError()) << Message << '\n';
}

void Report::emitSkippedWarning(const Directive &D,
                                const RejectReason &Reason) const {
  std::string Message = "'" + getSpelling(D.Kind).str() +
                        "' was not applied: " + formatReason(Reason);
  if (Warns && !Reason.isInternalError())
    emit<DiagnosticInfoOptimizationFailure>(F, "Skipped", D.Location, Message);
  else
    emit<OptimizationRemarkMissed>(F, "Skipped", D.Location, Message);
  startEntry(D.Location, Reason.isInternalError()) << Message << '\n';
}

void Report::emitCostWarning(const Directive &D,
                             const std::string &Message) const {
  if (Warns)
    F.getContext().diagnose(DiagnosticInfoGenericWithLoc(
        Message, F, DebugLoc(getOutermostLocation(D.Location)), DS_Warning));
}

void Report::emitMalformedError(const Twine &Message) const {
  F.getContext().emitError("in '" + F.getName() + "': " + Message);
}

} // namespace tessera
