#include "clang-ext/pragmas/Parser.h"
#include "clang-ext/Diagnostics.h"
#include "polyhedral/directives/Format.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace tessera {

StringRef getIdentifierName(const Token &Tok) {
  return !Tok.isAnnotation() && Tok.getIdentifierInfo()
             ? Tok.getIdentifierInfo()->getName()
             : StringRef();
}

/// Whether the `<` that `Rest` follows is closed, as a template's would be.
static bool opensTemplateArguments(Tokens Rest) {
  int Depth = 0;
  for (const Token &Tok : Rest) {
    Depth += Tok.is(tok::l_paren) - Tok.is(tok::r_paren);
    if (Depth < 0 || (Depth == 0 && Tok.is(tok::question)))
      return false;
    if (Depth == 0 && Tok.isOneOf(tok::greater, tok::greatergreater))
      return true;
  }
  return false;
}

namespace {
/// Each step returns false after reporting an error.
class Parser {
public:
  Parser(Tokens Line, Preprocessor &PP)
      : Rest(Line), PP(PP), Report(PP.getDiagnostics()) {}

  std::optional<ParsedDirective> parse() {
    if (!parseHead())
      return std::nullopt;
    while (peek().isNot(tok::eod))
      if (!parseClause())
        return std::nullopt;
    if (!checkRequiredClauses())
      return std::nullopt;
    return Result;
  }

private:
  const Token &peek() const { return Rest.front(); }
  const Token &consume() {
    const Token &Tok = Rest.consume_front();
    PreviousLoc = Tok.getLocation();
    return Tok;
  }
  bool consumeWord(StringRef Word) {
    if (getIdentifierName(peek()) != Word)
      return false;
    consume();
    return true;
  }
  StringRef getDirectiveName() const { return getSpelling(Result.Kind); }

  bool hasClause(StringRef Spelling) const {
    return llvm::any_of(Result.Clauses, [&](const ParsedClause &C) {
      return C.Syntax->Spelling == Spelling;
    });
  }

  /// Parses up to the first clause that has a keyword.
  bool parseHead() {
    if (!consumeWord("tessera"))
      consumeWord("clang");
    if (consumeWord("loop") && peek().is(tok::l_paren) &&
        !parseArguments(*findClause(Result.Kind, "loop"), PreviousLoc))
      return false;

    StringRef Word = getIdentifierName(peek());
    Result.Loc = peek().getLocation();
    if (Word.empty()) {
      Report.error(Result.Loc, "expected a directive: %0")
          << formatAlternatives(getDirectiveSpellings());
      return false;
    }
    std::optional<DirectiveKind> Kind = parseDirectiveKind(Word);
    if (!Kind) {
      Report.reportUnknown(Result.Loc, "directive", Word,
                           getDirectiveSpellings());
      return false;
    }
    consume();
    Result.Kind = *Kind;
    if (*Kind == DirectiveKind::Id)
      return parseArguments(*findClause(*Kind, "id"), Result.Loc);
    if (*Kind == DirectiveKind::Tile && peek().is(tok::l_paren))
      return parseArguments(*findClause(*Kind, "sizes"), Result.Loc);
    return true;
  }

  SmallVector<StringRef> getSuggestedClauses() const {
    SmallVector<StringRef> Spellings;
    for (const ClauseSyntax *Syntax : getClauses(Result.Kind))
      if (!Syntax->IsCompatibilityOnly && Syntax->Field != field::Loops &&
          Syntax->Spelling != getDirectiveName())
        Spellings.push_back(Syntax->Spelling);
    return Spellings;
  }

  bool parseClause() {
    StringRef Word = getIdentifierName(peek());
    SourceLocation Loc = peek().getLocation();
    if (Word.empty()) {
      reportMissingKeyword();
      return false;
    }
    const ClauseSyntax *Syntax = findClause(Result.Kind, Word);
    if (!Syntax && parseDirectiveKind(Word)) {
      Report.error(Loc, "'%0' is a directive, and needs a pragma of its own")
          << Word;
      return false;
    }
    if (!Syntax) {
      Report.reportUnknown(Loc, "'" + getDirectiveName() + "' clause", Word,
                           getSuggestedClauses());
      return false;
    }
    if (Syntax->Field == field::Loops) {
      Report.error(Loc, "loops are named before the directive: write '#pragma "
                        "tessera loop(...) %0'")
          << getDirectiveName();
      return false;
    }
    consume();
    if (!checkClauseConflicts(*Syntax, Loc))
      return false;
    if (Syntax->ArgKind != ArgumentKind::None)
      return parseArguments(*Syntax, Loc);
    Result.Clauses.push_back({Syntax, Loc});
    return true;
  }

  void reportMissingKeyword() {
    SourceLocation Loc = peek().getLocation();
    SmallVector<StringRef> Spellings = getSuggestedClauses();
    auto Error = Report.error(Loc, "expected a clause of '%0': %1");
    Error << getDirectiveName() << formatAlternatives(Spellings);
    if (peek().isOneOf(tok::comma, tok::semi))
      Error << FixItHint::CreateRemoval(Loc);
    else if (peek().is(tok::l_paren) && PreviousLoc == Result.Loc &&
             Spellings.size() > 1)
      Error << FixItHint::CreateInsertion(Loc, (" " + Spellings[0]).str());
  }

