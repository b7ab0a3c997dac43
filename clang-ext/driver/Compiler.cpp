#include "clang-ext/driver/Compiler.h"
#include "clang-ext/driver/Flags.h"
#include "clang-ext/lowering/Columns.h"
#include "clang-ext/lowering/Locations.h"
#include "clang-ext/lowering/Metadata.h"
#include "clang-ext/lowering/Names.h"
#include "clang-ext/pragmas/Pragmas.h"
#include "polyhedral/Pipeline.h"
#include "polyhedral/generate/KernelPipeline.h"
#include "polyhedral/generate/NarrowVectors.h"
#include "clang/Basic/DiagnosticFrontend.h"
#include "clang/Basic/Stack.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/CodeGen/ObjectFilePCHContainerWriter.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Frontend/TextDiagnosticBuffer.h"
#include "clang/FrontendTool/Utils.h"
#include "clang/Options/Options.h"
#include "clang/Serialization/ObjectFilePCHContainerReader.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/BuryPointer.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/Timer.h"
#include <sys/resource.h>
#include <sysexits.h>

using namespace clang;

namespace tessera {

namespace {
class PreprocessAction : public PrintPreprocessedAction {
protected:
  void ExecuteAction() override {
    expandMacrosInDirectives(getCompilerInstance().getPreprocessor());
    PrintPreprocessedAction::ExecuteAction();
  }
};
} // namespace

static bool isInstrumented(const CompilerInstance &CI) {
  const CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  return !CI.getLangOpts().Sanitize.empty() || CodeGen.hasSanitizeCoverage() ||
         CodeGen.hasProfileInstr() || writesCoverageFiles(CodeGen) ||
         CodeGen.InstrumentFunctions ||
         CI.getLangOpts().getSignedOverflowBehavior() ==
             LangOptions::SOB_Trapping;
}

static bool printsSourceNames(const CodeGenOptions &CodeGen,
                              const Options &Opts) {
  return Opts.Report || Opts.PrintLoops || !Opts.Dumps.empty() ||
         !CodeGen.OptRecordFile.empty() ||
         CodeGen.OptimizationRemark.hasValidPattern() ||
         CodeGen.OptimizationRemarkMissed.hasValidPattern() ||
         CodeGen.OptimizationRemarkAnalysis.hasValidPattern();
}

/// Converts Clang's unoptimized IR to the format of docs/metadata.md.
static void finishModule(CodeGenerator &Generator, const CompilerInstance &CI,
                         const Options &Opts, bool HasTemporaryLocations) {
  llvm::Module &M = *Generator.GetModule();
  bool HasDirectives = lowerMarkerCalls(M, Opts.HonourDirectives);
  bool Optimizes = HasDirectives || Opts.Automatic;
  if (Optimizes)
    recordNames(Generator,
                !Opts.Automatic ? NameCoverage::FunctionsWithDirectives
                : printsSourceNames(CI.getCodeGenOpts(), Opts)
                    ? NameCoverage::AllFunctionsWithLoops
                    : NameCoverage::AllCounters,
                HasDirectives);
  markColumnsTemporary(M);
  if (HasTemporaryLocations)
    markLocationsTemporary(M);
  if (!Optimizes)
    dropTemporaryLocations(M);
}

/// Clang has no hook between IR generation and optimization. The pass builder
/// callback runs at that point, even if no pass runs, as with -save-temps.
static void addLowering(CompilerInstance &CI, CodeGenAction &Action,
                        const Options &Opts) {
  CodeGenOptions &CodeGen = CI.getCodeGenOpts();
  bool HasTemporaryLocations = startTrackingLocations(CodeGen, Opts.Automatic);
  allowTemporaryColumns(CodeGen);
  bool ClearsAST = CodeGen.ClearASTBeforeBackend;
  CodeGen.ClearASTBeforeBackend = false;
  CodeGen.PassBuilderCallbacks.emplace_back([=, &CI,
                                             &Action](llvm::PassBuilder &) {
    if (HasTemporaryLocations)
      stopTrackingLocations(CI.getCodeGenOpts());
    finishModule(*Action.getCodeGenerator(), CI, Opts, HasTemporaryLocations);
    // Other plugins may read the AST after the back end.
    if (ClearsAST && CI.getFrontendOpts().Plugins.empty()) {
      CI.getASTContext().cleanup();
      CI.getASTContext().getAllocator().Reset();
    }
  });
}

static void addMiddleEnd(CodeGenOptions &CodeGen, const Options &Opts) {
  CodeGen.PassBuilderCallbacks.emplace_back([=](llvm::PassBuilder &Builder) {
    Builder.registerPipelineEarlySimplificationEPCallback(
        [=](llvm::ModulePassManager &Passes, llvm::OptimizationLevel Level,
            llvm::ThinOrFullLTOPhase Phase) {
          // A fat LTO object goes through this point a second time.
          if (Phase == llvm::ThinOrFullLTOPhase::ThinLTOPostLink)
            return;
          Passes.addPass(TransformNestsPass(Opts, Level));
          Passes.addPass(DropTemporaryLocationsPass());
        });
    skipPassesOnKernels(*Builder.getPassInstrumentationCallbacks());
    Builder.registerOptimizerLastEPCallback([](llvm::ModulePassManager &Passes,
                                               llvm::OptimizationLevel,
                                               llvm::ThinOrFullLTOPhase) {
      Passes.addPass(PadNarrowVectorsPass());
    });
  });
}

static void parseLLVMOptions(const FrontendOptions &Frontend) {
  if (Frontend.LLVMArgs.empty())
    return;
  SmallVector<const char *> Args{"tessera (LLVM option parsing)"};
  for (const std::string &Arg : Frontend.LLVMArgs)
    Args.push_back(Arg.c_str());
  llvm::cl::ParseCommandLineOptions(static_cast<int>(Args.size()), Args.data());
}

static bool generatesCode(frontend::ActionKind Kind) {
  return llvm::is_contained({frontend::EmitAssembly, frontend::EmitBC,
                             frontend::EmitLLVM, frontend::EmitLLVMOnly,
                             frontend::EmitCodeGenOnly, frontend::EmitObj},
                            Kind);
}

static bool executeAction(CompilerInstance &CI, const Options &Opts) {
  const FrontendOptions &Frontend = CI.getFrontendOpts();
  const PreprocessorOutputOptions &Output = CI.getPreprocessorOutputOpts();
  bool Preprocesses =
      Frontend.ProgramAction == frontend::PrintPreprocessedInput &&
      !Output.RewriteIncludes && !Output.RewriteImports;
  if (Frontend.ShowHelp || Frontend.ShowVersion ||
      (!Preprocesses && !generatesCode(Frontend.ProgramAction)))
    return ExecuteCompilerInvocation(&CI);

  CI.LoadRequestedPlugins();
  parseLLVMOptions(Frontend);
  if (CI.getDiagnostics().hasErrorOccurred())
    return false;
  std::unique_ptr<FrontendAction> Action =
      Preprocesses ? std::make_unique<PreprocessAction>()
                   : CreateFrontendAction(CI);
  if (!Action)
    return false;
  if (auto *Generate = dynamic_cast<CodeGenAction *>(Action.get())) {
    if (Frontend.DashX.getLanguage() != Language::LLVM_IR)
      addLowering(CI, *Generate, Opts);
    addMiddleEnd(CI.getCodeGenOpts(), Opts);
  }
  bool Succeeded = CI.ExecuteAction(*Action);
  if (Frontend.DisableFree)
    llvm::BuryPointer(std::move(Action));
  return Succeeded;
}

static void reportFatalError(void *Diags, const char *Message, bool IsCrash) {
  static_cast<DiagnosticsEngine *>(Diags)->Report(diag::err_fe_error_backend)
      << Message;
  // This removes the unfinished output.
  llvm::sys::RunInterruptHandlers();
  // Unlike `exit`, this returns to a driver in the same process.
  llvm::sys::Process::Exit(IsCrash ? EX_SOFTWARE : 1);
}

static void printTimers(const CodeGenOptions &CodeGen) {
  std::unique_ptr<llvm::raw_ostream> Out = llvm::CreateInfoOutputFile();
  if (CodeGen.TimePassesJson) {
    *Out << "{\n";
    llvm::TimerGroup::printAllJSONValues(*Out, "");
    *Out << "\n}\n";
  } else if (!CodeGen.TimePassesStatsFile) {
    llvm::TimerGroup::printAll(*Out);
  }
  llvm::TimerGroup::clearAll();
}

static void writeTimeTrace(CompilerInstance &CI) {
  if (llvm::Error Failure =
          llvm::timeTraceProfilerWrite(CI.getFrontendOpts().TimeTracePath, ""))
    CI.getDiagnostics().Report(diag::err_fe_unable_to_open_output)
        << CI.getFrontendOpts().TimeTracePath << toString(std::move(Failure));
  llvm::timeTraceProfilerCleanup();
}

/// Some builds load Polly as a plugin, which would clash with libLLVM's copy.
static void dropPollyPlugin(CompilerInvocation &Invocation) {
  auto IsPolly = [](StringRef Path) {
    return llvm::sys::path::stem(Path) == "LLVMPolly";
  };
  llvm::erase_if(Invocation.getFrontendOpts().Plugins, IsPolly);
  llvm::erase_if(Invocation.getCodeGenOpts().PassPlugins, IsPolly);
}

std::string getExecutablePath() {
  return llvm::sys::fs::getMainExecutable(
      "tessera", reinterpret_cast<void *>(&runCompiler));
}

bool isCompilerJob(ArrayRef<const char *> Args) {
  return !Args.empty() && StringRef(Args.front()) == "-cc1" &&
         llvm::none_of(Args, [](StringRef Arg) {
           return Arg.ltrim('-').starts_with("print-supported-") ||
                  Arg.ltrim('-') == "print-enabled-extensions";
         });
}

/// Adds Tessera's macro before the user's, and its header directory last.
static void addBuiltinArguments(SmallVectorImpl<const char *> &Argv) {
  using llvm::sys::path::parent_path;
  static const std::string IncludeDirectory =
      (parent_path(parent_path(getExecutablePath())) + "/lib/tessera/include")
          .str();
  Argv.insert(Argv.begin() + 2, "-D__tessera__=1");
  Argv.append({"-internal-isystem", IncludeDirectory.c_str()});
}

/// Clang's checks for deep recursion assume a stack of `DesiredStackSize`.
static void raiseStackLimit() {
  rlimit Limit{};
  if (getrlimit(RLIMIT_STACK, &Limit) != 0 ||
      Limit.rlim_cur >= DesiredStackSize)
    return;
  Limit.rlim_cur = std::min<rlim_t>(DesiredStackSize, Limit.rlim_max);
  setrlimit(RLIMIT_STACK, &Limit);
}

/// Returns null after reporting an invalid argument in `Argv`.
static std::unique_ptr<CompilerInstance>
createInstance(ArrayRef<const char *> Argv, Options &Opts) {
  // The arguments configure the diagnostic printer, so buffer the diagnostics
  // from parsing them.
  DiagnosticOptions DiagOpts;
  TextDiagnosticBuffer BufferedDiags;
  DiagnosticsEngine Diags(DiagnosticIDs::create(), DiagOpts, &BufferedDiags,
                          /*ShouldOwnClient=*/false);
  SmallVector<const char *> Args(Argv);
  Opts = extractFlags(Args, options::CC1Option, Diags).Opts;
  addBuiltinArguments(Args);
  auto Invocation = std::make_shared<CompilerInvocation>();
  bool Valid = CompilerInvocation::CreateFromArgs(
      *Invocation, ArrayRef(Args).drop_front(), Diags, Args.front());
  dropPollyPlugin(*Invocation);

  auto Containers = std::make_shared<PCHContainerOperations>();
  Containers->registerWriter(std::make_unique<ObjectFilePCHContainerWriter>());
  Containers->registerReader(std::make_unique<ObjectFilePCHContainerReader>());
  auto CI = std::make_unique<CompilerInstance>(Invocation, Containers);
  CI->createVirtualFileSystem(llvm::vfs::getRealFileSystem(), &BufferedDiags);
  CI->createDiagnostics();
  BufferedDiags.FlushDiagnostics(CI->getDiagnostics());
  if (!Valid || Diags.hasErrorOccurred())
    return nullptr;
  Opts.Freestanding = CI->getLangOpts().Freestanding;
  Opts.Instrumented = isInstrumented(*CI);
  Opts.InlinesAtLink = CI->getCodeGenOpts().PrepareForLTO &&
                       !CI->getCodeGenOpts().PrepareForThinLTO;
  return CI;
}

int runCompiler(ArrayRef<const char *> Argv) {
  raiseStackLimit();
  // The driver may have parsed -mllvm options in this process.
  llvm::cl::ResetAllOptionOccurrences();
  llvm::InitializeAllTargetMCs();
  llvm::InitializeAllAsmPrinters();
  llvm::InitializeAllAsmParsers();

  Options Opts;
  std::unique_ptr<CompilerInstance> CI = createInstance(Argv, Opts);
  if (!CI)
    return 1;
  llvm::ScopedFatalErrorHandler Fatal(reportFatalError, &CI->getDiagnostics());
  const FrontendOptions &Frontend = CI->getFrontendOpts();
  if (!Frontend.TimeTracePath.empty())
    llvm::timeTraceProfilerInitialize(Frontend.TimeTraceGranularity, "tessera",
                                      Frontend.TimeTraceVerbose);

  bool Succeeded = false;
  {
    llvm::TimeTraceScope Scope("ExecuteCompiler");
    bool Timed = CI->getCodeGenOpts().TimePasses;
    if (Timed)
      CI->createFrontendTimer();
    llvm::TimeRegion Region(Timed ? &CI->getFrontendTimer() : nullptr);
    Succeeded = executeAction(*CI, Opts);
  }
  printTimers(CI->getCodeGenOpts());
  if (llvm::timeTraceProfilerEnabled())
    writeTimeTrace(*CI);
  if (Frontend.DisableFree)
    llvm::BuryPointer(std::move(CI));
  return Succeeded ? 0 : 1;
}

} // namespace tessera
