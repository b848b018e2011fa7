/* system.h - the memory figures of a system whose files lie under another root, for tests. */
#ifndef RUNTIME_SYSTEM_H
#define RUNTIME_SYSTEM_H

#include <heaphound/system.h>

hh_memory hh__memory_under(const char *root, pid_t pid);

#endif
