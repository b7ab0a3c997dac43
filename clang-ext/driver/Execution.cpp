#include "clang-ext/driver/Execution.h"
#include "clang-ext/driver/Compiler.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Options/Options.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Timer.h"
#include <sysexits.h>

using namespace clang;
using namespace clang::driver;

namespace tessera {

/// Empty after reporting an invalid value of -gen-reproducer.
static std::optional<Driver::ReproLevel>
parseReproducerLevel(const Compilation &C) {
  using enum Driver::ReproLevel;
  StringRef Value =
      C.getArgs().getLastArgValue(options::OPT_gen_reproducer_eq, "crash");
  for (auto [Name, Level] : {std::pair("off", Off),
                             {"crash", OnCrash},
                             {"error", OnError},
                             {"always", Always}})
    if (Value == Name)
      return Level;
  C.getDriver().Diag(diag::err_drv_unsupported_option_argument)
      << "-gen-reproducer=" << Value;
  return std::nullopt;
}

/// A signal gives a negative status in a child process, and 128 plus its number
/// in this one. A fatal error in LLVM gives EX_SOFTWARE.
static bool isCrashStatus(int Status) {
  return Status < 0 || Status > 128 || Status == EX_SOFTWARE;
}

int executeJobs(Driver &TheDriver, Compilation &C) {
  std::optional<Driver::ReproLevel> Level = parseReproducerLevel(C);
  if (!Level)
    return 1;
  SmallVector<std::pair<int, const Command *>> Failures;
  int Status = TheDriver.ExecuteCompilation(C, Failures);
  if (C.getJobs().empty())
    return Status;

  // The reproducer is for the first crash, else the last failure, else the
  // first job.
  const Command *Reproduced = &*C.getJobs().begin();
  auto Outcome = Driver::CommandStatus::Ok;
  for (auto [JobStatus, Job] : Failures) {
    Status = Status ? Status : JobStatus;
    if (Outcome == Driver::CommandStatus::Crash)
      break;
    Reproduced = Job;
    Outcome = isCrashStatus(JobStatus) ? Driver::CommandStatus::Crash
                                       : Driver::CommandStatus::Error;
  }
  // The list of timers may point into the stack frames of the crashed job.
  if (Outcome == Driver::CommandStatus::Crash && Reproduced->InProcess)
    llvm::BuryPointer(llvm::TimerGroup::acquireTimerGlobals());

  if (getenv("FORCE_CLANG_DIAGNOSTICS_CRASH")) {
    Level = Driver::ReproLevel::Always;
    llvm::errs() << llvm::getBugReportMsg();
  }
  // The job that preprocesses the source must see Tessera's macro and header.
  TheDriver.ClangExecutable = getExecutablePath();
  if (TheDriver.maybeGenerateCompilationDiagnostics(Outcome, *Level, C,
                                                    *Reproduced))
    return 1;
  return Status;
}

} // namespace tessera
