/* The undo log: try each overload in turn, and leave no trace of those that don't fit. */
#include <heaphound/undo.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *type; /* NULL while unknown */
} Variable;

static bool constrain(hh_undo_log *log, Variable *variable, const char *type) {
    if (variable->type) return strcmp(variable->type, type) == 0;
    if (HH_UNDO_SAVE(log, *variable) != HH_OK) return false;
    variable->type = type;
    return true;
}

int main(void) {
    static const char *const overloads[][2] = {{"int", "int"}, {"list", "string"}};
    Variable left = {NULL}, right = {"string"};
    hh_undo_log *log = hh_undo_create(hh_tag_named("undo"));
    if (!log) return 1;

    bool fits = false;
    for (int i = 0; i < 2 && !fits; i++) {
        hh_undo_scope scope;
        if (hh_undo_begin(log, &scope) != HH_OK) break;
        fits = constrain(log, &left, overloads[i][0]) && constrain(log, &right, overloads[i][1]);
        if (fits)
            hh_undo_commit(log, scope);
        else
            hh_undo_rollback(log, scope);
        printf("add(%s, %s) %s; left is %s\n", overloads[i][0], overloads[i][1],
               fits ? "fits" : "doesn't fit", left.type ? left.type : "unknown");
    }
    printf("%zu entries remain\n", hh_undo_size(log));
    hh_undo_destroy(log);
    return fits ? 0 : 1;
}
