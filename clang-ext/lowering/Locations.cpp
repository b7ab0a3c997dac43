#include "clang-ext/lowering/Locations.h"
#include "clang-ext/lowering/Columns.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/nests/MarkerCalls.h"
#include "polyhedral/directives/Format.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool IsTrackingLocations = false;
/// Whether nests without a directive are analysed, as under -fpolly.
static bool IsAutomatic = false;

// This interposes libLLVM's definition. At a cast of a call's result, Clang
// queries metadata by name if the call has metadata or a location. The query
// registers the metadata kind permanently and bitcode lists it, so a temporary
// location must not cause one.
MDNode *Instruction::getMetadataImpl(StringRef Kind) const {
  if (IsTrackingLocations && !hasMetadataOtherThanDebugLoc())
    return nullptr;
  return getMetadata(getContext().getMDKindID(Kind));
}

namespace tessera {

constexpr StringLiteral TemporaryMark = "tessera.temporary_locations";

bool writesCoverageFiles(const clang::CodeGenOptions &CodeGen) {
  return !CodeGen.CoverageNotesFile.empty() ||
         !CodeGen.CoverageDataFile.empty();
}

// Any level of debug information, even LocTrackingOnly, changes what Clang
// generates: OpenMP's run-time calls then carry file names. Requesting gcov
// notes enables only locations, and is undone before the notes are written.
bool startTrackingLocations(clang::CodeGenOptions &CodeGen, bool Automatic) {
  if (CodeGen.getDebugInfo() != codegenoptions::NoDebugInfo ||
      writesCoverageFiles(CodeGen))
    return false;
  CodeGen.CoverageNotesFile = TemporaryMark;
  IsTrackingLocations = true;
  IsAutomatic = Automatic;
  return true;
}

void stopTrackingLocations(clang::CodeGenOptions &CodeGen) {
  CodeGen.CoverageNotesFile.clear();
  IsTrackingLocations = false;
}

static bool mayLoop(const clang::FunctionDecl &Function) {
  SmallPtrSet<const clang::LabelDecl *, 4> EarlierLabels;
  return anyDescendant(Function.getBody(), [&](const clang::Stmt *S) {
    if (const auto *Label = dyn_cast<clang::LabelStmt>(S))
      EarlierLabels.insert(Label->getDecl());
    if (const auto *Jump = dyn_cast<clang::GotoStmt>(S))
      return EarlierLabels.contains(Jump->getLabel());
    if (isLoop(S))
      return !runsOnce(S, Function.getASTContext());
    return isa<clang::IndirectGotoStmt>(S) || isMarkerCall(S);
  });
}

void disableUnneededLocations(clang::FunctionDecl &Function,
                              bool MayHaveDirectives) {
  if (!IsTrackingLocations || Function.isTemplated() ||
      Function.getOwningModule() || Function.hasAttr<clang::NoDebugAttr>())
    return;
  if (!(IsAutomatic || MayHaveDirectives) || !mayLoop(Function))
    Function.addAttr(
        clang::NoDebugAttr::CreateImplicit(Function.getASTContext()));
}

void disableUnneededLocationsEagerly(clang::Decl &D) {
  if (!IsTrackingLocations)
    return;
  auto *Function = dyn_cast<clang::FunctionDecl>(&D);
  if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(D))
    for (clang::Decl *Member : cast<clang::DeclContext>(D).noload_decls())
      disableUnneededLocationsEagerly(*Member);
  else if (Function && Function->doesThisDeclarationHaveABody() &&
           !Function->isInlined() && !Function->isTemplated() &&
           !Function->isTemplateInstantiation() &&
           Function->isExternallyVisible())
    disableUnneededLocations(*Function, /*MayHaveDirectives=*/true);
}

void markLocationsTemporary(Module &M) {
  M.getOrInsertNamedMetadata(TemporaryMark);
}

static void eraseModuleFlag(Module &M, StringRef Key) {
  NamedMDNode *Flags = M.getModuleFlagsMetadata();
  if (!Flags)
    return;
  SmallVector<MDNode *> All(Flags->operands());
  Flags->clearOperands();
  for (MDNode *Flag : All)
    if (!Flag->getOperand(1).equalsStr(Key))
      Flags->addOperand(Flag);
}

/// LLVM's `stripDebugInfo` registers a kind of metadata, which bitcode lists.
static void dropLocations(Function &F) {
  F.setSubprogram(nullptr);
  for (Instruction &I : instructions(F))
    I.setDebugLoc({});
  dropLoopProperties(F, [](const Metadata *Property) {
    return isa_and_nonnull<DILocation>(Property);
  });
}

void dropTemporaryLocations(Module &M) {
  dropTemporaryColumns(M);
  if (!M.getNamedMetadata(TemporaryMark))
    return;
  for (Function &F : M)
    dropLocations(F);
  for (StringRef Name : {TemporaryMark.data(), "llvm.dbg.cu", "llvm.gcov"})
    if (NamedMDNode *List = M.getNamedMetadata(Name))
      List->eraseFromParent();
  eraseModuleFlag(M, "Debug Info Version");
}

PreservedAnalyses DropTemporaryLocationsPass::run(Module &M,
                                                  ModuleAnalysisManager &) {
  // No analysis holds a location, and recomputing one could change the object.
  dropTemporaryLocations(M);
  return PreservedAnalyses::all();
}

} // namespace tessera
