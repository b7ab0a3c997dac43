// Calls each kernel at many sizes and prints a hash of what it leaves. With an
// argument, prints the address of the first instruction that stores instead.
#define _GNU_SOURCE
#include "harness.h"
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { COUNT = 3 * WIDTH * WIDTH, PAGE = 4096 };

static struct {
  const char *name;
  Kernel *run;
} kernels[100];
static int kernel_count;

int shuffled[WIDTH];
static Element initial[COUNT];
static _Alignas(PAGE) Row rows[3 * WIDTH];
static uint64_t hash;

void add_kernel(const char *name, Kernel *kernel) {
  kernels[kernel_count].name = name;
  kernels[kernel_count++].run = kernel;
}

void record(long value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  hash ^= hash >> 32;
}

static void call(int kernel, int m, int n, int p, int b, int c) {
  memcpy(rows, initial, sizeof rows);
  hash = 0;
  kernels[kernel].run(m, n, p, rows, rows + b, rows + c);
  for (int row = 0; row < 3 * WIDTH; row++)
    for (int column = 0; column < WIDTH; column++) {
      Element value = rows[row][column];
      long bits = 0;
      // NaNs may differ in sign and payload.
      if (value == value)
        memcpy(&bits, &value, sizeof value);
      record(bits);
    }
  printf("%s(%d, %d, %d), rows 0, %d, %d: %lx\n", kernels[kernel].name, m, n, p,
         b, c, hash);
}

static void print_hashes(int kernel) {
  static const int sizes[][3] = {{0, 0, 0},    {0, 9, 9},    {9, 0, 9},
                                 {9, 9, 0},    {1, 1, 1},    {3, 5, 7},
                                 {16, 16, 16}, {33, 31, 17}, {64, 96, 32},
                                 {2, 100, 50}, {100, 1, 99}, {97, 100, 67}};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    call(kernel, sizes[i][0], sizes[i][1], sizes[i][2], WIDTH, 2 * WIDTH);
  // Integers would overflow where results feed back into operands.
  if ((Element)0.5 != 0) {
    call(kernel, 21, 19, 18, 0, 0);
    call(kernel, 21, 19, 18, 2, 1);
  }
}

static _Atomic uintptr_t first_store;

static int is_in_executable(uintptr_t address) {
  extern char __executable_start[], etext[];
  return (uintptr_t)__executable_start <= address && address < (uintptr_t)etext;
}

// A store inside memset or memcpy counts for the function that called it.
static uintptr_t find_caller_in_executable(uintptr_t address) {
  void *frames[16];
  int frame_count = backtrace(frames, 16), index = 0;
  while (index < frame_count && (uintptr_t)frames[index] != address)
    index++;
  while (index < frame_count && !is_in_executable((uintptr_t)frames[index]))
    index++;
  return index < frame_count ? (uintptr_t)frames[index] : address;
}

static void note_store(int signal, siginfo_t *fault, void *context) {
  mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
#ifdef __aarch64__
  first_store = machine->pc;
#else
  first_store = machine->gregs[REG_RIP];
#endif
  if (!is_in_executable(first_store))
    first_store = find_caller_in_executable(first_store);
  mprotect(rows, sizeof rows, PROT_READ | PROT_WRITE);
}

static void print_first_store(int kernel) {
  struct sigaction action = {.sa_sigaction = note_store,
                             .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  memcpy(rows, initial, sizeof rows);
  first_store = 0;
  mprotect(rows, sizeof rows, PROT_READ);
  kernels[kernel].run(97, 100, 67, rows, rows + WIDTH, rows + 2 * WIDTH);
  mprotect(rows, sizeof rows, PROT_READ | PROT_WRITE);
  printf("%s %lu\n", kernels[kernel].name, first_store);
}

int main(int argc, char **argv) {
  for (int i = 0; i < WIDTH; i++)
    shuffled[i] = i * 37 % WIDTH;
  // Fractions that round, so that another order of a sum gives other bits.
  for (int i = 0; i < COUNT; i++) {
    record(i);
    initial[i] = (Element)((int)(hash % 2001) - 1000) / 333;
  }
  for (int kernel = 0; kernel < kernel_count; kernel++)
    (argc > 1 ? print_first_store : print_hashes)(kernel);
}
