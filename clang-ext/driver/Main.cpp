#include "clang-ext/driver/Compiler.h"
#include "clang-ext/driver/Driver.h"
#include "clang/Basic/Stack.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/WithColor.h"
#include <unistd.h>

using namespace llvm;

/// Replaces this process by Clang's binary, and returns only on failure.
static int executeClang(char **Argv) {
  Argv[0] = const_cast<char *>(TESSERA_CLANG);
  execv(TESSERA_CLANG, Argv);
  WithColor::error(errs(), "tessera")
      << "cannot execute '" TESSERA_CLANG "': " << sys::StrError() << '\n';
  return 1;
}

int main(int Argc, char **Argv) {
  InitLLVM Init(Argc, Argv);
  clang::noteBottomOfStack();
  setBugReportMsg("Tessera has crashed. Please report it with this backtrace "
                  "and the preprocessed source.\n");
  if (sys::Process::FixupStandardFileDescriptors())
    return 1;
  InitializeAllTargets();

  BumpPtrAllocator Strings;
  SmallVector<const char *, 256> Args(Argv, Argv + Argc);
  if (!tessera::expandArguments(Args, Strings))
    return 1;
  if (tessera::isCompilerJob(ArrayRef(Args).drop_front()))
    return tessera::runCompiler(Args);
  if (Args.size() > 1 && StringRef(Args[1]).starts_with("-cc1"))
    return executeClang(Argv);
  return tessera::runDriver(Args);
}
