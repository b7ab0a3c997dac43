#include "polyhedral/model/Nest.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace tessera {

std::optional<Polynomial> Array::getByteStride(const Access &Element,
                                               unsigned Dim) const {
  Polynomial Bytes;
  for (auto [Subscript, Stride] : zip(Element.Subscripts, Strides)) {
    std::optional<int64_t> Steps = getCoefficient(Subscript, Dim);
    if (!Steps)
      return std::nullopt;
    Bytes = Bytes + Stride * *Steps;
  }
  return Bytes;
}

bool Loop::isInnermost() const {
  return none_of(Children, [](const Node &Child) { return Child.getLoop(); });
}

ArrayId Nest::addArray(Array A) {
  Arrays.push_back(std::move(A));
  return Arrays.size() - 1;
}

Loop Nest::createLoop(std::string Name) {
  ++LoopCount;
  return {.Id = LoopCount, .DimensionId = LoopCount, .Name = std::move(Name)};
}

template <typename BodyType, typename PlacedType>
static void appendStatements(BodyType &Nodes, PlacedType Path,
                             std::vector<PlacedType> &Result) {
  for (auto &Child : Nodes) {
    Path.Stmt = Child.getStatement();
    if (Path.Stmt) {
      Result.push_back(Path);
      continue;
    }
    Path.Loops.push_back(Child.getLoop());
    appendStatements(Child.getLoop()->Children, Path, Result);
    Path.Loops.pop_back();
  }
}

std::vector<StatementPath> collectStatements(Body &Nodes) {
  std::vector<StatementPath> Result;
  appendStatements(Nodes, StatementPath{}, Result);
  return Result;
}

std::vector<ConstStatementPath> collectStatements(ArrayRef<Node> Nodes) {
  std::vector<ConstStatementPath> Result;
  appendStatements(Nodes, ConstStatementPath{}, Result);
  return Result;
}

std::vector<StatementPath> collectStatementsUnder(Loop &Root) {
  std::vector<StatementPath> All;
  appendStatements(Root.Children, StatementPath{nullptr, {&Root}}, All);
  return All;
}

StatementPath findDeepestStatement(Loop &Root) {
  std::vector<StatementPath> All = collectStatementsUnder(Root);
  return *std::ranges::max_element(All, {}, [](const StatementPath &P) {
    return std::pair(P.Loops.size(), P.Stmt->getWeight());
  });
}

static void appendLoops(LoopCursor Cursor, std::vector<LoopCursor> &Result) {
  for (auto [Position, Child] : enumerate(*Cursor.Siblings))
    if (Loop *L = Child.getLoop()) {
      Cursor.Index = Position;
      Result.push_back(Cursor);
      LoopCursor InnerCursor{&L->Children, 0, Cursor.OuterLoops};
      InnerCursor.OuterLoops.push_back(L);
      appendLoops(InnerCursor, Result);
    }
}

std::vector<LoopCursor> collectLoops(Body &Nodes) {
  std::vector<LoopCursor> Result;
  appendLoops({&Nodes, 0, {}}, Result);
  return Result;
}

LoopCursor findLoop(Nest &N, unsigned Id) {
  for (const LoopCursor &Cursor : collectLoops(N.Root))
    if (Cursor.getLoop().Id == Id)
      return Cursor;
  throwRejection("the loop is empty, or an earlier directive removed it");
}

isl::set getIterations(const Loop &L, unsigned Depth) {
  if (L.Iterations)
    return *L.Iterations;
  std::optional<isl::set> Union;
  for (const Node &Child : L.Children) {
    isl::set Part = projectApproximately(
        Child.getLoop() ? getIterations(*Child.getLoop(), Depth + 1)
                        : Child.getStatement()->Domain,
        Depth + 1);
    Union = Union ? Union->unite(Part) : Part;
  }
  if (!Union)
    throwRejection("the loop is empty");
  return Union->coalesce();
}

void removeEmptyNodes(Body &Nodes) {
  for (Node &Child : Nodes)
    if (Loop *L = Child.getLoop())
      removeEmptyNodes(L->Children);
  std::erase_if(Nodes, [](const Node &Child) {
    return Child.getLoop() ? Child.getLoop()->Children.empty()
                           : Child.getStatement()->Domain.is_empty();
  });
}

void alignParameters(Nest &N) {
  isl::space Space = N.Assumed.space();
  auto Normalize = [&](isl::set &Set) {
    Set = alignParameters(Set.gist_params(N.Assumed), Space).coalesce();
  };
  for (const LoopCursor &Cursor : collectLoops(N.Root))
    if (std::optional<isl::set> &Iterations = Cursor.getLoop().Iterations)
      Normalize(*Iterations);
  for (const StatementPath &P : collectStatements(N.Root)) {
    Normalize(P.Stmt->Domain);
    for (Operation &Op : P.Stmt->Ops) {
      if (Op.Domain)
        Normalize(*Op.Domain);
      if (Op.Function)
        Op.Function = alignParameters(*Op.Function, Space);
      if (Op.Element)
        for (isl::pw_aff &Subscript : Op.Element->Subscripts)
          Subscript = alignParameters(Subscript, Space);
    }
  }
}

static void print(const Nest &N, const Body &Nodes, unsigned Indent,
                  raw_ostream &Out) {
  static constexpr const char *Kinds[] = {
      "loop", "unrolled", "parallel", "rows", "lanes", "steps", "turns"};
  for (const Node &Child : Nodes) {
    if (const Loop *L = Child.getLoop()) {
      Out.indent(Indent) << Kinds[L->Kind] << ' ' << L->Name;
      if (L->Extent)
        Out << " of " << L->Extent;
      Out << '\n';
      print(N, L->Children, Indent + 2, Out);
      continue;
    }
    const Statement &S = *Child.getStatement();
    Out.indent(Indent) << "statement " << toString(S.Domain) << '\n';
    for (const Operation &Op : S.Ops)
      if (Op.Element)
        Out.indent(Indent + 2)
            << (Op.writes() ? "writes " : "reads ")
            << N.Arrays[Op.Element->Array].Name << ' '
            << toString(S.getAccessRelation(Op).gist_domain(S.Domain)) << '\n';
  }
}

void print(const Nest &N, raw_ostream &Out) {
  Out << "assuming " << toString(N.Assumed) << '\n';
  print(N, N.Root, 0, Out);
}

} // namespace tessera
