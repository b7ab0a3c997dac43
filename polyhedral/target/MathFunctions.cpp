#include "polyhedral/target/MathFunctions.h"
#include "polyhedral/support/Calls.h"
#include "polyhedral/target/Tuning.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace tessera {

static constexpr MathFunction Functions[] = {
    {"expf",
     MathKind::Expf,
     11,
     {{{-0x1.66e842p+0, 0x1.f807e8p-3}, {0x1.48eadp-1, 0x1.e6ac7ap+0}}}},
    {"logf",
     MathKind::Logf,
     24,
     {{{0x1.060106p+0, 0x1.7bd1b2p-6}, {0x1.03feb2p+0, 0x1.fb661ep-7}}}},
    {"powf",
     MathKind::Powf,
     32,
     {{{0x1.15fa42p+4, 0x1.7919acp+71}, {0x1.15f25cp+4, 0x1.764eb8p+71}}}},
    {"sinf",
     MathKind::Sinf,
     30,
     {{{0x1.d50902p+1, -0x1.ff3e1p-2}, {0x1.4f543cp+1, 0x1.fe6f44p-2}}}},
    {"cosf",
     MathKind::Cosf,
     30,
     {{{0x1.0c1db2p+2, -0x1.ff896ap-2}, {0x1.1d8db6p+2, -0x1.fbe722p-3}}}},
    {"exp",
     MathKind::Exp,
     36,
     {{{0x1.555bc452c2d8p+1, 0x1.cca1ba0a332cp+3},
       {-0x1.669ee04afe34p+1, 0x1.f14c5660b6137p-5}}}},
    {"log",
     MathKind::Log,
     48,
     {{{0x1.d5f53be4f57f3p-1, -0x1.5ef379176de37p-4},
       {0x1.1e5dbf213535ap+0, 0x1.cb2308eb70252p-4}}}}};

const MathFunction *findMathFunction(const CallInst &Call) {
  if (!isInexactMathCall(Call) || Call.isStrictFP() ||
      !(Call.getType()->isFloatTy() || Call.getType()->isDoubleTy()))
    return nullptr;
  std::string Name = Call.getCalledFunction()->getName().str();
  if (Intrinsic::ID Id = Call.getIntrinsicID())
    Name = Intrinsic::getBaseName(Id).split('.').second.str() +
           (Call.getType()->isFloatTy() ? "f" : "");
  const MathFunction *Found =
      find_if(Functions, [&](const MathFunction &F) { return F.Name == Name; });
  bool HasLibraryType = Call.getType()->isFloatTy() == Name.ends_with('f') &&
                        Call.arg_size() == (isPowerCall(Call) ? 2U : 1U) &&
                        all_of(Call.args(), [&](const Value *Argument) {
                          return Argument->getType() == Call.getType();
                        });
  return Found == std::end(Functions) || !HasLibraryType ? nullptr : Found;
}

bool hasApproximation(const CallInst &Call, const Machine &Target) {
  const Triple &System = Call.getModule()->getTargetTriple();
  return isSquareRoot(Call) ||
         (System.isOSGlibc() && !System.isMusl() &&
          (System.isX86() || System.isAArch64()) && findMathFunction(Call) &&
          (Call.getType()->isFloatTy() || Target.HasFma));
}

unsigned getVectorLibraryWidth(const CallInst &Call, unsigned Width,
                               const Machine &Target) {
  if (!Call.getIntrinsicID() || !isInexactMathCall(Call))
    return 0;
  for (unsigned Lanes = std::min<unsigned>(
           Width, Target.VectorBits / Call.getType()->getScalarSizeInBits());
       Lanes > 1; Lanes /= 2)
    if (Width % Lanes == 0 &&
        Target.Libraries->isFunctionVectorizable(
            Call.getCalledFunction()->getName(), ElementCount::getFixed(Lanes)))
      return Lanes;
  return 0;
}

std::optional<double> estimateVectorMathCycles(const CallInst &Call,
                                               unsigned Width,
                                               const Machine &Target) {
  if (unsigned Lanes = getVectorLibraryWidth(Call, Width, Target))
    return tuning::CallCycles * Width / Lanes;
  if (!hasApproximation(Call, Target) || isSquareRoot(Call))
    return std::nullopt;
  // Narrower registers have more ports, and fewer uncertain lanes each.
  return findMathFunction(Call)->Cycles * (Target.VectorBits == 512 ? 1 : 0.7) *
         static_cast<double>(
             divideCeilSigned(int64_t{64} * Width, Target.VectorBits));
}

} // namespace tessera
