#include "clang-ext/pragmas/Pragmas.h"
#include "clang-ext/Diagnostics.h"
#include "clang-ext/pragmas/Attribute.h"
#include "clang-ext/pragmas/Parser.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace tessera {

constexpr llvm::StringLiteral EmptyPragma = "__tessera_empty";

namespace {
/// Lexes ahead of the preprocessor without changing its position.
class Lookahead {
public:
  explicit Lookahead(Preprocessor &PP)
      : Lookahead(PP, *static_cast<Lexer *>(PP.getCurrentLexer())) {}

  const Token &getToken() const { return Tok; }
  StringRef getWord() const { return getIdentifierName(Tok); }
  bool isMacro() const {
    return !getWord().empty() && PP.isMacroDefined(getWord());
  }

  void advance() {
    Raw.LexFromRawLexer(Tok);
    if (Tok.is(tok::raw_identifier))
      PP.LookUpIdentifierInfo(Tok);
  }
  bool consume(StringRef Word) { return advanceIf(getWord() == Word); }
  bool consume(tok::TokenKind Kind) { return advanceIf(Tok.is(Kind)); }

  /// Advances from inside a pragma to the first token outside any pragma.
  void skipPragmas() {
    do {
      while (!Tok.isOneOf(tok::eod, tok::eof))
        advance();
      advance();
      if (Tok.isNot(tok::hash))
        return;
      Raw.setParsingPreprocessorDirective(true);
      advance();
    } while (getWord() == "pragma");
    // The token after any other preprocessor directive is unknown to a raw
    // lexer.
    Tok.startToken();
    Tok.setKind(tok::hash);
  }

private:
  Lookahead(Preprocessor &PP, Lexer &Current)
      : PP(PP),
        Raw(Current.isPragmaLexer() ? SourceLocation() : Current.getFileLoc(),
            PP.getLangOpts(), Current.getBuffer().begin(),
            Current.getBufferLocation(), Current.getBuffer().end()) {
    Raw.setParsingPreprocessorDirective(true);
    advance();
  }

  bool advanceIf(bool Matches) {
    if (Matches)
      advance();
    return Matches;
  }

  Preprocessor &PP;
  Lexer Raw;
  Token Tok;
};
} // namespace

static bool startsLoop(const Token &Tok) {
  return Tok.isOneOf(tok::kw_for, tok::kw_while, tok::kw_do);
}

static bool isDirective(Preprocessor &PP) {
  Lookahead Scanner(PP);
  if (Scanner.consume("tessera") || Scanner.consume("tile"))
    return true;
  if (Scanner.consume("pack")) {
    if (Scanner.consume("array"))
      return true;
    bool HasClause = !Scanner.getWord().empty() && !Scanner.isMacro();
    Scanner.advance();
    return HasClause && Scanner.consume(tok::l_paren);
  }
  return Scanner.consume("clang") && Scanner.consume("loop") &&
         (Scanner.consume(tok::l_paren) ||
          parseDirectiveKind(Scanner.getWord()));
}

/// Detects `#pragma pack(b)` above a loop, which is invalid for Clang too.
static bool lacksArrayKeyword(Preprocessor &PP) {
  Lookahead Scanner(PP);
  if (!Scanner.consume("pack") || !Scanner.consume(tok::l_paren) ||
      Scanner.getWord().empty() || Scanner.isMacro() ||
      llvm::is_contained({"push", "pop", "show"}, Scanner.getWord()))
    return false;
  Scanner.skipPragmas();
  return startsLoop(Scanner.getToken());
}

/// Whether the next statement is certainly not a loop. Outside a function,
/// Clang's parser would report only a generic syntax error.
static bool lacksLoop(Preprocessor &PP) {
  Lookahead Scanner(PP);
  Scanner.skipPragmas();
  return !startsLoop(Scanner.getToken()) && !Scanner.isMacro() &&
         !Scanner.getToken().isOneOf(tok::hash, tok::l_square,
                                     tok::kw___attribute);
}

