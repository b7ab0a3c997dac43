// The default allocator: a lock-free, async-signal-safe pool of mappings, with
// one slot for each live allocation.
//
// A slot's owner is the frame address of the call that allocated it. A function
// holds one allocation at a time, so two live allocations never have the same
// owner. A call that finds its own frame address in a slot therefore knows that
// a longjmp has abandoned the slot, and reuses it.
#include "internal.h"
#include "signals.h"

enum : size_t {
  slot_count = 1024,
  hint_bits = 10,
  min_capacity = 64 << 10,
  // A larger mapping is unmapped on release. glibc's malloc has the same limit.
  max_cached_capacity = 32 << 20,
};

struct slot {
  // Zero if the slot is free. Only the owner accesses the other fields.
  alignas(64) uintptr_t owner;
  char *mapping;
  size_t capacity;
};

struct pool {
  struct slot slots[slot_count];
  // The slot last used from each region of stack. Trying it first keeps threads
  // out of each other's cache lines.
  uint16_t hints[1 << hint_bits];
} __tessera_pool_v1;
static struct pool *const pool = &__tessera_pool_v1;

static bool try_acquire_slot(struct slot *slot, uintptr_t owner) {
  uintptr_t current = __atomic_load_n(&slot->owner, __ATOMIC_ACQUIRE);
  return current == owner ||
         (!current &&
          __atomic_compare_exchange_n(&slot->owner, &current, owner, false,
                                      __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
}

static void release_slot(struct slot *slot) {
  __atomic_store_n(&slot->owner, 0, __ATOMIC_RELEASE);
}

// Returns null if all slots have other owners.
static struct slot *acquire_slot(uintptr_t owner) {
  constexpr uint64_t fibonacci_multiplier = 0x9e3779b97f4a7c15;
  uint16_t *hint =
      &pool->hints[(owner >> 16) * fibonacci_multiplier >> (64 - hint_bits)];
  struct slot *hinted = &pool->slots[__atomic_load_n(hint, __ATOMIC_RELAXED)];
  if (try_acquire_slot(hinted, owner))
    return hinted;
  for (size_t index = 0; index < slot_count; index++)
    if (try_acquire_slot(&pool->slots[index], owner)) {
      __atomic_store_n(hint, index, __ATOMIC_RELAXED);
      return &pool->slots[index];
    }
  return nullptr;
}

// Replaces the mapping of `slot` with one of `capacity` bytes. The slot's
// capacity becomes zero if `capacity` is zero or mmap fails.
[[gnu::noinline]] static void remap_slot(struct slot *slot, size_t capacity) {
  int saved_errno = ERRNO;
  // A longjmp between a system call and the store of its result would leak.
  sigset_t signal_mask;
  block_signals(0, &signal_mask);
  // The slot is valid after each store, in case another thread forks.
  size_t old_capacity = slot->capacity;
  __atomic_store_n(&slot->capacity, 0, __ATOMIC_RELEASE);
  if (old_capacity)
    munmap(slot->mapping, old_capacity);
  if (capacity) {
    slot->mapping = mmap(nullptr, capacity, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (slot->mapping != MAP_FAILED)
      __atomic_store_n(&slot->capacity, capacity, __ATOMIC_RELEASE);
  }
  ERRNO = saved_errno;
  restore_signals(&signal_mask);
}

// Other threads may still be running nests when the process exits.
static void unmap_free_slots(void) {
  for (struct slot *slot = pool->slots; slot < pool->slots + slot_count; slot++)
    if (__atomic_load_n(&slot->capacity, __ATOMIC_RELAXED) &&
        try_acquire_slot(slot, (uintptr_t)__builtin_frame_address(0))) {
      remap_slot(slot, 0);
      release_slot(slot);
    }
}

// Cached mappings grow geometrically, so that growing requests rarely remap.
static size_t choose_capacity(size_t size) {
  if (size > max_cached_capacity)
    return size;
  size_t capacity = min_capacity;
  while (capacity < size)
    capacity *= 2;
  return capacity;
}

// Not inlined, so that the frame address identifies the caller's activation.
// The word before the returned block points to its slot.
[[gnu::noinline]] void *__tessera_allocate_pool(size_t size, size_t alignment) {
  if (__builtin_add_overflow(size, alignment + sizeof(struct slot *), &size))
    return nullptr;
  struct slot *slot = acquire_slot((uintptr_t)__builtin_frame_address(0));
  if (!slot)
    return nullptr;
  if (slot->capacity < size) {
    set_finalizer(pool_finalizer, unmap_free_slots);
    remap_slot(slot, choose_capacity(size));
    if (!slot->capacity) {
      release_slot(slot);
      return nullptr;
    }
  }
  char *block = slot->mapping + sizeof(struct slot *);
  block += -(uintptr_t)block & (alignment - 1);
  ((struct slot **)block)[-1] = slot;
  return block;
}

[[gnu::noinline]] void __tessera_release_pool(void *memory) {
  struct slot *slot = ((struct slot **)memory)[-1];
  if (slot->capacity > max_cached_capacity)
    remap_slot(slot, 0);
  release_slot(slot);
}
