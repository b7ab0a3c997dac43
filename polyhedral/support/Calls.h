// Properties of the functions that a nest calls.
#ifndef TESSERA_SUPPORT_CALLS_H
#define TESSERA_SUPPORT_CALLS_H

#include "polyhedral/support/RejectReason.h"
#include <cstdint>
#include <optional>
#include <string>

namespace llvm {
class BasicBlock;
class CallBase;
class Instruction;
class Triple;
class Value;
} // namespace llvm

namespace tessera {

enum class ErrnoValue : uint8_t { Domain, Range };

/// For a call whose only effect is that it may set `errno` to one value, that
/// value. Such calls leave the same `errno` in any order.
std::optional<ErrnoValue> getErrnoValue(const llvm::Value &V);

/// Whether `V` calls a function of <math.h> whose only effect is on `errno`.
bool isMathCall(const llvm::Value &V);

/// Whether `V` calls a math function or intrinsic that is not correctly
/// rounded. LLVM's folding of such a call on a constant may change the result's
/// last bit.
bool isInexactMathCall(const llvm::Value &V);

/// Whether `V` calls `pow`, which LLVM rewrites if either operand is constant.
bool isPowerCall(const llvm::Value &V);

/// Returns the function behind the `errno` macro, or "" if it is unknown.
llvm::StringRef getErrnoFunctionName(const llvm::Triple &Target);

/// Whether `V` returns the address of `errno`.
bool isErrnoAddress(const llvm::Value &V);

/// Whether the result of the pure instruction `I` may depend on the thread that
/// runs it, as the address of a thread-local variable does.
bool isThreadDependent(const llvm::Instruction &I);

/// Whether `V` is a `pow(x, 2)`, which Clang folds to a multiplication.
bool isSquare(const llvm::Value &V);

/// Whether `I` depends only on its operands and has no side effects. It may
/// trap.
bool isPure(const llvm::Instruction &I);

/// Whether `I` is only an optimizer hint, which a kernel may drop.
bool isHint(const llvm::Instruction &I);

bool isSquareRoot(const llvm::Value &V);

/// Whether `V` is the call that Clang makes when a complex product is NaN.
bool isComplexProduct(const llvm::Value &V);

/// Marks a function that returns the real or the imaginary part of that call's
/// result.
constexpr const char *ProductPartAttribute = "tessera.product-part";
bool isComplexProductPart(const llvm::Value &V);

/// Returns the block in which UndefinedBehaviorSanitizer or -ftrapv reports a
/// failure, if `Block` is one or only branches to one.
llvm::BasicBlock *findCheckFailureBlock(llvm::BasicBlock *Block);

/// Returns a reason that names the sanitizer, coverage or profiling
/// instrumentation in `Blocks` or their successors.
std::optional<RejectReason>
findInstrumentation(llvm::ArrayRef<llvm::BasicBlock *> Blocks);

/// Returns why the impure `Call` cannot be reordered.
RejectReason getCallRejectReason(const llvm::CallBase &Call);

/// The name of the function that `I` calls, as the source spells it.
std::string getCalleeName(const llvm::Instruction &I);

} // namespace tessera

#endif
