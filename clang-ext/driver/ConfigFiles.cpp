#include "clang-ext/driver/ConfigFiles.h"
#include "clang/Driver/Driver.h"
#include "clang/Options/Options.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace tessera {

ConfigFileFilter::ConfigFileFilter(ArrayRef<const char *> Argv)
    : ProxyFileSystem(vfs::getRealFileSystem()) {
  StringRef Previous;
  for (StringRef Arg : Argv) {
    if (Previous == "--config" || Arg.consume_front("--config="))
      ExplicitNames.insert(sys::path::filename(Arg));
    Previous = Arg;
  }
}

std::optional<std::string> ConfigFileFilter::filterConfigFile(StringRef Path) {
  BumpPtrAllocator Strings;
  StringRef SearchDirectories[] = {Reader->UserConfigDir,
                                   Reader->SystemConfigDir, Reader->Dir};
  cl::ExpansionContext Expansion(Strings, cl::tokenizeConfigFile,
                                 &getUnderlyingFS());
  Expansion.setSearchDirs(SearchDirectories);
  SmallVector<const char *> Args;
  if (errorToBool(Expansion.readConfigFile(Path, Args)))
    return std::nullopt;

  Args.insert(Args.begin(), Reader->Name.c_str());
  size_t OriginalCount = Args.size();
  Removed.append(
      extractFlags(Args, clang::options::ClangOption, Reader->getDiags()));
  if (Args.size() == OriginalCount)
    return std::nullopt;

  std::string Text;
  raw_string_ostream Out(Text);
  for (StringRef Arg : drop_begin(Args)) {
    sys::printArg(Out, Arg, /*Quote=*/true);
    Out << '\n';
  }
  return Text;
}

ErrorOr<std::unique_ptr<vfs::File>>
ConfigFileFilter::openFileForRead(const Twine &Path) {
  std::string Name = Path.str();
  // The names of Clang's default configuration files all end in ".cfg".
  if (Name.ends_with(".cfg") ||
      ExplicitNames.contains(sys::path::filename(Name))) {
    if (std::optional<std::string> Text = filterConfigFile(Name)) {
      FilteredFiles.addFile(Name, /*ModificationTime=*/0,
                            MemoryBuffer::getMemBufferCopy(*Text));
      return FilteredFiles.openFileForRead(Name);
    }
  }
  return ProxyFileSystem::openFileForRead(Name);
}

} // namespace tessera
