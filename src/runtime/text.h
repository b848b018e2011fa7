/* text.h - names as the library keeps and prints them. */
#ifndef RUNTIME_TEXT_H
#define RUNTIME_TEXT_H

#include <string.h>

/* The length of `text` once it is cut to at most `most` bytes, between two UTF-8 characters. */
static inline size_t cut_length(const char *text, size_t most) {
    size_t length = strnlen(text, most);
    while (length > 0 && (text[length] & 0xc0) == 0x80) length--;
    return length;
}

/* `to` has room for `most` bytes and a NUL. */
static inline void copy_cut(char *to, const char *text, size_t most) {
    size_t length = cut_length(text, most);
    memcpy(to, text, length);
    to[length] = '\0';
}

#endif
