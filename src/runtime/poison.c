#include "runtime/poison.h"

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_NOACCESS(memory, size) 0
#define VALGRIND_MAKE_MEM_UNDEFINED(memory, size) 0
#endif

/* Weak, so they are there exactly when the program is linked with AddressSanitizer. */
#define SANITIZER_HOOK __attribute__((weak, visibility("default")))
SANITIZER_HOOK void __asan_poison_memory_region(const volatile void *memory, size_t size);
SANITIZER_HOOK void __asan_unpoison_memory_region(const volatile void *memory, size_t size);

bool hh__poison_wanted(void) {
    return __asan_poison_memory_region || RUNNING_ON_VALGRIND;
}

void hh__poison(void *memory, size_t size) {
    if (__asan_poison_memory_region) __asan_poison_memory_region(memory, size);
    (void)VALGRIND_MAKE_MEM_NOACCESS(memory, size);
}

void hh__unpoison(void *memory, size_t size) {
    if (__asan_unpoison_memory_region) __asan_unpoison_memory_region(memory, size);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(memory, size);
}
