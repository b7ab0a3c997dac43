#include "polyhedral/generate/DotProduct.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;

namespace tessera {

static Value *emitIntrinsicCall(IRBuilder<> &B, Intrinsic::ID Id,
                                ArrayRef<Type *> Overloads,
                                ArrayRef<Value *> Inputs) {
  Function *Callee = Intrinsic::getOrInsertDeclaration(
      B.GetInsertBlock()->getModule(), Id, Overloads);
  SmallVector<Value *> Arguments;
  for (auto [Input, Parameter] : zip_equal(Inputs, Callee->args()))
    Arguments.push_back(B.CreateBitCast(Input, Parameter.getType()));
  return B.CreateCall(Callee, Arguments);
}

static Value *emitX86Dot(CodeGenContext &F, DotKind Kind,
                         ArrayRef<Value *> Inputs) {
  using namespace Intrinsic;
  auto SelectByWidth = [&](std::array<ID, 3> Ids) {
    return Ids[Log2_64(F.Target.VectorBits / 128)];
  };
  if (Kind == DotKind::MixedBytes)
    return emitIntrinsicCall(
        F.B,
        SelectByWidth({x86_avx512_vpdpbusd_128, x86_avx512_vpdpbusd_256,
                       x86_avx512_vpdpbusd_512}),
        {}, Inputs);
  if (Kind == DotKind::BFloatPairs)
    return emitIntrinsicCall(
        F.B,
        SelectByWidth({x86_avx512bf16_dpbf16ps_128, x86_avx512bf16_dpbf16ps_256,
                       x86_avx512bf16_dpbf16ps_512}),
        {}, Inputs);
  if (F.Target.HasAccumulatingPairDot)
    return emitIntrinsicCall(
        F.B,
        SelectByWidth({x86_avx512_vpdpwssd_128, x86_avx512_vpdpwssd_256,
                       x86_avx512_vpdpwssd_512}),
        {}, Inputs);
  return F.B.CreateAdd(
      Inputs[0],
      emitIntrinsicCall(F.B,
                        SelectByWidth({x86_sse2_pmadd_wd, x86_avx2_pmadd_wd,
                                       x86_avx512_pmaddw_d_512}),
                        {}, Inputs.drop_front()));
}

static Value *emitAArch64Dot(CodeGenContext &F, DotKind Kind,
                             ArrayRef<Value *> Inputs) {
  return emitIntrinsicCall(
      F.B,
      Kind == DotKind::MixedBytes    ? Intrinsic::aarch64_neon_usdot
      : Kind == DotKind::SignedBytes ? Intrinsic::aarch64_neon_sdot
                                     : Intrinsic::aarch64_neon_udot,
      {Inputs[0]->getType(), FixedVectorType::get(F.B.getInt8Ty(), 16)},
      Inputs);
}

Value *emitDot(CodeGenContext &F, DotKind Kind, ArrayRef<Value *> Inputs) {
  IRBuilder<> &B = F.B;
  auto *Vector = dyn_cast<FixedVectorType>(Inputs[0]->getType());
  unsigned Lanes = Vector ? Vector->getNumElements() : 1;
  auto NativeLanes = static_cast<unsigned>(F.Target.VectorBits / 32);
  // A shorter vector occupies the low lanes of a native-width one.
  SmallVector<Value *> Widened;
  for (Value *Input : Inputs)
    Widened.push_back(
        Vector ? B.CreateShuffleVector(
                     Input, createSequentialMask(0, Lanes, NativeLanes - Lanes))
               : B.CreateVectorSplat(NativeLanes, Input));
  Value *Sum = F.R.getFunction().getParent()->getTargetTriple().isX86()
                   ? emitX86Dot(F, Kind, Widened)
                   : emitAArch64Dot(F, Kind, Widened);
  return Vector ? B.CreateShuffleVector(Sum, createSequentialMask(0, Lanes, 0))
                : B.CreateExtractElement(Sum, uint64_t{0});
}

} // namespace tessera
