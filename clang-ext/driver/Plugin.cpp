// Annotates each function's AST before Clang generates code for it.
#include "clang-ext/lowering/Columns.h"
#include "clang-ext/lowering/Locations.h"
#include "clang-ext/nests/MarkerCalls.h"
#include "clang-ext/nests/Nests.h"
#include "clang-ext/pragmas/Attribute.h"
#include "clang-ext/pragmas/Pragmas.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/RecursiveASTVisitor.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "clang/Serialization/ASTDeserializationListener.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tessera {

namespace {
/// Avoids DynamicRecursiveASTVisitor, whose thousand virtual methods the
/// dynamic linker would resolve at each startup.
class FunctionFinder : public RecursiveASTVisitor<FunctionFinder> {
public:
  // Lambdas and default arguments are reached through implicit code.
  static bool shouldVisitImplicitCode() { return true; }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a hook.
  bool TraverseDecl(Decl *D) {
    // A template's directives are checked in each instantiation.
    if (!D || D->isTemplated() || D->isInvalidDecl())
      return true;
    if (!isa<FunctionDecl, BlockDecl, ObjCMethodDecl>(D))
      return RecursiveASTVisitor::TraverseDecl(D);
    llvm::SaveAndRestore Outer(HasDirective, false);
    RecursiveASTVisitor::TraverseDecl(D);
    if (HasDirective && Annotated.insert(D).second) {
      annotateNests(D->getBody(), D->getASTContext());
      requestColumns();
    }
    return true;
  }

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a hook.
  bool VisitAttributedStmt(AttributedStmt *S) {
    HasDirective |= llvm::any_of(S->getAttrs(), isDirectiveAttribute);
    return true;
  }

private:
  bool HasDirective = false;
  llvm::DenseSet<const Decl *> Annotated;
};

// NOLINTNEXTLINE(misc-multiple-inheritance): the bases are only hooks.
class Consumer : public ASTConsumer,
                 public ASTMutationListener,
                 public ASTDeserializationListener {
public:
  explicit Consumer(CompilerInstance &CI) : CI(CI) {}

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group) {
      annotateDecl(D);
      disableUnneededLocationsEagerly(*D);
    }
    return true;
  }
  void HandleInlineFunctionDefinition(FunctionDecl *D) override {
    annotateDecl(D);
  }

  // No other hook sees a lambda in a template's initializer or default
  // argument. Clang generates those last.
  ASTMutationListener *GetASTMutationListener() override { return this; }
  void CompletedTagDefinition(const TagDecl *D) override {
    if (const auto *Class = dyn_cast<CXXRecordDecl>(D);
        Class && Class->isLambda())
      Lambdas.push_back(Class);
  }
  void DeclarationMarkedUsed(const Decl *D) override {
    if (const auto *Function = dyn_cast<FunctionDecl>(D))
      UsedFunctions.push_back(const_cast<FunctionDecl *>(Function));
  }
  void HandleTranslationUnit(ASTContext &) override {
    for (const CXXRecordDecl *Lambda : std::exchange(Lambdas, {}))
      if (!Lambda->isInvalidDecl())
        annotateDecl(Lambda->getLambdaCallOperator());
    // Clang generates these next. Most functions of headers are not among them.
    for (FunctionDecl *Function : std::exchange(UsedFunctions, {}))
      if (FunctionDecl *Definition = Function->getDefinition())
        disableUnneededLocations(*Definition, mayHaveDirectives());
  }

  // A precompiled function was annotated by an earlier compile. Clang reads its
  // body before it generates code for it.
  ASTDeserializationListener *GetASTDeserializationListener() override {
    return lacksColumns() ? this : nullptr;
  }
  void IdentifierRead(serialization::IdentifierID,
                      IdentifierInfo *Identifier) override {
    if (Identifier->getName() == marker::Function)
      requestColumns();
  }

private:
  /// A precompiled template may have directives that were never read here.
  bool mayHaveDirectives() const {
    return hasParsedDirective(CI.getPreprocessor()) ||
           CI.getASTContext().getExternalSource();
  }

  void annotateDecl(Decl *D) {
    if (mayHaveDirectives())
      Finder.TraverseDecl(D);
  }

  CompilerInstance &CI;
  FunctionFinder Finder;
  std::vector<const CXXRecordDecl *> Lambdas;
  std::vector<FunctionDecl *> UsedFunctions;
};

/// A plugin runs in every action that parses, including implicit module builds.
class DirectivesAction : public PluginASTAction {
public:
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &CI,
                                                 StringRef) override {
    parseDirectives(CI.getPreprocessor());
    return std::make_unique<Consumer>(CI);
  }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &) override {
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<DirectivesAction>
    Registration("tessera", "Tessera's directives");
} // namespace

} // namespace tessera
