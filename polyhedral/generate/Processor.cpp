#include "polyhedral/generate/Processor.h"
#include "polyhedral/generate/Runtime.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;

namespace tessera {

/// Reads the words that `__builtin_cpu_supports` reads. The compiler's support
/// library fills them in before the program's constructors run.
static void emitFeatureChecks(CodeGenContext &F) {
  IRBuilder<> &B = F.B;
  Module &M = *F.R.getFunction().getParent();
  Type *Word = B.getInt32Ty();
  Type *Model = StructType::get(Word, Word, Word, ArrayType::get(Word, 1));
  auto DeclareWords = [&](StringRef Name, Type *T) {
    GlobalVariable *Words = M.getOrInsertGlobal(Name, T);
    Words->setDSOLocal(true);
    return Words;
  };
  for (auto [Index, Mask] :
       enumerate(X86::getCpuSupportsMask(F.Target.AddedFeatures))) {
    if (!Mask)
      continue;
    Value *Address =
        Index ? B.CreateConstGEP1_64(
                    Word,
                    DeclareWords("__cpu_features2", ArrayType::get(Word, 3)),
                    Index - 1)
              : B.CreateStructGEP(Model, DeclareWords("__cpu_model", Model), 3);
    F.emitCheck(B.CreateICmpEQ(B.CreateAnd(B.CreateLoad(Word, Address), Mask),
                               B.getInt32(Mask)));
  }
}

void emitProcessorChecks(CodeGenContext &F) {
  if (!F.Target.AddedFeatures.empty())
    emitFeatureChecks(F);
  if (F.Target.UsesAMX)
    F.emitCheck(F.B.CreateIsNotNull(
        F.B.CreateCall(declareCanUseAMX(*F.R.getFunction().getParent()))));
}

} // namespace tessera
