// Runs a compilation's jobs, and writes a reproducer if one crashes.
#ifndef TESSERA_CLANG_EXT_DRIVER_EXECUTION_H
#define TESSERA_CLANG_EXT_DRIVER_EXECUTION_H

namespace clang::driver {
class Compilation;
class Driver;
} // namespace clang::driver

namespace tessera {

/// Returns the exit status that Clang would.
int executeJobs(clang::driver::Driver &TheDriver,
                clang::driver::Compilation &C);

} // namespace tessera

#endif
