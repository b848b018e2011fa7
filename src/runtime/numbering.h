/* numbering.h - a dense number for each distinct byte string, in order of arrival.
 *
 * A zeroed Numbering is empty. Jobs are not charged for its memory.
 */
#ifndef RUNTIME_NUMBERING_H
#define RUNTIME_NUMBERING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t hash;
    uint32_t number_plus_1; /* 0 in a free slot */
} NumberSlot;

typedef struct {
    uint32_t count;
    char *bytes;  /* all keys, back to back */
    size_t *ends; /* where each key ends in `bytes` */
    NumberSlot *slots;
    size_t byte_capacity, end_capacity, slot_count;
} Numbering;

/* Adds the key if it is new. False if memory or numbers ran out. */
bool hh__number_of(Numbering *numbering, const void *key, size_t size, uint32_t *number);

const char *hh__numbered_key(const Numbering *numbering, uint32_t number, size_t *size);

void hh__numbering_free(Numbering *numbering);

#endif
