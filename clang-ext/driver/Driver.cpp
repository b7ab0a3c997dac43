#include "clang-ext/driver/Driver.h"
#include "clang-ext/driver/Compiler.h"
#include "clang-ext/driver/ConfigFiles.h"
#include "clang-ext/driver/Environment.h"
#include "clang-ext/driver/Execution.h"
#include "clang-ext/driver/Flags.h"
#include "clang/Driver/Compilation.h"
#include "clang/Driver/Driver.h"
#include "clang/Driver/Tool.h"
#include "clang/Driver/ToolChain.h"
#include "clang/Frontend/ChainedDiagnosticConsumer.h"
#include "clang/Frontend/CompilerInvocation.h"
#include "clang/Frontend/SerializedDiagnosticPrinter.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Options/Options.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/VirtualFileSystem.h"
#include "llvm/Support/WithColor.h"
#include "llvm/TargetParser/Host.h"

using namespace clang;
using namespace clang::driver;
using llvm::opt::ArgList;
using llvm::opt::ArgStringList;
namespace path = llvm::sys::path;

namespace tessera {

static void redirectToTessera(Command &Job, const Flags &TesseraFlags,
                              const ArgList &Strings) {
  ArgStringList Args{"-cc1"};
  for (const std::string &Flag : TesseraFlags.CanonicalArgs)
    Args.push_back(Strings.MakeArgString(Flag));
  llvm::append_range(Args, llvm::drop_begin(Job.getArguments()));
  Job.replaceArguments(Args);
  Job.replaceExecutable(Strings.MakeArgString(getExecutablePath()));
}

/// Editing the constructed jobs keeps Tessera's flags out of everything that
/// Clang derives from its command line, such as -frecord-command-line.
static void adaptJobs(Compilation &C, const Flags &TesseraFlags) {
  for (Command &Job : C.getJobs()) {
    if (isCompilerJob(Job.getArguments()))
      redirectToTessera(Job, TesseraFlags, C.getArgs());
    else
      Job.InProcess = false;
  }
}

/// Prints after Clang's output, since build tools parse the first version.
static void printTesseraInfo(const ArgList &Args, const Flags &TesseraFlags) {
  constexpr StringRef Version = "Tessera version " TESSERA_VERSION "\n";
  if (Args.hasArgNoClaim(options::OPT_help, options::OPT__help_hidden)) {
    printFlagHelp(llvm::outs());
  } else if (Args.hasArgNoClaim(options::OPT__version)) {
    llvm::outs() << Version;
  } else if (Args.hasArgNoClaim(options::OPT_v)) {
    llvm::errs() << Version;
    for (const std::string &Option : TesseraFlags.Ignored)
      llvm::errs() << "Ignored Polly option: " << Option << '\n';
  }
}

/// Reads `aarch64-linux-gnu-tessera++` as Clang reads the same name with
/// "clang" in it.
static ParsedClangName parseProgramName(StringRef Name) {
  auto [Prefix, Suffix] = Name.rsplit("tessera");
  return ToolChain::getTargetAndModeFromProgramName(
      Prefix == Name ? Name.str() : (Prefix + "clang" + Suffix).str());
}

/// Inserts the target and mode of `Name` first, so that `Argv` overrides them.
static void insertImpliedArguments(const ParsedClangName &Name,
                                   SmallVectorImpl<const char *> &Argv) {
  if (Name.DriverMode)
    Argv.insert(Argv.begin() + 1, Name.DriverMode);
  if (Name.TargetIsValid)
    Argv.insert(Argv.begin() + 1, {"-target", Name.TargetPrefix.c_str()});
}

static bool usesIntegratedCompiler(ArrayRef<const char *> Argv) {
  for (StringRef Arg : llvm::reverse(Argv))
    if (Arg == "-fintegrated-cc1" || Arg == "-fno-integrated-cc1")
      return Arg == "-fintegrated-cc1";
  return true;
}

static int compileInProcess(SmallVectorImpl<const char *> &Argv) {
  // -Wp,@file reaches the job unexpanded.
  llvm::BumpPtrAllocator Strings;
  return expandArguments(Argv, Strings) ? runCompiler(Argv) : 1;
}

bool expandArguments(SmallVectorImpl<const char *> &Argv,
                     llvm::BumpPtrAllocator &Strings) {
  llvm::Error Failure =
      expandResponseFiles(Argv, /*ClangCLMode=*/false, Strings);
  if (!Failure)
    return true;
  llvm::WithColor::error(llvm::errs(), "tessera")
      << toString(std::move(Failure)) << '\n';
  return false;
}

int runDriver(ArrayRef<const char *> Argv) {
  StringRef Name = path::filename(Argv.front());
  SmallVector<const char *> Args(Argv);
  llvm::StringSet<> Overrides;
  if (const char *OverrideEdits = getenv("CCC_OVERRIDE_OPTIONS"))
    applyOverrideOptions(Args, OverrideEdits, Overrides, "CCC_OVERRIDE_OPTIONS",
                         &llvm::errs());

  std::unique_ptr<DiagnosticOptions> DiagOpts = CreateAndPopulateDiagOpts(Args);
  DiagOpts->DiagnosticSuppressionMappingsFile.clear();
  TextDiagnosticPrinter Printer(llvm::errs(), *DiagOpts);
  Printer.setPrefix(Name.str());
  DiagnosticsEngine Diags(DiagnosticIDs::create(), *DiagOpts, &Printer,
                          /*ShouldOwnClient=*/false);
  if (const std::string &Path = DiagOpts->DiagnosticSerializationFile;
      !Path.empty())
    Diags.setClient(new ChainedDiagnosticConsumer(
        &Printer, serialized_diags::create(Path, *DiagOpts,
                                           /*MergeChildRecords=*/true)));
  llvm::scope_exit FinishDiagnostics([&] { Diags.getClient()->finish(); });
  ProcessWarningOptions(Diags, *DiagOpts, *llvm::vfs::getRealFileSystem(),
                        /*ReportDiags=*/false);

  Flags CommandLineFlags = extractFlags(Args, options::ClangOption, Diags);
  if (Diags.hasErrorOccurred())
    return 1;
  for (StringRef Arg : Args)
    if (Arg.consume_front("--autocomplete="))
      printFlagCompletions(Arg, llvm::outs());

  auto ConfigFiles = llvm::makeIntrusiveRefCnt<ConfigFileFilter>(Args);
  // The driver locates its headers, libraries and tools relative to Clang's
  // path.
  Driver TheDriver(TESSERA_CLANG, llvm::sys::getDefaultTargetTriple(), Diags,
                   "Tessera, a Clang driver with a polyhedral loop optimizer",
                   ConfigFiles);
  ConfigFiles->setDriver(TheDriver);
  TheDriver.Name = Name;
  TheDriver.setTargetAndMode(parseProgramName(Name));
  insertImpliedArguments(TheDriver.ClangNameParts, Args);
  applyLogVariables(TheDriver);
  if (Diags.hasErrorOccurred())
    return 1;
  if (usesIntegratedCompiler(Args)) {
    TheDriver.CC1Main = compileInProcess;
    // The driver must outlive a crash to delete an earlier build's outputs.
    llvm::CrashRecoveryContext::Enable();
  }

  std::unique_ptr<Compilation> C(TheDriver.BuildCompilation(Args));
  if (!C || C->containsError())
    return 1;
  Flags TesseraFlags = ConfigFiles->getFlags();
  TesseraFlags.append(CommandLineFlags);
  printTesseraInfo(C->getInputArgs(), TesseraFlags);
  adaptJobs(*C, TesseraFlags);
  return executeJobs(TheDriver, *C);
}

} // namespace tessera
