/* system.h - how much memory a process can still take.
 *
 * The answer is the least of the machine's MemAvailable and the room under each limit of the
 * process's cgroup and its ancestors, v1 or v2. Page cache that the kernel can reclaim counts as
 * available; swap does not. Each call reads a few small files, so don't make it per allocation.
 */
#ifndef HH_SYSTEM_H
#define HH_SYSTEM_H

#include <sys/types.h>

#include "base.h"

/* In bytes. UINT64_MAX if nothing is known, as when /proc is not mounted. */
HH_API uint64_t hh_memory_available(void);

/* The same for another process. If its cgroup is out of sight, only the machine is considered. */
HH_API uint64_t hh_memory_available_to(pid_t pid);

typedef struct hh_memory {
    uint64_t available;
    uint64_t limit; /* the size of the cgroup or machine that leaves the least available */
} hh_memory;

/* Both figures, for process `pid` or, given 0, for this one. */
HH_API hh_memory hh_memory_of(pid_t pid);

#endif
