#include "polyhedral/directives/Directive.h"
#include "polyhedral/directives/Format.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace tessera {

ArrayRef<StringRef> getDirectiveSpellings() {
  static constexpr StringRef Spellings[] = {"id",
                                            "tile",
                                            "pack",
                                            "interchange",
                                            "reverse",
                                            "unrolling",
                                            "unrollingandjam",
                                            "fuse",
                                            "fission",
                                            "skew",
                                            "parallelize_thread",
                                            "keep"};
  return Spellings;
}

StringRef getSpelling(DirectiveKind Kind) {
  return getDirectiveSpellings()[static_cast<size_t>(Kind)];
}

std::optional<DirectiveKind> parseDirectiveKind(StringRef Spelling) {
  ArrayRef<StringRef> Spellings = getDirectiveSpellings();
  const StringRef *Found = find(Spellings, Spelling);
  if (Found == Spellings.end())
    return std::nullopt;
  return static_cast<DirectiveKind>(Found - Spellings.begin());
}

using Operands = ArrayRef<MDOperand>;

static bool readOperand(const Metadata *Source, std::string &Name) {
  const auto *String = dyn_cast_or_null<MDString>(Source);
  if (String)
    Name = String->getString();
  return !Name.empty();
}

static bool readOperand(const Metadata *Source, int64_t &Number) {
  const auto *Constant = mdconst::dyn_extract_or_null<ConstantInt>(Source);
  if (!Constant || Constant->getBitWidth() > 64)
    return false;
  Number = Constant->getSExtValue();
  return true;
}

static bool readOperand(const Metadata *Source, DebugLoc &Location) {
  Location = dyn_cast_or_null<DILocation>(Source);
  return static_cast<bool>(Location);
}

template <typename T> static bool readSingleOperand(Operands Source, T &Value) {
  return Source.size() == 1 && readOperand(Source.front(), Value);
}

template <typename T>
static bool readList(Operands Source, std::vector<T> &List) {
  return List.empty() && !Source.empty() &&
         Source.size() <= limit::ClauseArguments &&
         all_of(Source, [&](const Metadata *Operand) {
           return readOperand(Operand, List.emplace_back());
         });
}

static bool readFlag(Operands Source, bool &Flag) {
  Flag = true;
  return Source.empty();
}

static bool readField(StringRef Key, Operands Values, Directive &D) {
  if (Key == field::Location)
    return readSingleOperand(Values, D.Location);
  if (Key == field::Unchecked)
    return readFlag(Values, D.Unchecked);
  if (Key == field::Heap)
    return readFlag(Values, D.OnHeap);
  if (Key == field::Loops)
    return readList(Values, D.Loops);
  if (Key == field::Ids)
    return readList(Values, D.Ids);
  if (Key == field::TileIds)
    return readList(Values, D.TileIds);
  if (Key == field::Permutation)
    return readList(Values, D.Permutation);
  if (Key == field::SplitAt)
    return readList(Values, D.SplitAt);
  if (Key == field::Arrays)
    return readList(Values, D.Arrays);
  if (Key == field::Sizes)
    return readList(Values, D.Sizes) && all_of(D.Sizes, [](int64_t Size) {
             return Size >= 1 && Size <= limit::TileSize;
           });
  int64_t Number = 0;
  if (!readSingleOperand(Values, Number))
    return false;
  if (Key == field::Factor) {
    D.Factor = Number;
    int64_t MinFactor = D.Kind == DirectiveKind::Skew ? -limit::Factor : 1;
    return Number != 0 && Number >= MinFactor && Number <= limit::Factor;
  }
  D.Alignment = Number;
  return Key == field::Align && isPowerOf2_64(D.Alignment) &&
         D.Alignment <= limit::Alignment;
}

/// Returns the required field that `D` lacks, or an empty string.
static StringRef findMissingField(const Directive &D) {
  if (D.Kind == DirectiveKind::Id && D.Ids.size() != 1)
    return field::Ids;
  if (D.Kind == DirectiveKind::Pack && D.Arrays.empty())
    return field::Arrays;
  if (D.Kind == DirectiveKind::Interchange && D.Permutation.empty())
    return field::Permutation;
  if (D.Kind == DirectiveKind::Skew && !D.Factor)
    return field::Factor;
  return {};
}

static Error createMalformedError(const Twine &Cause) {
  return createStringError("malformed loop metadata: " + Cause);
}

static Expected<Directive> readDirective(Operands Source) {
  std::string Name;
  if (Source.empty() || !readOperand(Source.front(), Name))
    return createMalformedError("a directive has no name");
  std::optional<DirectiveKind> Kind = parseDirectiveKind(Name);
  if (!Kind)
    return createMalformedError("unknown directive '" + Name + "'");

  Directive D;
  D.Kind = *Kind;
  for (const Metadata *Field : Source.drop_front()) {
    StringRef Key = getTupleKey(Field);
    if (Key.empty() ||
        !readField(Key, cast<MDNode>(Field)->operands().drop_front(), D))
      return createMalformedError("bad field '" + Key + "' in '" + Name + "'");
  }
  if (StringRef Missing = findMissingField(D); !Missing.empty())
    return createMalformedError("'" + Name + "' needs the field '" + Missing +
                                "'");
  return D;
}

static bool isTesseraProperty(const Metadata *Property) {
  return getTupleKey(Property).starts_with(property::Prefix);
}

Expected<LoopDirectives> readDirectives(const MDNode *LoopID) {
  LoopDirectives Result;
  if (!LoopID)
    return Result;
  for (const Metadata *Property : LoopID->operands()) {
    if (!isTesseraProperty(Property))
      continue;
    StringRef Key = getTupleKey(Property);
    Operands Values = cast<MDNode>(Property)->operands().drop_front();
    if (Key == property::Directive) {
      Expected<Directive> D = readDirective(Values);
      if (!D)
        return D.takeError();
      Result.Stack.push_back(std::move(*D));
    } else if (Key != property::Counter ||
               !readSingleOperand(Values, Result.Counter)) {
      return createMalformedError("bad property '" + Key + "'");
    }
  }
  if (Result.Stack.size() > limit::DirectivesOnLoop)
    return createMalformedError("more than " + Twine(limit::DirectivesOnLoop) +
                                " directives on a loop");
  return Result;
}

bool hasDirectives(const Function &F) {
  return any_of(F, [](const BasicBlock &Block) {
    const MDNode *ID = getLoopID(Block);
    return ID && any_of(ID->operands(), [](const Metadata *Property) {
             return getTupleKey(Property) == property::Directive;
           });
  });
}

static void eraseMarkers(Function &F) {
  if (!F.getParent()->getFunction(ArrayMarkerName))
    return;
  SmallVector<WeakTrackingVH> Addresses;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (std::optional<ArrayMarker> Marker = readArrayMarker(I)) {
      Addresses.emplace_back(Marker->Address);
      I.eraseFromParent();
    }
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Addresses);
}

void eraseDirectives(Function &F) {
  eraseMarkers(F);
  dropLoopProperties(F, isTesseraProperty);
}

} // namespace tessera
