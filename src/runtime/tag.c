/* tag.c - the names of tags. Looking one up takes no lock, since names are only ever added. */
#include <heaphound/base.h>
#include <pthread.h>
#include <stdatomic.h>

#include "runtime/hash.h"
#include "runtime/text.h"

enum { SLOT_COUNT = 2 * HH_MAX_TAGS };

static pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
static char names[HH_MAX_TAGS][HH_MAX_LABEL + 1];
static const char *_Atomic descriptions[HH_MAX_TAGS];
static _Atomic hh_tag last_tag;
static _Atomic hh_tag slots[SLOT_COUNT]; /* open addressing; HH_TAG_OTHER marks a free slot */

/* The tag of `name`, or else HH_TAG_OTHER with `slot` left where the name belongs. */
static hh_tag find(const char *name, size_t length, size_t *slot) {
    for (*slot = hash_bytes(name, length, 0) % SLOT_COUNT;; *slot = (*slot + 1) % SLOT_COUNT) {
        hh_tag tag = atomic_load_explicit(&slots[*slot], memory_order_acquire);
        if (tag == HH_TAG_OTHER) return tag;
        if (memcmp(names[tag], name, length) == 0 && names[tag][length] == '\0') return tag;
    }
}

hh_tag hh_tag_named(const char *name) {
    if (!name || !*name) return HH_TAG_OTHER;
    size_t length = cut_length(name, HH_MAX_LABEL), slot;
    hh_tag tag = find(name, length, &slot);
    if (tag != HH_TAG_OTHER || strcmp(name, hh_tag_name(HH_TAG_OTHER)) == 0) return tag;

    pthread_mutex_lock(&adding);
    tag = find(name, length, &slot);
    if (tag == HH_TAG_OTHER && last_tag + 1 < HH_MAX_TAGS) {
        tag = last_tag + 1;
        memcpy(names[tag], name, length);
        last_tag = tag;
        slots[slot] = tag;
    }
    pthread_mutex_unlock(&adding);
    return tag;
}

const char *hh_tag_name(hh_tag tag) {
    if (tag == HH_TAG_OTHER) return "other";
    return tag <= last_tag ? names[tag] : NULL;
}

void hh_tag_describe(hh_tag tag, const char *description) {
    if (tag <= last_tag) descriptions[tag] = description;
}

const char *hh_tag_description(hh_tag tag) {
    return tag <= last_tag ? descriptions[tag] : NULL;
}
