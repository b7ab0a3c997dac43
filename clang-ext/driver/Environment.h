// The environment variables that make Clang's driver write logs.
#ifndef TESSERA_CLANG_EXT_DRIVER_ENVIRONMENT_H
#define TESSERA_CLANG_EXT_DRIVER_ENVIRONMENT_H

namespace clang::driver {
class Driver;
} // namespace clang::driver

namespace tessera {

/// Applies CC_PRINT_* and CC_LOG_DIAGNOSTICS, and reports invalid values.
void applyLogVariables(clang::driver::Driver &D);

} // namespace tessera

#endif
