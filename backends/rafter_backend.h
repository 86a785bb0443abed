/* The interface between Rafter and a backend plugin. docs/backends.md is its manual.
 *
 * A plugin is a shared library that exports rafter_plugin(). Every struct begins with its own size,
 * so that fields can be appended without a new RAFTER_PLUGIN_VERSION. Strings are UTF-8, and need
 * only live until the call or visit that carries them returns. An unknown string is NULL and an
 * unknown number is 0. All calls come from one thread.
 */
#ifndef RAFTER_BACKEND_H
#define RAFTER_BACKEND_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this header is C. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RAFTER_PLUGIN_VERSION 1

typedef enum RafterStatus {
  RAFTER_OK = 0,
  RAFTER_UNAVAILABLE = 1, /* This machine cannot do it, and nothing is broken. */
  RAFTER_FAILED = 2,      /* The process is replaced before its next measurement. */
  RAFTER_REFUSED = 3      /* The user's code or arguments are at fault. */
} RafterStatus;

/* Filled by a call that does not return RAFTER_OK. */
typedef struct RafterError {
  uint32_t size;
  char message[4096];
  char remedy[512];
} RafterError;

enum {
  RAFTER_DEVICE_SOFTWARE = 1,   /* A CPU that imitates a GPU. */
  RAFTER_DEVICE_OWN_MEMORY = 2, /* Data has to be moved there and back: see transfer(). */
};

typedef struct RafterDevice {
  uint32_t size;
  const char* family; /* Shared by the backends that drive the same devices: "cpu", "cuda". */
  const char* name;
  uint32_t vendor_id; /* PCI vendor. */
  uint32_t device_id;
  const char* compute_capability;
  const char* driver_version;
  const char* uuid;
  const char* allowance;    /* The part of the device that this process may use. */
  uint32_t units;           /* Cores or multiprocessors. */
  uint32_t all_threads;     /* What "auto" means. 0 where the caller does not choose threads. */
  uint32_t max_threads;     /* The most that may be asked for. */
  uint32_t default_threads; /* What this backend uses unless told. */
  uint64_t memory_bytes;
  uint64_t usable_bytes;
  /* The backends of this plugin whose probes measure the device's roofs, ending with NULL. They all
   * give it the same ordinal. The last is the best, and measures its memory. */
  const char* const* roof_backends;
  uint32_t flags;
} RafterDevice;

/* A user's shader, module or kernel. */
typedef struct RafterCode {
  uint32_t size;
  const char* path;           /* A file that exists. Messages name it as it is written here. */
  const char* entry;          /* Its function. NULL if it should have only one. */
  const char* const* defines; /* Each is NAME=VALUE, and the last is NULL. */
} RafterCode;

/* What a session runs on. */
typedef struct RafterConfig {
  uint32_t size;
  const char* backend;
  uint32_t device;  /* An ordinal of list_devices(). */
  uint32_t threads; /* 0 where the caller does not choose threads. */
  const char* arch; /* An instruction set, for backends that have a choice; else NULL. */
  /* If set, the session's only variant is this code, and describe() compiles it. */
  const RafterCode* code;
} RafterConfig;

enum {
  RAFTER_LEVEL_L1 = 1,
  RAFTER_LEVEL_L2 = 2,
  RAFTER_LEVEL_L3 = 4,
  RAFTER_LEVEL_DRAM = 8,
};

enum {
  RAFTER_LEVEL_TRANSIENT = 1, /* Emptied between calls, so no kernel's data lives there. */
  RAFTER_LEVEL_UNSURE = 2,    /* The size is a hint, and Rafter measures the real one. */
};

/* One level of the memory hierarchy, summed over the session's threads. */
typedef struct RafterLevel {
  uint32_t size;
  uint32_t level; /* One of RAFTER_LEVEL_L1 to RAFTER_LEVEL_DRAM. */
  uint32_t flags;
  uint64_t bytes;
  double peak;            /* Theoretical bytes per second. */
  const char* peak_basis; /* How that was worked out. */
} RafterLevel;

/* One implementation of a catalogue operation or of a roof probe, or a user's code. For that, `op`
 * is the name of its function, `revision` covers its text and defines, and the provider, type and
 * roof are left to Rafter. */
typedef struct RafterVariant {
  uint32_t size;
  const char* op;
  const char* dtype;
  const char* name;         /* Tells the variants of one op and dtype apart. */
  const char* provider;     /* "rafter", "openblas". */
  const char* revision;     /* Any text that changes when the source or its options do. */
  const char* roof_backend; /* The backend whose compute roof bounds it. */
  const char* roof;         /* That roof's name: "f32", "tensor_bf16". */
  uint32_t levels;          /* Memory probes: the RAFTER_LEVEL_* that it suits. */
  double peak;              /* Compute probes: theoretical operations per second. */
  const char* peak_basis;
  uint32_t block[3]; /* A user's shader: the size of its workgroups. */
} RafterVariant;

