#include "polyhedral/directives/SourceNames.h"
#include "polyhedral/directives/Directive.h"
#include "polyhedral/directives/Format.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tessera {

constexpr StringLiteral TableName = "tessera.names";
constexpr StringLiteral NameAttribute = "tessera.name";
constexpr StringRef KindNames[] = {"access", "counter", "variable"};

/// The operands of an entry.
enum : uint8_t {
  KindIndex,
  FileIndex,
  LineIndex,
  ColumnIndex,
  TextIndex,
  ArrayIndex,
  EntrySize
};

SourceNames::SourceNames(const Module &M) {
  const NamedMDNode *Entries = M.getNamedMetadata(TableName);
  if (!Entries)
    return;
  for (const MDNode *Entry : Entries->operands()) {
    const StringRef *Kind = llvm::find(KindNames, getTupleKey(Entry));
    // Names appear only in diagnostics, so a malformed entry is ignored.
    if (Kind == std::end(KindNames) || Entry->getNumOperands() != EntrySize)
      continue;
    auto String = [&](unsigned Index) {
      const auto *Value = dyn_cast_or_null<MDString>(Entry->getOperand(Index));
      return Value ? Value->getString() : StringRef();
    };
    auto Number = [&](unsigned Index) -> unsigned {
      const auto *Value =
          mdconst::dyn_extract_or_null<ConstantInt>(Entry->getOperand(Index));
      return Value ? Value->getLimitedValue(UINT_MAX) : 0;
    };
    Table[{static_cast<NameKind>(Kind - KindNames), Number(LineIndex),
           Number(ColumnIndex), String(FileIndex)}] = {
        String(TextIndex).str(), String(ArrayIndex).str()};
  }
}

/// An argument has no location, but the loads from its stack slot do.
static std::string findNameAtUse(const Argument &A, const SourceNames &Names) {
  for (const User *Spill : A.users()) {
    const Value *Slot = getLoadStorePointerOperand(Spill);
    if (!isa_and_nonnull<AllocaInst>(Slot))
      continue;
    for (const User *U : Slot->users())
      if (const auto *Load = dyn_cast<LoadInst>(U))
        if (std::string Name = Names.getVariableName(*Load); !Name.empty())
          return Name;
  }
  return {};
}

static void nameParameters(Module &M) {
  SourceNames Names(M);
  for (Function &F : M)
    for (Argument &A : F.args())
      if (A.getType()->isIntegerTy())
        if (std::string Name = findNameAtUse(A, Names); !Name.empty())
          A.addAttr(Attribute::get(M.getContext(), NameAttribute, Name));
}

void SourceNames::write(Module &M, const NameTable &Table) {
  LLVMContext &Context = M.getContext();
  auto String = [&](StringRef Value) { return MDString::get(Context, Value); };
  auto Number = [&](unsigned Value) {
    return ConstantAsMetadata::get(
        ConstantInt::get(Type::getInt32Ty(Context), Value));
  };
  for (const auto &[Key, Name] : Table)
    M.getOrInsertNamedMetadata(TableName)->addOperand(MDNode::get(
        Context, {String(KindNames[static_cast<size_t>(Key.Kind)]),
                  String(Key.File), Number(Key.Line), Number(Key.Column),
                  String(Name.Text), String(Name.Array)}));
  if (any_of(make_first_range(Table),
             [](const NameKey &Key) { return Key.Kind == NameKind::Variable; }))
    nameParameters(M);
}

void SourceNames::erase(Module &M) {
  if (NamedMDNode *Entries = M.getNamedMetadata(TableName)) {
    Entries->eraseFromParent();
    for (Function &F : M)
      for (unsigned Index : seq(F.arg_size()))
        F.removeParamAttr(Index, NameAttribute);
  }
  if (Function *Marker = M.getFunction(ArrayMarkerName);
      Marker && Marker->use_empty())
    Marker->eraseFromParent();
}

AccessName SourceNames::find(NameKind Kind, const DILocation *Location) const {
  if (!Location)
    return {};
  auto Found = Table.find({Kind, Location->getLine(), Location->getColumn(),
                           sys::path::filename(Location->getFilename())});
  return Found == Table.end() ? AccessName() : Found->second;
}

AccessName SourceNames::getAccessName(const Instruction &I) const {
  // The outermost name is the user's: `m(i, j)`, not the accessor's subscript.
  AccessName Outermost;
  for (const DILocation *Loc = I.getDebugLoc(); Loc; Loc = Loc->getInlinedAt())
    if (AccessName Name = find(NameKind::Access, Loc); !Name.Text.empty())
      Outermost = std::move(Name);
  return Outermost;
}

std::string SourceNames::getCounterName(const Loop &L) const {
  std::optional<LoopDirectives> Tagged =
      expectedToOptional(readDirectives(L.getLoopID()));
  if (Tagged && !Tagged->Counter.empty())
    return Tagged->Counter;
  return find(NameKind::Counter, L.getStartLoc()).Text;
}

std::string SourceNames::getVariableName(const Instruction &I) const {
  return find(NameKind::Variable, I.getDebugLoc()).Text;
}

StringRef SourceNames::getParameterName(const Argument &A) {
  Attribute Name =
      A.getParent()->getAttributes().getParamAttr(A.getArgNo(), NameAttribute);
  return Name.isValid() ? Name.getValueAsString() : A.getName();
}

} // namespace tessera
