// Why a stage declines a nest, a directive or a candidate plan.
#ifndef TESSERA_SUPPORT_REJECTREASON_H
#define TESSERA_SUPPORT_REJECTREASON_H

#include "llvm/ADT/Twine.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugLoc.h"
#include <expected>
#include <string>

namespace tessera {

/// In the order of how much the reason tells a user.
enum class RejectKind : uint8_t {
  /// A strategy is for another kind of nest.
  NotApplicable,
  Unprofitable,
  /// The transformation violates a dependence.
  Illegal,
  /// The source or the flags are beyond what Tessera handles.
  Unsupported,
  /// A bug in Tessera.
  InternalError,
};

/// The planner returns a reason in a `Result`. The other stages throw it, as
/// isl throws when its budget is spent. It is caught before it reaches an LLVM
/// frame.
struct RejectReason {
  /// In the source's terms, with its line numbers and values.
  std::string Message;
  /// What the programmer could change, if that is known.
  std::string Advice;
  RejectKind Kind = RejectKind::Unsupported;
  /// The start of the loop that the search rejected.
  llvm::DebugLoc Location;

  bool isInternalError() const { return Kind == RejectKind::InternalError; }
};

template <typename T = void> using Result = std::expected<T, RejectReason>;

inline std::unexpected<RejectReason> reject(RejectKind Kind,
                                            const llvm::Twine &Message) {
  return std::unexpected(RejectReason{Message.str(), "", Kind});
}

inline std::unexpected<RejectReason>
rejectAsInapplicable(const llvm::Twine &Message) {
  return reject(RejectKind::NotApplicable, Message);
}

[[noreturn]] inline void throwRejection(const llvm::Twine &Message,
                                        const llvm::Twine &Advice = "") {
  throw RejectReason{Message.str(), Advice.str()};
}

[[noreturn]] inline void throwRejection(const RejectReason &Reason) {
  throw RejectReason(Reason);
}

inline RejectReason makeInternalError(const llvm::Twine &Message) {
  return {("the analysis failed, which is a bug in Tessera: " + Message).str(),
          "", RejectKind::InternalError};
}

/// The location in the function being compiled, not in a callee inlined there.
inline const llvm::DILocation *
getOutermostLocation(const llvm::DebugLoc &Location) {
  const llvm::DILocation *Outer = Location.get();
  while (Outer && Outer->getInlinedAt())
    Outer = Outer->getInlinedAt();
  return Outer;
}

/// " on line 12", or nothing if the line is unknown.
inline std::string formatLine(const llvm::DebugLoc &Location) {
  const llvm::DILocation *Outer = getOutermostLocation(Location);
  if (!Outer || !Outer->getLine())
    return "";
  return " on line " + std::to_string(Outer->getLine());
}

/// "the loop on line 12", given where it starts.
inline std::string describeLoop(const llvm::DebugLoc &Start) {
  if (!Start || !Start.getInlinedAt())
    return "the loop" + formatLine(Start);
  return "a loop in the function called" + formatLine(Start);
}

} // namespace tessera

#endif
