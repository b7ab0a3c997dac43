#include "polyhedral/model/StaleInvariants.h"
#include "polyhedral/find/CheckMarkers.h"
#include "polyhedral/support/Aliasing.h"
#include "polyhedral/support/Calls.h"
#include "llvm/IR/Operator.h"
#include <set>

using namespace llvm;

namespace tessera {

static bool mayOverwrite(AAResults &Aliases, const Instruction &Writer,
                         const LoadInst &Load) {
  return Writer.mayWriteToMemory() && !isHint(Writer) && !isPure(Writer) &&
         isModSet(getLoopModRefInfo(
             Aliases, Writer,
             MemoryLocation::getBeforeOrAfter(Load.getPointerOperand(),
                                              Load.getAAMetadata())));
}

bool mayOverwrite(AAResults &Aliases, ArrayRef<BasicBlock *> Blocks,
                  const LoadInst &Load) {
  return any_of(Blocks, [&](const BasicBlock *Block) {
    return any_of(*Block, [&](const Instruction &I) {
      return mayOverwrite(Aliases, I, Load);
    });
  });
}

/// The invariant loads that the operands of `I`, or the branches that lead to
/// it, depend on.
static SmallVector<const LoadInst *>
findInputLoads(const Instruction &I, const ModelContext &Context) {
  const LoopInfo &Loops = Context.R.getLoopInfo();
  SetVector<const Value *> Slice;
  Slice.insert_range(I.operand_values());
  for (const BasicBlock *Block : Context.R.blocks()) {
    for (const Instruction &Earlier : *Block)
      if (isCheckMarker(Earlier) &&
          (Block != I.getParent() || Earlier.comesBefore(&I)))
        Slice.insert(Earlier.getOperand(0));
    if (Block == I.getParent())
      break;
    if (const llvm::Loop *L = Loops.getLoopFor(Block); !L || L->contains(&I))
      Slice.insert(Block->getTerminator());
  }
  SmallVector<const LoadInst *> Loads;
  for (size_t Index = 0; Index < Slice.size(); ++Index) {
    if (!Context.R.contains(Slice[Index]))
      continue;
    const auto *Input = cast<Instruction>(Slice[Index]);
    if (isa<LoadInst>(Input) && Context.N.Leaders.contains(Input))
      Loads.push_back(cast<LoadInst>(Input));
    // An induction variable's exit value depends on its loop's bound.
    if (isa<PHINode>(Input) && Loops.isLoopHeader(Input->getParent()))
      Slice.insert(Input->getParent()->getTerminator());
    Slice.insert_range(Input->operand_values());
  }
  return Loads;
}

/// Whether the first point of `ExecContext` is the first iteration of all its
/// loops.
static bool startsInFirstIteration(const ExecutionContext &ExecContext,
                                   const PredicatedBody &T) {
  isl::set First = ExecContext.Domain.lexmin();
  return all_of(enumerate(ExecContext.Loops), [&](const auto &Level) {
    return projectOntoPrefix(First, Level.index() + 1)
        .is_subset(
            computeInnermostBound(*T.Loops[Level.value()].Iterations, false)
                .wrap()
                .flatten());
  });
}

/// The pointer to the struct, and its type, if `I` loads a field.
static std::pair<const Value *, const Type *>
getLoadedStruct(const Instruction &I, const ModelContext &Context) {
  auto *Load = dyn_cast<LoadInst>(&I);
  auto *Field = Load ? dyn_cast<GEPOperator>(Load->getOperand(0)) : nullptr;
  if (!Field || !Field->getSourceElementType()->isStructTy() ||
      Field->getNumIndices() != 2 || !Field->isInBounds() ||
      !isa<Constant>(Field->getOperand(1)) ||
      !cast<Constant>(Field->getOperand(1))->isNullValue())
    return {};
  return {Context.Affine.getInvariant(Field->getPointerOperand()),
          Field->getSourceElementType()};
}

void checkHoists(const PredicatedBody &T, const ModelContext &Context,
                 AAResults &Aliases) {
  if (T.TrappingHoists.empty())
    return;
  DenseMap<const Instruction *, size_t> Indices;
  SmallVector<const Instruction *> Writers;
  for (const BasicBlock *Block : Context.R.blocks())
    for (const Instruction &I : *Block) {
      Indices.try_emplace(&I, Indices.size());
      if (I.mayWriteToMemory())
        Writers.push_back(&I);
    }
  DenseMap<const LoadInst *, const Instruction *> FirstWriters;
  auto FindFirstWriter = [&](const LoadInst *Load) {
    auto [Entry, IsNew] = FirstWriters.try_emplace(Load);
    for (const Instruction *Writer : Writers)
      if (IsNew && !Entry->second && mayOverwrite(Aliases, *Writer, *Load))
        Entry->second = Writer;
    return Entry->second;
  };

  CannotHoist Unsafe;
  DenseSet<std::pair<const Value *, const Type *>> LoadedStructs;
  for (const auto &[Hoist, ExecContext] : T.TrappingHoists) {
    // The source has accessed this struct, so all its fields can be loaded.
    auto Struct = getLoadedStruct(*Hoist, Context);
    if (Struct.first && !LoadedStructs.insert(Struct).second)
      continue;
    bool HasWriter = false;
    bool IsStale = false;
    for (const LoadInst *Load : findInputLoads(*Hoist, Context))
      if (const Instruction *Writer = FindFirstWriter(Load)) {
        const llvm::Loop *L =
            Context.R.getLoopInfo().getLoopFor(Load->getParent());
        HasWriter = true;
        // A load in an earlier loop is re-executed until that loop exits.
        IsStale |=
            Indices[Writer] < Indices[!L || L->contains(Hoist) ? Load : Hoist];
      }
    if (IsStale ||
        ((HasWriter || T.HasChecks) && !startsInFirstIteration(ExecContext, T)))
      Unsafe.Sources.push_back(Hoist);
  }
  if (!Unsafe.Sources.empty())
    throw std::move(Unsafe);
}

bool reloadsParameter(const ModelContext &Context, AAResults &Aliases) {
  return any_of(Context.N.Parameters, [&](const Parameter &P) {
    const auto *Load = dyn_cast_or_null<LoadInst>(P.Source);
    const llvm::Loop *L =
        Load && Context.R.contains(Load)
            ? Context.R.getLoopInfo().getLoopFor(Load->getParent())
            : nullptr;
    return L && L->isInnermost() &&
           mayOverwrite(Aliases, L->getBlocks(), *Load);
  });
}

std::vector<ArrayId> findRowsThatMayAliasInvariants(const PredicatedBody &T,
                                                    const ModelContext &Context,
                                                    AAResults &Aliases) {
  const Nest &N = Context.N;
  auto IsTwoLevel = [&](const Array &A) {
    return A.Kind == Array::Jagged &&
           N.Arrays[A.PointerArray].Kind == Array::Jagged;
  };
  SmallVector<const LoadInst *> HoistedLoads;
  for (const HoistedInstruction &H : N.Hoists)
    if (const auto *Load = dyn_cast<LoadInst>(H.Source))
      HoistedLoads.push_back(Load);
  // The alias check dereferences the entries of the outer of two pointer
  // arrays.
  SmallVector<const LoadInst *> TableLoads;
  for (const auto &[Id, Access] : T.AccessInstructions)
    if (isa<LoadInst>(Access) && any_of(N.Arrays, [&](const Array &A) {
          return IsTwoLevel(A) && N.Arrays[A.PointerArray].PointerArray == Id;
        }))
      TableLoads.push_back(cast<LoadInst>(Access));

  std::vector<ArrayId> Arrays;
  for (const auto &[Id, Access] : T.AccessInstructions) {
    if (N.Arrays[Id].Kind != Array::Jagged)
      continue;
    auto IsOverwritten = [&](const LoadInst *Load) {
      return mayOverwrite(Aliases, *Access, *Load);
    };
    bool MayOverwriteTable = any_of(TableLoads, IsOverwritten);
    if (MayOverwriteTable && IsTwoLevel(N.Arrays[Id]))
      throwRejection(
          "the store" + formatLine(Access->getDebugLoc()) +
              " may overwrite one of the two tables of pointers that it "
              "goes through",
          "store a type other than a character type, and compile without "
          "-fno-strict-aliasing");
    if (MayOverwriteTable || any_of(HoistedLoads, IsOverwritten))
      Arrays.push_back(Id);
  }
  return Arrays;
}

void requireFreshChecks(const PredicatedBody &T, const Nest &N,
                        bool HasRowInspector, AAResults &Aliases) {
  for (const Operation &Check : T.Ops) {
    if (Check.Kind != Operation::Check)
      continue;
    bool MayBeStale = HasRowInspector;
    SetVector<OpId> Slice(from_range, Check.getInputs());
    std::set<ArrayId> Read;
    for (size_t Index = 0; Index < Slice.size(); ++Index) {
      const Operation &Op = T.Ops[Slice[Index]];
      Slice.insert_range(Op.getInputs());
      if (Op.Element)
        Read.insert(Op.Element->Array);
    }
    for (const auto &[ReadId, Load] : T.AccessInstructions)
      if (Read.contains(ReadId) && isa<LoadInst>(Load))
        for (const auto &[WrittenId, Store] : T.AccessInstructions)
          MayBeStale |= (N.Arrays[ReadId].Kind != Array::Memory ||
                         N.Arrays[WrittenId].Kind != Array::Memory) &&
                        mayOverwrite(Aliases, *Store, cast<LoadInst>(*Load));
    if (MayBeStale)
      throwRejection("the check" + formatLine(Check.Location) +
                     " reads data that a store in the nest may overwrite");
  }
}

Body buildRowInspector(const Nest &N, ArrayRef<ArrayId> Arrays) {
  if (Arrays.empty())
    return {};
  Body Inspector = N.Root;
  for (const StatementPath &P : collectStatements(Inspector)) {
    Statement &S = *P.Stmt;
    Operation Store = S.getEffect();
    if (!is_contained(Arrays, Store.Element->Array)) {
      S.Domain = isl::set::empty(S.Domain.space());
      continue;
    }
    isl::map Rows = makeGraph(S.getDomain(Store),
                              S.Ops[*Store.Pointer].Element->Subscripts);
    S = S.extractSlice(*Store.Pointer);
    S.Domain = Rows.reverse().lexmin().range().coalesce();
    S.addOperation({.Kind = Operation::Inspect,
                    .Type = Store.Type,
                    .Element = Access{.Array = Store.Element->Array},
                    .Pointer = S.Ops.size() - 1});
  }
  removeEmptyNodes(Inspector);
  for (const LoopCursor &Cursor : collectLoops(Inspector))
    Cursor.getLoop().Metadata = nullptr;
  return Inspector;
}

} // namespace tessera
