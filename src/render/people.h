/* people.h - how the formats for people spell a cell. */
#ifndef RENDER_PEOPLE_H
#define RENDER_PEOPLE_H

#include "base/text.h"
#include "result/result.h"

/* Adds the cell as one inert line. A table becomes a list of its rows; a null adds nothing. */
void spell_cell(Text *text, ValueType type, const Cell *cell);

/* Whether the column is aligned to the right. */
bool is_figure(ValueType type);

/* Whether the cell is a table that needs lines of its own. */
bool is_block(const Cell *cell);

/* Whether people would see nothing of the cell. */
bool is_blank(const Cell *cell);

/* One past the last column that people see. */
size_t titled_width(const Table *table);

#endif
