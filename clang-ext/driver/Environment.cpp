#include "clang-ext/driver/Environment.h"
#include "clang/Basic/DiagnosticDriver.h"
#include "clang/Driver/Driver.h"
#include "llvm/Support/Process.h"

using namespace clang;
using clang::driver::Driver;
using llvm::sys::Process;

namespace tessera {

/// Returns whether `Variable` is set. If so, `Variable`_FILE sets `LogPath`.
static bool readLogVariable(const std::string &Variable, std::string &LogPath) {
  if (!Process::GetEnv(Variable))
    return false;
  LogPath = Process::GetEnv(Variable + "_FILE").value_or("");
  return true;
}

static void applyHeaderVariables(Driver &D) {
  if (readLogVariable("CC_PRINT_HEADERS", D.CCPrintHeadersFilename)) {
    D.CCPrintHeadersFormat = HIFMT_Textual;
    return;
  }
  std::string Format = Process::GetEnv("CC_PRINT_HEADERS_FORMAT").value_or("");
  if (Format.empty())
    return;
  D.CCPrintHeadersFilename =
      Process::GetEnv("CC_PRINT_HEADERS_FILE").value_or("");
  D.CCPrintHeadersFormat = stringToHeaderIncludeFormatKind(Format.c_str());
  std::optional<std::string> Filtering =
      Process::GetEnv("CC_PRINT_HEADERS_FILTERING");
  if (D.CCPrintHeadersFormat == HIFMT_None)
    D.Diag(diag::err_drv_print_header_env_var) << /*FORMAT*/ 0 << Format;
  else if (!Filtering)
    D.Diag(diag::err_drv_print_header_env_var_invalid_format) << Format;
  else if (!stringToHeaderIncludeFiltering(Filtering->c_str(),
                                           D.CCPrintHeadersFiltering))
    D.Diag(diag::err_drv_print_header_env_var) << /*FILTERING*/ 1 << *Filtering;
  // JSON requires a filter, and text supports none.
  else if ((D.CCPrintHeadersFormat == HIFMT_JSON) ==
           (D.CCPrintHeadersFiltering == HIFIL_None))
    D.Diag(diag::err_drv_print_header_env_var_combination)
        << Format << *Filtering;
}

void applyLogVariables(Driver &D) {
  D.CCPrintOptions =
      readLogVariable("CC_PRINT_OPTIONS", D.CCPrintOptionsFilename);
  D.CCPrintProcessStats =
      readLogVariable("CC_PRINT_PROC_STAT", D.CCPrintStatReportFilename);
  D.CCPrintInternalStats = readLogVariable("CC_PRINT_INTERNAL_STAT",
                                           D.CCPrintInternalStatReportFilename);
  D.CCLogDiagnostics =
      readLogVariable("CC_LOG_DIAGNOSTICS", D.CCLogDiagnosticsFilename);
  applyHeaderVariables(D);
}

} // namespace tessera
