#include "runtime/numbering.h"

#include "runtime/hash.h"
#include "runtime/memory.h"

static size_t start_of(const Numbering *numbering, uint32_t number) {
    return number > 0 ? numbering->ends[number - 1] : 0;
}

const char *hh__numbered_key(const Numbering *numbering, uint32_t number, size_t *size) {
    *size = numbering->ends[number] - start_of(numbering, number);
    return numbering->bytes + start_of(numbering, number);
}

/* Keeps the slots at most three quarters full. */
static bool make_room(Numbering *numbering) {
    if (numbering->count < numbering->slot_count / 4 * 3) return true;
    size_t count = numbering->slot_count ? 2 * numbering->slot_count : 64;
    NumberSlot *slots = count <= UINT32_MAX ? hh__allocate_zeroed(count * sizeof *slots) : NULL;
    if (!slots) return false;
    for (size_t i = 0; i < numbering->slot_count; i++) {
        if (!numbering->slots[i].number_plus_1) continue;
        size_t at = numbering->slots[i].hash;
        while (slots[at & (count - 1)].number_plus_1) at++;
        slots[at & (count - 1)] = numbering->slots[i];
    }
    hh__release(numbering->slots);
    numbering->slots = slots;
    numbering->slot_count = count;
    return true;
}

static bool append(Numbering *numbering, const void *key, size_t size) {
    size_t start = start_of(numbering, numbering->count);
    if (!RESERVE(numbering->bytes, numbering->byte_capacity, start + size + 1)) return false;
    if (!RESERVE(numbering->ends, numbering->end_capacity, numbering->count + 1)) return false;
    memcpy(numbering->bytes + start, key, size);
    numbering->ends[numbering->count++] = start + size;
    return true;
}

static bool has_key(const Numbering *numbering, uint32_t number, const void *key, size_t size) {
    size_t stored_size;
    const char *stored = hh__numbered_key(numbering, number, &stored_size);
    return stored_size == size && memcmp(stored, key, size) == 0;
}

bool hh__number_of(Numbering *numbering, const void *key, size_t size, uint32_t *number) {
    if (!make_room(numbering)) return false;
    uint32_t hash = (uint32_t)hash_bytes(key, size, (uintptr_t)numbering);
    for (size_t at = hash;; at++) {
        NumberSlot *slot = &numbering->slots[at & (numbering->slot_count - 1)];
        if (!slot->number_plus_1) {
            if (!append(numbering, key, size)) return false;
            *slot = (NumberSlot){hash, numbering->count};
        } else if (slot->hash != hash || !has_key(numbering, slot->number_plus_1 - 1, key, size)) {
            continue;
        }
        *number = slot->number_plus_1 - 1;
        return true;
    }
}

void hh__numbering_free(Numbering *numbering) {
    hh__release(numbering->bytes);
    hh__release(numbering->ends);
    hh__release(numbering->slots);
}
