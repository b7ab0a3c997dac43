// OpenMP's settings. They come from the program's OpenMP library if it has one,
// and otherwise from the same environment variables.
#include "internal.h"

[[gnu::weak]] int omp_in_parallel(void);
[[gnu::weak]] int omp_get_max_threads(void);
[[gnu::weak]] void omp_get_schedule(unsigned *kind, int *chunk_size);
[[gnu::weak]] int omp_get_num_places(void);
[[gnu::weak]] int omp_get_place_num_procs(int place);
[[gnu::weak]] void omp_get_place_proc_ids(int place, int *processors);

static const char *skip_spaces(const char *text) {
  while (*text == ' ' || *text == '\t')
    text++;
  return text;
}

// Returns the decimal number at the start of `text`, or zero if there is none
// or it exceeds INT32_MAX.
static int64_t parse_count(const char *text) {
  int64_t count = 0;
  for (text = skip_spaces(text); *text >= '0' && *text <= '9'; text++)
    if ((count = 10 * count + (*text - '0')) > INT32_MAX)
      return 0;
  return count;
}

// Advances `*text` past `token` if it starts with that, in either case.
[[gnu::noinline]] static bool consume_token(const char **text,
                                            const char *token) {
  const char *next = skip_spaces(*text);
  for (; *token; token++, next++)
    if ((*next >= 'A' && *next <= 'Z' ? *next - 'A' + 'a' : *next) != *token)
      return false;
  *text = next;
  return true;
}

// `text` has the form [modifier:]kind[,chunk_size].
static struct schedule parse_schedule(const char *text) {
  struct schedule schedule = {.kind = schedule_static};
  if (consume_token(&text, "monotonic") || consume_token(&text, "nonmonotonic"))
    consume_token(&text, ":");
  if (consume_token(&text, "dynamic"))
    schedule.kind = schedule_dynamic;
  else if (consume_token(&text, "guided"))
    schedule.kind = schedule_guided;
  else
    consume_token(&text, "static");
  if (consume_token(&text, ","))
    schedule.chunk_size = parse_count(text);
  return schedule;
}

static int64_t count_processors(void) {
#ifdef SYSTEM_LINUX
  uint64_t mask[affinity_word_count] = {};
  sched_getaffinity(0, sizeof mask, mask);
  int64_t count = 0;
  for (int index = 0; index < affinity_word_count; index++)
    count += __builtin_popcountll(mask[index]);
#else
  int64_t count = sysconf(SC_NPROCESSORS_ONLN);
#endif
  return count > 0 ? count : 1;
}

void __tessera_add_openmp_processors(uint64_t mask[affinity_word_count]) {
  if (!omp_get_num_places)
    return;
  enum { max_place_size = 1024 };
  int processors[max_place_size];
  for (int place = 0; place < omp_get_num_places(); place++) {
    int count = omp_get_place_num_procs(place);
    if (count > max_place_size)
      continue;
    omp_get_place_proc_ids(place, processors);
    for (int index = 0; index < count; index++)
      if (processors[index] < 64 * affinity_word_count)
        mask[processors[index] / 64] |= UINT64_C(1) << processors[index] % 64;
  }
}

bool __tessera_is_in_openmp_region(void) {
  return omp_in_parallel && omp_in_parallel();
}

bool __tessera_is_wait_policy_passive(void) {
  const char *text = getenv("OMP_WAIT_POLICY");
  return text && consume_token(&text, "passive");
}

int64_t __tessera_get_default_thread_count(void) {
  if (omp_get_max_threads)
    return omp_get_max_threads();
  static int64_t cached_count;
  int64_t count = __atomic_load_n(&cached_count, __ATOMIC_RELAXED);
  if (!count) {
    const char *text = getenv("OMP_NUM_THREADS");
    if (!text || !(count = parse_count(text)))
      count = count_processors();
    __atomic_store_n(&cached_count, count, __ATOMIC_RELAXED);
  }
  return count;
}

void __tessera_get_runtime_schedule(struct schedule *schedule) {
  if (!omp_get_schedule) {
    const char *text = getenv("OMP_SCHEDULE");
    *schedule = parse_schedule(text ? text : "");
    return;
  }
  unsigned kind;
  int chunk_size;
  omp_get_schedule(&kind, &chunk_size);
  // omp_sched_t starts at 1, and its high bit is the monotonic modifier.
  kind = (kind & 0xff) - 1;
  schedule->kind = kind < schedule_runtime ? kind : schedule_static;
  schedule->chunk_size = chunk_size > 0 ? chunk_size : 0;
}
