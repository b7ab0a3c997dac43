// Generates the kernel functions of a nest, and the calls to them.
#ifndef TESSERA_GENERATE_KERNEL_H
#define TESSERA_GENERATE_KERNEL_H

#include "polyhedral/find/Region.h"
#include "polyhedral/lower/Program.h"

namespace tessera {

/// `Kernels` are tried in order at run time, and the loops of `R` remain as the
/// fallback. Leaves the IR unchanged if it throws. Returns the new functions.
std::vector<llvm::Function *> generate(const Region &R,
                                       llvm::ArrayRef<const Program *> Kernels,
                                       const Options &Opts);

} // namespace tessera

#endif
