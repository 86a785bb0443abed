/* Marks a region of a program and declares its work, for `rafter profile binary`:
 *
 *   struct rafter_region region = rafter_begin("saxpy");
 *   ...
 *   rafter_end(region, RAFTER_F32, 2.0 * n, 12.0 * n, 1);
 *
 * Copy this file into your project. It is C99 and C++ on POSIX, with nothing to link, and does
 * nothing unless Rafter started the program. Regions may nest, and any thread may use them. Strict
 * C, as with -std=c99, needs -D_POSIX_C_SOURCE=200809L. */

#ifndef RAFTER_REGION_H
#define RAFTER_REGION_H

/* NOLINTBEGIN: it is C. */

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum rafter_precision { RAFTER_F64, RAFTER_F32, RAFTER_F16, RAFTER_BF16 };

struct rafter_region {
  const char* name;
  uint64_t start_ns; /* 0 if it is not being captured. */
};

/* What the program and Rafter share. A new layout gets a new file name. */
#define RAFTER_REGION_FILE "regions-1"
enum { RAFTER_MOST_REGIONS = 256, RAFTER_NAME_BYTES = 128 };
struct rafter_region_row {
  uint64_t key, calls, ns, flops, bytes;
  uint32_t precision, threads;
  char name[RAFTER_NAME_BYTES];
};
struct rafter_region_table {
  uint64_t capturing, dropped;
  struct rafter_region_row rows[RAFTER_MOST_REGIONS];
};

/* The table while Rafter captures, and else null. */
static inline struct rafter_region_table* rafter_region_capture(void) {
  static void* mapped;
  void* table = __atomic_load_n(&mapped, __ATOMIC_ACQUIRE);
  if (!table) {
    const int error = errno;
    const char* folder = getenv("RAFTER_RECORDING");
    char path[4096];
    int file = -1;
    if (folder && snprintf(path, sizeof path, "%s/" RAFTER_REGION_FILE, folder) < (int)sizeof path)
      file = open(path, O_RDWR);
    table = file < 0 ? MAP_FAILED
                     : mmap(NULL, sizeof(struct rafter_region_table), PROT_READ | PROT_WRITE,
                            MAP_SHARED, file, 0);
    if (file >= 0) close(file);
    __atomic_store_n(&mapped, table, __ATOMIC_RELEASE);
    errno = error;
  }
  if (table == MAP_FAILED ||
      !__atomic_load_n(&((struct rafter_region_table*)table)->capturing, __ATOMIC_RELAXED))
    return NULL;
  return (struct rafter_region_table*)table;
}

static inline uint64_t rafter_region_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
}

/* The name must last until the region ends. */
static inline struct rafter_region rafter_begin(const char* name) {
  const struct rafter_region region = {name, rafter_region_capture() ? rafter_region_clock() : 0};
  return region;
}

/* The work is that of this one pass, and `threads` is how many shared it. */
static inline void rafter_end(struct rafter_region region, enum rafter_precision precision,
                              double flops, double bytes, unsigned threads) {
  struct rafter_region_table* table = region.start_ns ? rafter_region_capture() : NULL;
  if (!table) return;
  const uint64_t ns = rafter_region_clock() - region.start_ns;
  const int valid = flops >= 0 && flops < 1e19 && bytes >= 0 && bytes < 1e19 && threads > 0;
  uint64_t key = (((uint64_t)threads << 8) + (uint64_t)precision) * 0x9e3779b97f4a7c15u;
  for (const char* own = region.name; *own; ++own)
    key = (key ^ (unsigned char)*own) * 0x100000001b3u;
  key |= (uint64_t)1 << 63;
  for (uint64_t i = 0; valid && i < RAFTER_MOST_REGIONS; ++i) {
    struct rafter_region_row* row = &table->rows[(key + i) % RAFTER_MOST_REGIONS];
    uint64_t owner = 0;
    if (__atomic_compare_exchange_n(&row->key, &owner, key, 0, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      snprintf(row->name, sizeof row->name, "%s", region.name);
      row->precision = (uint32_t)precision;
      row->threads = threads;
    } else if (owner != key) {
      continue;
    }
    __atomic_fetch_add(&row->ns, ns, __ATOMIC_RELAXED);
    __atomic_fetch_add(&row->flops, (uint64_t)(flops + 0.5), __ATOMIC_RELAXED);
    __atomic_fetch_add(&row->bytes, (uint64_t)(bytes + 0.5), __ATOMIC_RELAXED);
    __atomic_fetch_add(&row->calls, 1, __ATOMIC_RELEASE);
    return;
  }
  __atomic_fetch_add(&table->dropped, 1, __ATOMIC_RELAXED);
}

/* NOLINTEND */

#endif