  bool checkClauseConflicts(const ClauseSyntax &Syntax, SourceLocation Loc) {
    for (const ParsedClause &Earlier : Result.Clauses) {
      const ClauseSyntax &Other = *Earlier.Syntax;
      auto IsPair = [&](StringRef A, StringRef B) {
        return std::minmax(A, B) ==
               std::minmax(Syntax.Spelling, Other.Spelling);
      };
      if (&Other == &Syntax) {
        Report.error(Loc, "'%0' is given twice") << Syntax.Spelling;
        return false;
      }
      if ((!Syntax.Field.empty() && Other.Field == Syntax.Field) ||
          IsPair("factor", "full") || IsPair("split_at", "autofission")) {
        Report.error(Loc, "'%0' cannot be combined with '%1'")
            << Syntax.Spelling << Other.Spelling;
        return false;
      }
    }
    return true;
  }

  /// Clang's parser does not recover from `(::` in C.
  bool isInvalidInArgument(const Token &Tok) const {
    return Tok.isOneOf(tok::eod, tok::semi, tok::l_brace, tok::r_brace) ||
           (Tok.is(tok::coloncolon) && !PP.getLangOpts().CPlusPlus);
  }

  /// Consumes tokens up to the clause's next comma or closing parenthesis.
  Tokens consumeArgument() {
    const Token *First = Rest.data();
    int Brackets = 0, Angles = 0;
    while (!isInvalidInArgument(peek())) {
      if (Brackets == 0 && (peek().isOneOf(tok::r_paren, tok::r_square) ||
                            (peek().is(tok::comma) && Angles <= 0)))
        break;
      const Token &Tok = consume();
      Brackets += Tok.isOneOf(tok::l_paren, tok::l_square) -
                  Tok.isOneOf(tok::r_paren, tok::r_square);
      if (Brackets == 0 && PP.getLangOpts().CPlusPlus)
        Angles = std::max(
            0, Angles + (Tok.is(tok::less) && opensTemplateArguments(Rest)) -
                   Tok.is(tok::greater) - 2 * Tok.is(tok::greatergreater));
    }
    return {First, Rest.data()};
  }

  bool parseArguments(const ClauseSyntax &Syntax, SourceLocation Loc) {
    if (peek().isNot(tok::l_paren)) {
      Report.error(peek().getLocation(), "expected '(' after '%0'")
          << Syntax.Spelling;
      return false;
    }
    ParsedClause Parsed{&Syntax, Loc};
    do {
      consume();
      Parsed.Arguments.push_back(consumeArgument());
      if (!checkArgument(Parsed))
        return false;
    } while (peek().is(tok::comma));
    if (peek().isNot(tok::r_paren)) {
      auto Error = Report.error(peek().getLocation(), "expected ')'");
      if (peek().is(tok::eod))
        Error << FixItHint::CreateInsertion(PP.getLocForEndOfToken(PreviousLoc),
                                            ")");
      return false;
    }
    consume();

    if (Syntax.ArgKind == ArgumentKind::Ignored)
      Report.warning(Loc, "'%0' is ignored: Tessera lays out the buffer itself")
          << Syntax.Spelling;
    if (Syntax.ArgKind == ArgumentKind::Ignored ||
        Syntax.ArgKind == ArgumentKind::Word)
      Parsed.Arguments.clear();
    Result.Clauses.push_back(Parsed);
    return true;
  }

  /// Checks the argument that was parsed last.
  bool checkArgument(const ParsedClause &Parsed) {
    const ClauseSyntax &Syntax = *Parsed.Syntax;
    Tokens Argument = Parsed.Arguments.back();
    SourceLocation Loc = Argument.data()->getLocation();
    unsigned Max = Syntax.IsVariadic ? limit::ClauseArguments : 1;
    StringRef Word = getIdentifierName(*Argument.data());
    if (Parsed.Arguments.size() > Max)
      Report.error(Loc, "'%0' takes %plural{1:one argument|:at most %1 "
                        "arguments}1")
          << Syntax.Spelling << Max;
    else if (Syntax.ArgKind == ArgumentKind::Word && Word != Syntax.Word)
      Report.error(Loc, "expected '%0'") << Syntax.Word;
    else if (Syntax.ArgKind == ArgumentKind::Name && Word.empty())
      Report.error(Loc, "expected a loop's name");
    else if (Argument.empty())
      Report.error(Loc, "expected %select{an expression|an array}0")
          << (Syntax.ArgKind == ArgumentKind::Array);
    else if (Argument.size() > 1 && (Syntax.ArgKind == ArgumentKind::Name ||
                                     Syntax.ArgKind == ArgumentKind::Word))
      Report.error(Argument[1].getLocation(), "expected ',' or ')'");
    else
      return true;
    return false;
  }

  bool checkRequiredClauses() {
    bool Unrolls = Result.Kind == DirectiveKind::Unroll ||
                   Result.Kind == DirectiveKind::UnrollAndJam;
    StringRef Missing;
    if (Result.Kind == DirectiveKind::Pack && !hasClause("array"))
      Missing = "'array(...)'";
    else if (Result.Kind == DirectiveKind::Skew && !hasClause("factor"))
      Missing = "'factor(...)'";
    else if (Unrolls && !hasClause("factor") && !hasClause("full"))
      Missing = "'factor(...)' or 'full'";
    if (!Missing.empty())
      Report.error(Result.Loc, "'%0' needs %1")
          << getDirectiveName() << Missing;
    return Missing.empty();
  }

  Tokens Rest;
  SourceLocation PreviousLoc;
  Preprocessor &PP;
  Reporter Report;
  ParsedDirective Result;
};
} // namespace

std::optional<ParsedDirective> parseDirective(Tokens Line, Preprocessor &PP) {
  return Parser(Line, PP).parse();
}

} // namespace tessera
