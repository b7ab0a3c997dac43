/* Directives add no warning to any dialect.
   DEFINE: %{check} = %tessera -pedantic -Weverything -Werror \
   DEFINE:   -Wno-unsafe-buffer-usage %ir
   RUN: %{check} -std=c89 %s | %summarize | FileCheck %s
   RUN: %{check} -std=c99 %s | %summarize | FileCheck %s
   RUN: %{check} -std=gnu17 %s | %summarize | FileCheck %s
   RUN: %{check} -std=c23 %s | %summarize | FileCheck %s
   RUN: %{check} -x c++ -std=c++98 %s | %summarize | FileCheck %s
   RUN: %{check} -x c++ -std=c++26 %s | %summarize | FileCheck %s
   CHECK: marker a =
   CHECK: loop i: tile@{{.*}} sizes(8); pack@{{.*}} arrays(a)
*/

#define USED_ONLY_HERE 8

void f(int n, float *a);
void f(int n, float *a) {
  int i;
  if (n > 1)
#pragma pack array(a)
#pragma tile sizes(USED_ONLY_HERE)
    for (i = 0; i < n; i++)
      a[i] = 0;
  else
    a[0] = 1;
}
