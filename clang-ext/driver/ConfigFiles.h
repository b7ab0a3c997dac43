// Tessera's flags in Clang's configuration files.
#ifndef TESSERA_CLANG_EXT_DRIVER_CONFIGFILES_H
#define TESSERA_CLANG_EXT_DRIVER_CONFIGFILES_H

#include "clang-ext/driver/Flags.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace clang::driver {
class Driver;
} // namespace clang::driver

namespace tessera {

/// Clang's driver rejects a configuration file that has an unknown flag, and
/// has no hook between reading and parsing one. This file system gives it the
/// files without Tessera's flags, so the search for them stays Clang's.
class ConfigFileFilter : public llvm::vfs::ProxyFileSystem {
public:
  explicit ConfigFileFilter(llvm::ArrayRef<const char *> Argv);

  /// Must be called before `TheDriver` opens a file.
  void setDriver(const clang::driver::Driver &TheDriver) {
    Reader = &TheDriver;
  }

  /// The flags removed so far, in order. Only `CanonicalArgs` and `Ignored` are
  /// set.
  const Flags &getFlags() const { return Removed; }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &Path) override;

private:
  /// Empty if the file has no flag of Tessera's, or has an error that Clang
  /// will report.
  std::optional<std::string> filterConfigFile(llvm::StringRef Path);

  /// The values of --config, without their directories.
  llvm::StringSet<> ExplicitNames;
  const clang::driver::Driver *Reader = nullptr;
  llvm::vfs::InMemoryFileSystem FilteredFiles;
  Flags Removed;
};

} // namespace tessera

#endif
