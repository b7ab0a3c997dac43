// Expands memset, memcpy and memmove into loops, with the element type of the
// nest's other accesses to the same arrays.
#include "polyhedral/model/PredicatedBody.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace tessera {

/// Whether loading and storing a `T` preserves every bit.
static bool preservesBits(const Type *T) {
  return T->isFloatTy() || T->isDoubleTy() ||
         (T->isIntegerTy() &&
          is_contained({8U, 16U, 32U, 64U}, T->getIntegerBitWidth()));
}

static Type *inferElementType(const PredicatedBody &T, ModelContext &C,
                              const MemIntrinsicAccess &Copy,
                              ArrayRef<LinearizedAccess *> Accesses) {
  for (const LinearizedAccess &A : T.Accesses)
    if (const Operation &Op = T.Ops[A.Op];
        Op.Type && preservesBits(Op.Type) &&
        any_of(Accesses, [&](LinearizedAccess *Endpoint) {
          return T.Ops[Endpoint->Op].Element->Array == Op.Element->Array;
        }))
      return Op.Type;
  unsigned Bytes = 8;
  auto IsMultiple = [&](const Polynomial &P) {
    return C.Syms.foldConstants(P).divideExactly(Bytes).has_value();
  };
  while (!IsMultiple(Copy.Length) ||
         !all_of(Accesses, [&](LinearizedAccess *Endpoint) {
           return IsMultiple(Endpoint->Offset);
         }))
    Bytes /= 2;
  return Type::getIntNTy(Copy.Call->getContext(), 8 * Bytes);
}

static void expandMemIntrinsic(PredicatedBody &T, ModelContext &C,
                               const MemIntrinsicAccess &Copy) {
  OpId From = T.Ops[Copy.Store].Operands[0];
  SmallVector<LinearizedAccess *, 2> Accesses;
  for (LinearizedAccess &A : T.Accesses)
    if (A.Op == Copy.Store || A.Op == From)
      Accesses.push_back(&A);
  Type *Element = inferElementType(T, C, Copy, Accesses);
  unsigned Bytes = Element->getPrimitiveSizeInBits() / 8;
  if (auto *Set = dyn_cast<MemSetInst>(Copy.Call)) {
    APInt Bits = APInt::getSplat(
        8 * Bytes, cast<ConstantInt>(Set->getValue())->getValue());
    T.Ops[From] = Operation::createInvariant(ConstantExpr::getBitCast(
        ConstantInt::get(Set->getContext(), Bits), Element));
  }

  ExecutionContext ExecContext = T.Contexts[Copy.Store];
  unsigned Depth = ExecContext.Loops.size();
  std::optional<Polynomial> Count =
      C.Syms.foldConstants(Copy.Length).divideExactly(Bytes);
  std::optional<isl::set> Iterations =
      Count ? appendCountedDim(*Count, ExecContext.Domain, C.Syms)
            : std::nullopt;
  if (!Iterations)
    throwRejection("the memset, memcpy or memmove" +
                       formatLine(Copy.Call->getDebugLoc()) +
                       " may not be a whole number of rows or elements",
                   "write it as loops");
  T.LinearizedLoops.push_back({static_cast<unsigned>(T.Loops.size()), *Count});
  ExecContext.Domain = *Iterations;
  ExecContext.Loops.push_back(T.Loops.size());
  Loop &CopyLoop = T.Loops.emplace_back(C.N.createLoop("copy" + utostr(Depth)));
  CopyLoop.Iterations = Iterations;
  CopyLoop.Location = Copy.Call->getDebugLoc();

  for (LinearizedAccess *Endpoint : Accesses) {
    Endpoint->Offset =
        Endpoint->Offset + Symbols::getLoopVariable(Depth) * Bytes;
    T.Contexts[Endpoint->Op] = ExecContext;
    Operation &Op = T.Ops[Endpoint->Op];
    Op.Domain = Iterations;
    Op.Type = Element;
    Op.Element->Alignment = std::min(Op.Element->Alignment, Align(Bytes));
  }
}

void expandMemIntrinsics(PredicatedBody &T, ModelContext &Context) {
  for (const MemIntrinsicAccess &Copy : T.MemIntrinsics)
    expandMemIntrinsic(T, Context, Copy);
}

} // namespace tessera
