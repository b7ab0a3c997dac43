; IR from another front end, with no locations and no source names.
; RUN: %tessera -O2 -Werror -Wno-backend-plugin -Wno-override-module %loops %s -o %t | FileCheck %s
; RUN: %t
; RUN: %tessera -O2 -Wno-override-module -S -emit-llvm %s -o - | FileCheck %s --check-prefix=ERASED
; RUN: sed 's/i64 8}/i64 0}/' %s | not %tessera -O2 -x ir -c - -o %t.o 2>&1 | FileCheck %s --check-prefix=MALFORMED

; CHECK: for (long i_floor = 0; i_floor <= floord({{.*}} - 1, 8); i_floor++)
; CHECK: from_packed{{.*}} = copy(from[
; CHECK: for (long i = 0; i <= 7; i++)
; ERASED-NOT: tessera.{{array|directive|counter}}
; MALFORMED: error: in 'copy':

@source = global [1000 x i32] zeroinitializer
@target = global [1000 x i32] zeroinitializer

define void @copy(i64 %n, ptr %from, ptr %to) noinline {
entry:
  call void @tessera.array(ptr %from, i64 0) "tessera.array"="from"
  br label %test

test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done

body:
  %read = getelementptr inbounds i32, ptr %from, i64 %i
  %value = load i32, ptr %read
  %written = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %value, ptr %written
  %next = add nsw i64 %i, 1
  br label %test, !llvm.loop !0

done:
  ret void
}

define i32 @main() {
  store i32 7, ptr getelementptr (i32, ptr @source, i64 998)
  call void @copy(i64 999, ptr @source, ptr @target)
  %copied = load i32, ptr getelementptr (i32, ptr @target, i64 998)
  %status = sub i32 %copied, 7
  ret i32 %status
}

declare void @tessera.array(ptr readnone captures(none), i64) nounwind willreturn memory(inaccessiblemem: readwrite)

!0 = distinct !{!0, !1, !2, !3}
!1 = !{!"tessera.counter", !"i"}
!2 = !{!"tessera.directive", !"tile", !{!"sizes", i64 8}}
!3 = !{!"tessera.directive", !"pack", !{!"arrays", !"from"}}
