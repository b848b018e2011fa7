/* poison.h - tells AddressSanitizer or Valgrind which bytes of a chunk may be touched. */
#ifndef RUNTIME_POISON_H
#define RUNTIME_POISON_H

#include <stdbool.h>
#include <stddef.h>

/* Whether either tool is watching this process. Without one the other two do nothing. */
bool hh__poison_wanted(void);

void hh__poison(void *memory, size_t size);

/* The bytes become usable, but still count as uninitialized. */
void hh__unpoison(void *memory, size_t size);

#endif