/// Reads to the end of the pragma. Macros are expanded only in arguments, so
/// one named `sizes` or `malloc` does not replace a keyword.
static SmallVector<Token> readLine(Preprocessor &PP) {
  SmallVector<Token> Line;
  int Depth = 0;
  StringRef Keyword;
  do {
    Token &Tok = Line.emplace_back();
    if (Depth > 0 && Keyword != "allocate" && Keyword != "peel")
      PP.Lex(Tok);
    else
      PP.LexUnexpandedToken(Tok);
    Tok.setFlag(Token::DisableExpand);
    if (Depth == 0 && Tok.isNot(tok::l_paren))
      Keyword = getIdentifierName(Tok);
    Depth += Tok.is(tok::l_paren) - Tok.is(tok::r_paren);
  } while (!Line.back().isOneOf(tok::eod, tok::eof));
  Line.back().setKind(tok::eod);
  return Line;
}

static void enterTokens(Preprocessor &PP, Tokens Stream) {
  PP.EnterTokenStream(Stream.copy(PP.getPreprocessorAllocator()),
                      /*DisableMacroExpansion=*/true, /*IsReinject=*/false);
}

namespace {
/// Clang selects a handler by a pragma's first tokens, which is ambiguous for
/// `pack` and `clang loop`. So this consumes Tessera's pragmas before that
/// dispatch, and substitutes an empty pragma.
class DirectiveReader : public PPCallbacks {
public:
  explicit DirectiveReader(Preprocessor &PP) : PP(PP) {}

  void PragmaDirective(SourceLocation,
                       PragmaIntroducerKind Introducer) override {
    if (Introducer == PIK___pragma)
      return;
    if (isDirective(PP))
      readDirective(Introducer == PIK_HashPragma && lacksLoop(PP));
    else if (Introducer == PIK_HashPragma && lacksArrayKeyword(PP))
      suggestArrayKeyword();
  }

private:
  void readDirective(bool LacksLoop) {
    SmallVector<Token> Line = readLine(PP);
    std::optional<ParsedDirective> Parsed = parseDirective(Line, PP);
    if (Parsed && LacksLoop)
      reportMissingLoop(PP.getDiagnostics(), Parsed->Loc, Parsed->Kind);
    else if (Parsed)
      enterTokens(PP, createAttributeToken(*Parsed, PP));
    leaveEmptyPragma(Line.back());
  }

  void suggestArrayKeyword() {
    SmallVector<Token> Line = readLine(PP);
    PP.Diag(Line[2], diag::warn_pragma_invalid_action) << "pack";
    Reporter(PP.getDiagnostics())
            .note(Line[1].getLocation(),
                  "to copy an array for this loop, write 'pack array(%0)'")
        << getIdentifierName(Line[2])
        << FixItHint::CreateInsertion(Line[1].getLocation(), " array");
    leaveEmptyPragma(Line.back());
  }

  void leaveEmptyPragma(const Token &End) {
    Token Name = End;
    Name.setKind(tok::identifier);
    Name.setIdentifierInfo(PP.getIdentifierInfo(EmptyPragma));
    enterTokens(PP, Name);
  }

  Preprocessor &PP;
};

class MacroExpander : public PPCallbacks {
public:
  explicit MacroExpander(Preprocessor &PP) : PP(PP) {}

  void PragmaDirective(SourceLocation,
                       PragmaIntroducerKind Introducer) override {
    if (Introducer != PIK___pragma && isDirective(PP))
      enterTokens(PP, readLine(PP));
  }

private:
  Preprocessor &PP;
};
} // namespace

void parseDirectives(Preprocessor &PP) {
  PP.AddPragmaHandler(new EmptyPragmaHandler(EmptyPragma));
  PP.addPPCallbacks(std::make_unique<DirectiveReader>(PP));
}

bool hasParsedDirective(const Preprocessor &PP) {
  const IdentifierTable &Identifiers = PP.getIdentifierTable();
  return Identifiers.find(EmptyPragma) != Identifiers.end();
}

void expandMacrosInDirectives(Preprocessor &PP) {
  PP.addPPCallbacks(std::make_unique<MacroExpander>(PP));
}

} // namespace tessera
