#include "clang-ext/pragmas/Attribute.h"
#include "clang-ext/Diagnostics.h"
#include "clang-ext/nests/LoopSyntax.h"
#include "clang-ext/pragmas/Values.h"
#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"
#include "llvm/Support/StringSaver.h"

using namespace clang;

namespace tessera {

constexpr const char *AttributeName = "tessera_directive";

namespace {
/// Writes the hint's value, which must be a positive constant. The directive is
/// encoded in an operand that is parsed but not evaluated:
///
///   __builtin_choose_expr(1, 1, ((void)("tile 3"), (void)("sizes 2"),
///                                (void)(32), (void)(N), 0))
///
/// Each keyword has the count of the items that belong to it. Names are
/// strings.
class ValueWriter {
public:
  explicit ValueWriter(Preprocessor &PP) : PP(PP) {}

  Tokens write(const ParsedDirective &Parsed) {
    Loc = Parsed.Loc;
    add({tok::kw___builtin_choose_expr, tok::l_paren});
    for (int Operand = 0; Operand < 2; ++Operand) {
      Stream.push_back(createLiteral(tok::numeric_constant, "1"));
      add({tok::comma});
    }
    add({tok::l_paren});
    size_t Count = 0;
    for (const ParsedClause &C : Parsed.Clauses)
      Count += 1 + C.Arguments.size();
    addString(getSpelling(Parsed.Kind) + " " + Twine(Count), Parsed.Loc);
    for (const ParsedClause &C : Parsed.Clauses) {
      addString(C.Syntax->Spelling + " " + Twine(C.Arguments.size()), C.Loc);
      for (Tokens Argument : C.Arguments) {
        if (C.Syntax->ArgKind == ArgumentKind::Name)
          addString(getIdentifierName(Argument.front()),
                    Argument.front().getLocation());
        else
          addItem(Argument, Argument.end()->getLocation());
      }
    }
    Stream.push_back(createLiteral(tok::numeric_constant, "0"));
    add({tok::r_paren, tok::r_paren, tok::eof});
    return Tokens(Stream).copy(PP.getPreprocessorAllocator());
  }

private:
  Token createToken(tok::TokenKind Kind) const {
    Token Tok;
    Tok.startToken();
    Tok.setKind(Kind);
    Tok.setLocation(Loc);
    if (const char *Keyword = tok::getKeywordSpelling(Kind))
      Tok.setIdentifierInfo(PP.getIdentifierInfo(Keyword));
    Tok.setFlag(Token::DisableExpand);
    return Tok;
  }

  Token createLiteral(tok::TokenKind Kind, const Twine &Text) const {
    StringRef Saved =
        llvm::StringSaver(PP.getPreprocessorAllocator()).save(Text);
    Token Tok = createToken(Kind);
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): see setLength.
    Tok.setLiteralData(Saved.data());
    Tok.setLength(Saved.size());
    return Tok;
  }

  void add(std::initializer_list<tok::TokenKind> Kinds) {
    for (tok::TokenKind Kind : Kinds)
      Stream.push_back(createToken(Kind));
  }

  void addItem(Tokens Item, SourceLocation End) {
    Loc = Item.front().getLocation();
    add({tok::l_paren, tok::kw_void, tok::r_paren, tok::l_paren});
    llvm::append_range(Stream, Item);
    Loc = End;
    add({tok::r_paren, tok::comma});
  }

  void addString(const Twine &Text, SourceLocation TextLoc) {
    Loc = TextLoc;
    addItem(createLiteral(tok::string_literal, "\"" + Text + "\""), TextLoc);
  }

  Preprocessor &PP;
  SourceLocation Loc;
  SmallVector<Token> Stream;
};
} // namespace

Token createAttributeToken(const ParsedDirective &Parsed, Preprocessor &PP) {
  auto *Hint = new (PP.getPreprocessorAllocator()) PragmaLoopHintInfo;
  Hint->Option.startToken();
  Hint->Option.setLocation(Parsed.Loc);
  Hint->PragmaName = Hint->Option;
  Hint->PragmaName.setKind(tok::identifier);
  Hint->PragmaName.setIdentifierInfo(PP.getIdentifierInfo(AttributeName));
  Hint->Toks = ValueWriter(PP).write(Parsed);

  Token Annotation;
  Annotation.startToken();
  Annotation.setKind(tok::annot_pragma_loop_hint);
  Annotation.setLocation(Parsed.Loc);
  Annotation.setAnnotationEndLoc(Parsed.Loc);
  Annotation.setAnnotationValue(Hint);
  return Annotation;
}