typedef enum RafterArgumentKind { RAFTER_INTEGER, RAFTER_REAL, RAFTER_BUFFER } RafterArgumentKind;

/* An argument that a user's code declares: a binding, or one number of a block of constants. */
typedef struct RafterParameter {
  uint32_t size;
  const char* name;
  RafterArgumentKind kind;
  /* A buffer is `fixed_bytes`, then any number of elements of `element_bytes`, which is 0 if its
   * size is fixed. `dtype` is f32, f64, f16, i32 or u32 where all of its numbers have that type. */
  const char* dtype;
  uint64_t fixed_bytes;
  uint64_t element_bytes;
} RafterParameter;

typedef struct RafterVisitor {
  uint32_t size;
  void* context;
  void (*device)(void* context, const RafterDevice* device);
  void (*level)(void* context, const RafterLevel* level);
  void (*variant)(void* context, const RafterVariant* variant);
  /* In call order. If a user's code has none, the arguments come as the user gives them. */
  void (*parameter)(void* context, const RafterParameter* parameter);
} RafterVisitor;

typedef struct RafterSession RafterSession;
typedef struct RafterBuffer RafterBuffer;
typedef struct RafterKernel RafterKernel;

typedef struct RafterArgument {
  uint32_t size;
  RafterArgumentKind kind;
  int64_t integer;
  double real;
  RafterBuffer* buffer;
  uint64_t offset; /* In bytes, a multiple of 256. */
  uint64_t bytes;  /* A buffer's length, or 0 in a memory probe. A number's width, if the user gave
                      it a type. */
} RafterArgument;

typedef struct RafterLaunch {
  uint32_t size;
  uint32_t variant; /* An ordinal of the variants that describe() visits. */
  uint32_t argument_count;
  const RafterArgument* const* arguments; /* In the operation's call order. */
  uint32_t grid[3];                       /* A user's shader or kernel: its workgroups or blocks. */
  uint32_t block[3];
  uint32_t shared_bytes;
  const RafterArgument* returned; /* If set, a buffer for what a user's function returns. */
} RafterLaunch;

typedef enum RafterDirection { RAFTER_TO_DEVICE, RAFTER_TO_HOST } RafterDirection;

/* The state of the device just after a run. */
typedef struct RafterConditions {
  uint32_t size;
  double clock_hz;
  char throttling[64]; /* "none", the causes, or empty where unknown. */
} RafterConditions;

typedef struct RafterPlugin {
  uint32_t size;
  uint32_t version;
  const char* const* backends; /* Their names, ending with NULL. */

  /* Visits each device, or says why the backend has none. */
  RafterStatus (*list_devices)(const char* backend, const RafterVisitor*, RafterError*);
  /* Visits the levels, nearest first, and the variants. It should not create a device context. */
  RafterStatus (*describe)(const RafterConfig*, const RafterVisitor*, RafterError*);

  RafterStatus (*open)(const RafterConfig*, RafterSession**, RafterError*);
  void (*close)(RafterSession*);

  /* Buffers are aligned to 256 bytes. Transfers take effect in order, and are never timed. */
  RafterStatus (*allocate)(RafterSession*, uint64_t bytes, RafterBuffer**, RafterError*);
  void (*release)(RafterBuffer*);
  RafterStatus (*write)(RafterBuffer*, uint64_t offset, const void*, uint64_t bytes, RafterError*);
  RafterStatus (*read)(RafterBuffer*, uint64_t offset, void*, uint64_t bytes, RafterError*);
  /* Copies between two ranges of one buffer that do not overlap. */
  RafterStatus (*copy)(RafterBuffer*, uint64_t to, uint64_t from, uint64_t bytes, RafterError*);

  /* A compute probe sets *operations to the work of one call. Other variants leave it 0. */
  RafterStatus (*prepare)(RafterSession*, const RafterLaunch*, RafterKernel**, double* operations,
                          RafterError*);
  void (*discard)(RafterKernel*);
  /* Makes `calls` calls back to back, and gives the time that they took on the device. */
  RafterStatus (*run)(RafterKernel*, uint64_t calls, double* elapsed_ns, RafterError*);

  /* Moves a buffer's first `bytes` to or from the kind of host memory that the device reaches
   * fastest, and waits. Only the time counts, which Rafter takes: the buffer may hold anything
   * after. It is called only on a device with RAFTER_DEVICE_OWN_MEMORY, the first time as a
   * warm-up. */
  RafterStatus (*transfer)(RafterBuffer*, uint64_t bytes, RafterDirection, RafterError*);

  /* Drives the session's buffers out of every cache. */
  RafterStatus (*evict)(RafterSession*, RafterError*);
  RafterStatus (*conditions)(RafterSession*, RafterConditions*, RafterError*);
} RafterPlugin;

/* Must be quick, and must not touch a driver. */
__attribute__((visibility("default"))) const RafterPlugin* rafter_plugin(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
