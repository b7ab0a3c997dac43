#include "polyhedral/lower/Ast.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace tessera {
namespace {

class Printer {
public:
  Printer(const Nest &N, raw_ostream &Out) : N(N), Out(Out) {}
  void print(const Block &Nodes);

private:
  void print(const For &Loop);
  void print(const If &Branch);
  void print(const VectorStatement &Stmt);
  void printBody(const Block &Nodes);
  const std::string &declareVariable(const Loop &L);
  raw_ostream &startLine() { return Out.indent(2 * Level); }

  const Nest &N;
  raw_ostream &Out;
  std::vector<std::string> Variables;
  unsigned Level = 0;
};

} // namespace

const std::string &Printer::declareVariable(const Loop &L) {
  std::string Name = L.Name.empty() ? "loop" : L.Name;
  if (is_contained(Variables, Name))
    Name += utostr(Variables.size());
  return Variables.emplace_back(std::move(Name));
}

void Printer::printBody(const Block &Nodes) {
  ++Level;
  print(Nodes);
  --Level;
}

void Printer::print(const For &Loop) {
  if (Loop.Source->Kind == Loop::Parallel)
    startLine() << "#pragma omp parallel for\n";
  if (Loop.Source->Kind == Loop::Unrolled && Loop.Bounds.Low.getAsConstant() &&
      Loop.Bounds.High.getAsConstant())
    startLine() << "#pragma unroll\n";
  std::string Name = declareVariable(*Loop.Source);
  startLine() << "for (long " << Name << " = "
              << Loop.Bounds.Low.print(Variables) << "; " << Name
              << " <= " << Loop.Bounds.High.print(Variables) << "; " << Name;
  if (Loop.Source->HasOverlappedTail)
    Out << " += lanes) {\n";
  else
    Out << "++) {\n";
  printBody(Loop.Body);
  startLine() << "}\n";
  Variables.pop_back();
}

void Printer::print(const If &Branch) {
  startLine() << "if (" << Branch.Condition.print(Variables) << ") {";
  if (Branch.Label)
    Out << " // " << Branch.Label;
  Out << '\n';
  printBody(Branch.Then);
  if (!Branch.Else.empty()) {
    startLine() << "} else {\n";
    printBody(Branch.Else);
  }
  startLine() << "}\n";
}

void Printer::print(const VectorStatement &Stmt) {
  SmallVector<std::string> Annotations;
  for (const Axis &A : Stmt.Axes)
    Annotations.push_back(
        declareVariable(*A.Source) + ": " + itostr(A.Extent / A.Width) +
        (A.Width > 1 ? " x " + itostr(A.Width) + " lanes" : " unrolled"));
  SmallVector<std::string> Reads;
  std::string Target;
  for (auto [Op, Lowered] : zip(Stmt.Source->Ops, Stmt.Ops)) {
    if (!Op.Element)
      continue;
    const std::string &Name = N.Arrays[Op.Element->Array].Name;
    std::string Text = Name.empty() ? "value" : Name;
    for (const Expr &Subscript : Lowered.Subscripts)
      Text += "[" + Subscript.print(Variables) + "]";
    if (Op.writes())
      Target = Text;
    else
      Reads.push_back(Text);
  }
  if (any_of(Stmt.Ops, [](const LoweredOp &Op) { return !Op.Mask.isTrue(); }))
    Annotations.emplace_back("masked");

  startLine() << Target << " = ";
  if (Stmt.Source->ToOriginal)
    Out << 'S' << Stmt.Source->Original;
  else
    Out << "copy";
  Out << '(' << join(Reads, ", ") << ");";
  if (!Annotations.empty())
    Out << " // " << join(Annotations, ", ");
  Out << '\n';
  Variables.resize(Variables.size() - Stmt.Axes.size());
}

void Printer::print(const Block &Nodes) {
  for (const AstNode &C : Nodes)
    std::visit([&](const auto &Content) { print(Content); }, C.Content);
}

/// Returns the location of the first source loop, at any depth of `Nodes`.
static const DILocation *findStartLocation(const Body &Nodes) {
  const DILocation *First = nullptr;
  for (const Node &Child : Nodes)
    if (const Loop *L = Child.getLoop())
      for (const DILocation *Location :
           {getOutermostLocation(L->Location), findStartLocation(L->Children)})
        if (Location && (!First || Location->getLine() < First->getLine()))
          First = Location;
  return First;
}

void print(const Nest &N, const Block &Loops, raw_ostream &Out) {
  if (const DILocation *Start = findStartLocation(N.Root))
    Out << "// " << Start->getScope()->getSubprogram()->getName() << ", line "
        << Start->getLine() << '\n';
  Printer(N, Out).print(Loops);
}

} // namespace tessera