/// Decodes the output of `ValueWriter`. Empty if an expression has an error.
static SmallVector<Expr *> extractItems(Expr *Value) {
  auto *Choice = dyn_cast<ChooseExpr>(Value->IgnoreImplicit());
  if (!Choice || Choice->containsErrors())
    return {};
  auto Unwrap = [](Expr *Item) {
    return cast<CStyleCastExpr>(Item)->getSubExpr()->IgnoreParenImpCasts();
  };
  SmallVector<Expr *> Items;
  Expr *List = cast<BinaryOperator>(Choice->getRHS()->IgnoreParens())->getLHS();
  while (auto *Comma = dyn_cast<BinaryOperator>(List)) {
    Items.push_back(Unwrap(Comma->getRHS()));
    List = Comma->getLHS();
  }
  Items.push_back(Unwrap(List));
  std::reverse(Items.begin(), Items.end());
  return Items;
}

static StringRef getItemText(const Expr *Item) {
  return cast<StringLiteral>(Item->IgnoreParenImpCasts())->getString();
}

static StringRef getItemKeyword(const Expr *Item) {
  return getItemText(Item).split(' ').first;
}

static size_t getItemCount(const Expr *Item) {
  return std::stoul(getItemText(Item).split(' ').second.str());
}

static DirectiveKind getDirectiveKind(const Expr *FirstItem) {
  return *parseDirectiveKind(getItemKeyword(FirstItem));
}

void reportMissingLoop(DiagnosticsEngine &Diags, SourceLocation Loc,
                       DirectiveKind Kind) {
  Reporter(Diags).error(Loc, "expected a for, while or do loop after '%0'")
      << getSpelling(Kind);
}

namespace {
struct DirectiveAttribute : ParsedAttrInfo {
  DirectiveAttribute() {
    static constexpr Spelling Pragma[] = {
        {ParsedAttr::AS_Pragma, AttributeName}};
    Spellings = Pragma;
    HasCustomParsing = true;
    IsStmt = true;
  }

  AttrHandling handleStmtAttribute(Sema &S, Stmt *Subject,
                                   const ParsedAttr &Hint,
                                   Attr *&Result) const override {
    constexpr unsigned ValueOfHint = 3;
    Result = nullptr;
    SmallVector<Expr *> Items = extractItems(Hint.getArgAsExpr(ValueOfHint));
    if (Items.empty())
      return AttributeApplied;
    DirectiveKind Kind = getDirectiveKind(Items.front());
    if (isa<OMPExecutableDirective>(Subject))
      Reporter(S.getDiagnostics())
              .error(Hint.getLoc(),
                     "'%0' cannot stand above an OpenMP directive; write it "
                     "below, right above its loop")
          << getSpelling(Kind);
    else if (!isLoop(Subject))
      reportMissingLoop(S.getDiagnostics(), Hint.getLoc(), Kind);
    else
      Result =
          AnnotateAttr::CreateImplicit(S.Context, AttributeName, Items.data(),
                                       Items.size(), Hint.getRange());
    return AttributeApplied;
  }
};

const ParsedAttrInfoRegistry::Add<DirectiveAttribute>
    Registration(AttributeName, "Tessera's directives");
} // namespace

bool isDirectiveAttribute(const Attr *A) {
  const auto *Annotation = dyn_cast<AnnotateAttr>(A);
  return Annotation && Annotation->isImplicit() &&
         Annotation->getAnnotation() == AttributeName;
}

std::optional<WrittenDirective> readAttribute(const Attr &A,
                                              ASTContext &Context) {
  const auto &Annotation = cast<AnnotateAttr>(A);
  ArrayRef<Expr *> Items(Annotation.args_begin(), Annotation.args_end());
  WrittenDirective D{getDirectiveKind(Items.front()),
                     Items.front()->getBeginLoc()};
  // A template drops, with an error, an item that it cannot instantiate.
  if (getItemCount(Items.front()) != Items.size() - 1)
    return std::nullopt;
  Items.consume_front();
  while (!Items.empty()) {
    const Expr *Head = Items.consume_front();
    Clause C{findClause(D.Kind, getItemKeyword(Head)), Head->getBeginLoc()};
    size_t Count = getItemCount(Head);
    for (Expr *Item : Items.take_front(Count)) {
      Argument &Value = C.Arguments.emplace_back();
      Value.Loc = Item->getBeginLoc();
      if (C.Syntax->ArgKind == ArgumentKind::Name)
        Value.Name = getItemText(Item);
      else if (!evaluateLastArgument(Item, D.Kind, C, Context))
        return std::nullopt;
    }
    Items = Items.drop_front(Count);
    D.Clauses.push_back(std::move(C));
  }
  return D;
}

} // namespace tessera
