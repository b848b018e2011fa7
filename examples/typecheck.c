/* A small type checker that uses the parts of the library together.
 *
 *     typecheck [PROGRAM [SNAPSHOT]]
 *
 * A program has one definition a line, such as `twice f x = f (f x)`. An expression is made of
 * names, numbers, calls, brackets and functions such as `\x -> pair x x`. Types are inferred as in
 * ML, and some built-in names are overloaded. That gives it the two diseases of real checkers:
 * types can grow doubly exponentially, and the search among overloads can take for ever.
 *
 * Each definition is a job. A limit cures the first disease and the watchdog the second; either
 * way the next definition is checked as usual. The program is checked twice, as by a daemon, and
 * the second time only the definitions that failed are not found in the cache.
 */
#include <ctype.h>
#include <heaphound/heaphound.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define FOUR(text) text text text text
#define MANY_CHOICES FOUR(FOUR("pair zero (pair zero (")) "show pair" FOUR(FOUR("))"))

static const char sample[] = "twice f x = f (f x)\n"
                             "swap p = pair (second p) (first p)\n"
                             "compose = \\f -> \\g -> \\x -> f (g x)\n"
                             "greet name = add (show 1) name\n"
                             "wrong = add 1 true\n"
                             "loop f = f f\n"
                             "double x = pair x x\n"
                             "d2 x = double (double x)\n"
                             "d4 x = d2 (d2 x)\n"
                             "d8 x = d4 (d4 x)\n"
                             "d32 x = d8 (d8 (d8 (d8 x)))\n"
                             "endless = " MANY_CHOICES "\n"
                             "last = swap (pair 1 true)\n";

/* A scheme is a type in prefix notation, with letters for variables: ">a*aa" is a -> (a, a). */
enum { FUNCTION = '>', PAIR = '*', INT = 'I', BOOL = 'B', STRING = 'S', VARIABLE = 'v' };

static const char *const built_in[][2] = {
    {"true", "B"},      {"false", "B"},      {"if", ">B>a>aa"}, {"pair", ">a>b*ab"},
    {"first", ">*aba"}, {"second", ">*abb"}, {"less", ">I>IB"}, {"add", ">I>II|>S>SS"},
    {"zero", "I|S"},    {"show", ">IS|>BS"},
};

enum { MOST_TOKENS = 1024, LETTERS = 26 };

typedef struct Type {
    char kind;
    char letter;               /* of a variable, once it is printed in a scheme */
    struct Type *left, *right; /* of a function or pair */
    struct Type *bound;        /* of a variable, once it is solved */
} Type;

/* A work list. Nothing here recurses, so no program can overflow the stack. */
typedef struct Cell {
    struct Cell *next;
    void *item;
} Cell;

typedef struct Name {
    struct Name *older;
    const char *text;
    const char *schemes; /* of a definition; overloads are separated by `|` */
    Type *type;          /* of a parameter */
} Name;

/* A word or sign, and what it meant before this line. Both are interned, so the bytes of a line's
 * tokens are a cache key that changes exactly when its type might. */
typedef struct {
    const char *text, *schemes;
} Token;

/* The use of an overloaded name, and how far the search has got with it. */
typedef struct {
    Type *type;
    const char *schemes, *untried;
    hh_undo_scope scope;
    hh_mark mark;
} Choice;

typedef struct {
    hh_intern_pool *pool;
    hh_cache *cache;
    hh_arena *program; /* holds `globals` */
    Name *globals;

    /* For one definition. */
    Token tokens[MOST_TOKENS];
    Choice choices[MOST_TOKENS];
    size_t token_count, choice_count;
    hh_job *job;
    hh_arena *types, *scratch;
    hh_undo_log *undo;
    int64_t variables;
    const char *error;
    jmp_buf bail_out; /* safe from anywhere, since the arenas own all there is to free */
} Checker;

static _Noreturn void give_up(Checker *checker, const char *error) {
    checker->error = error;
    longjmp(checker->bail_out, 1);
}

static void need_memory(Checker *checker, bool got_it) {
    if (!got_it) give_up(checker, "needs too much memory");
}

static void *allocate(Checker *checker, hh_arena *arena, size_t size) {
    void *memory = hh_arena_alloc(arena, size);
    need_memory(checker, memory != NULL);
    return memory;
}

static void push(Checker *checker, Cell **list, void *item) {
    Cell *cell = allocate(checker, checker->scratch, sizeof *cell);
    *cell = (Cell){*list, item};
    *list = cell;
}

static void *pop(Cell **list) {
    void *item = *list ? (*list)->item : NULL;
    if (*list) *list = (*list)->next;
    return item;
}

/* Types and unification */

static Type *new_type(Checker *checker, char kind, Type *left, Type *right) {
    if (kind == VARIABLE) hh_job_set_gauge(checker->job, ++checker->variables);
    Type *type = allocate(checker, checker->types, sizeof *type);
    *type = (Type){.kind = kind, .left = left, .right = right};
    return type;
}

static Type *new_variable(Checker *checker) {
    return new_type(checker, VARIABLE, NULL, NULL);
}

static Type *pop_solved(Cell **list) {
    Type *type = pop(list);
    while (type && type->bound) type = type->bound;
    return type;
}

/* Goes through a type in prefix order: start with a list of that type, and call until NULL. */
static Type *next_part(Checker *checker, Cell **list) {
    Type *type = pop_solved(list);
    if (type && type->left) {
        push(checker, list, type->right);
        push(checker, list, type->left);
    }
    return type;
}

static bool solve(Checker *checker, Type *variable, Type *type) {
    Cell whole = {NULL, type}, *parts = &whole;
    for (Type *part; (part = next_part(checker, &parts));)
        if (part == variable) return false; /* the type would be infinite */
    need_memory(checker, HH_UNDO_SAVE(checker->undo, *variable) == HH_OK);
    variable->bound = type;
    return true;
}

static bool unify(Checker *checker, Type *one, Type *other) {
    hh_mark mark = hh_arena_mark(checker->scratch);
    Cell second = {NULL, other}, first = {&second, one}, *pairs = &first;
    bool fits = true;
    while (fits && (one = pop_solved(&pairs)) && (other = pop_solved(&pairs))) {
        if (one == other) continue;
        if (one->kind == VARIABLE) {
            fits = solve(checker, one, other);
        } else if (other->kind == VARIABLE) {
            fits = solve(checker, other, one);
        } else if ((fits = one->kind == other->kind) && one->left) {
            Type *parts[] = {one->left, other->left, one->right, other->right};
            for (int i = 0; i < 4; i++) push(checker, &pairs, parts[i]);
        }
    }
    hh_arena_rollback(checker->scratch, mark);
    return fits;
}

/* Makes the first of `schemes` into a type with fresh variables, reading it backwards. */
static Type *instantiate(Checker *checker, const char *schemes) {
    hh_mark mark = hh_arena_mark(checker->scratch);
    Type *variables[LETTERS] = {NULL}, *type = NULL;
    Cell *operands = NULL;
    for (size_t at = strcspn(schemes, "|"); at-- > 0; push(checker, &operands, type)) {
        char sign = schemes[at];
        if (sign >= 'a') {
            Type **variable = &variables[sign - 'a'];
            type = *variable = *variable ? *variable : new_variable(checker);
        } else {
            Type *left = sign == FUNCTION || sign == PAIR ? pop(&operands) : NULL;
            type = new_type(checker, sign, left, left ? pop(&operands) : NULL);
        }
    }
    hh_arena_rollback(checker->scratch, mark);
    return type;
}

static const char *generalize(Checker *checker, Type *type) {
    size_t length = 0;
    int letters = 0;
    Cell whole = {NULL, type}, *parts = &whole;
    while (next_part(checker, &parts)) length++;
    char *scheme = allocate(checker, checker->scratch, length), *end = scheme;
    for (parts = &whole; (type = next_part(checker, &parts));) {
        if (type->kind == VARIABLE && !type->letter) {
            if (letters == LETTERS) give_up(checker, "has too many type variables");
            type->letter = (char)('a' + letters++);
        }
        *end++ = type->kind == VARIABLE ? type->letter : type->kind;
    }
    const char *interned = hh_intern(checker->pool, scheme, length);
    need_memory(checker, interned != NULL);
    return interned;
}

/* Inference */

/* An open bracket, or the body of a function. */
typedef struct Frame {
    struct Frame *outer;
    Name *locals;
    Type *parameter; /* NULL for a bracket */
    Type *so_far;    /* the type of the calls read up to here */
} Frame;

static const Name *find(const Name *names, const char *text) {
    while (names && names->text != text) names = names->older;
    return names;
}

static bool is_name(const char *text) {
    return isalpha((unsigned char)*text) || *text == '_';
}

static Frame *open_frame(Checker *checker, Frame *outer, const char *parameter) {
    Frame *frame = allocate(checker, checker->types, sizeof *frame);
    *frame = (Frame){.outer = outer, .locals = outer ? outer->locals : NULL};
    if (!parameter) return frame;
    if (!is_name(parameter)) give_up(checker, "has a parameter that is not a name");
    Name *local = allocate(checker, checker->types, sizeof *local);
    frame->parameter = new_variable(checker);
    *local = (Name){.older = frame->locals, .text = parameter, .type = frame->parameter};
    frame->locals = local;
    return frame;
}

static void add_operand(Checker *checker, Frame *frame, Type *type) {
    Type *result = frame->so_far ? new_variable(checker) : type;
    if (frame->so_far && !unify(checker, frame->so_far, new_type(checker, FUNCTION, type, result)))
        give_up(checker, "has a call whose types don't fit");
    frame->so_far = result;
}

/* Closes the functions that end here, then their bracket. Returns the frame around that. */
static Frame *close_bracket(Checker *checker, Frame *frame) {
    for (;; frame = frame->outer) {
        if (!frame->outer) give_up(checker, "has unbalanced brackets");
        Type *type = frame->so_far;
        if (!type) give_up(checker, "lacks an expression");
        if (frame->parameter) type = new_type(checker, FUNCTION, frame->parameter, type);
        add_operand(checker, frame->outer, type);
        if (!frame->parameter) return frame->outer;
    }
}

static Type *type_of_atom(Checker *checker, const Frame *frame, const Token *token) {
    if (isdigit((unsigned char)*token->text)) return new_type(checker, INT, NULL, NULL);
    const Name *local = find(frame->locals, token->text);
    if (local) return local->type;
    if (!token->schemes) give_up(checker, "uses an unknown name or sign");
    if (!strchr(token->schemes, '|')) return instantiate(checker, token->schemes);
    Type *type = new_variable(checker);
    checker->choices[checker->choice_count++] =
        (Choice){.type = type, .schemes = token->schemes, .untried = token->schemes};
    return type;
}

static Type *infer(Checker *checker) {
    const Token *token = checker->tokens + 1, *end = checker->tokens + checker->token_count;
    Frame *top = open_frame(checker, NULL, NULL), *frame = open_frame(checker, top, NULL);
    for (; token < end && *token->text != '='; token++)
        frame = open_frame(checker, frame, token->text);
    if (token == end || !is_name(checker->tokens->text)) give_up(checker, "is not a definition");

    while (++token < end) {
        hh_job_advance(checker->job);
        if (*token->text == '(') {
            frame = open_frame(checker, frame, NULL);
        } else if (*token->text == ')') {
            frame = close_bracket(checker, frame);
            if (frame == top) give_up(checker, "has unbalanced brackets");
        } else if (*token->text == '\\' && end - token > 2 && strcmp(token[2].text, "->") == 0) {
            frame = open_frame(checker, frame, token[1].text);
            token += 2;
        } else {
            add_operand(checker, frame, type_of_atom(checker, frame, token));
        }
    }
    if (close_bracket(checker, frame) != top) give_up(checker, "has unbalanced brackets");
    return top->so_far;
}

/* Overloads */

/* The log goes first, since it writes to types that the arena is about to release. */
static void take_back(Checker *checker, const Choice *choice) {
    hh_undo_rollback(checker->undo, choice->scope);
    hh_arena_rollback(checker->types, choice->mark);
}

/* Leaves the choice's scope open if its next overload fits. */
static bool try_next(Checker *checker, Choice *choice) {
    const char *scheme = choice->untried, *bar = strchr(scheme, '|');
    choice->untried = bar ? bar + 1 : NULL;
    need_memory(checker, hh_undo_begin(checker->undo, &choice->scope) == HH_OK);
    choice->mark = hh_arena_mark(checker->types);
    if (unify(checker, choice->type, instantiate(checker, scheme))) return true;
    take_back(checker, choice);
    return false;
}

/* A backtracking search. Only getting deeper than ever before counts as progress. */
static void choose_overloads(Checker *checker) {
    for (size_t depth = 0, deepest = 0; depth < checker->choice_count;) {
        if (hh_job_should_stop(checker->job)) give_up(checker, "is too complex to check");
        Choice *choice = &checker->choices[depth];
        if (!choice->untried) {
            if (depth == 0) give_up(checker, "has a call that no overload fits");
            choice->untried = choice->schemes;
            take_back(checker, &checker->choices[--depth]);
        } else if (try_next(checker, choice) && ++depth > deepest) {
            deepest = depth;
            hh_job_advance(checker->job);
        }
    }
    if (checker->choice_count > 0) hh_undo_commit(checker->undo, checker->choices[0].scope);
}

/* One definition, as a job */

/* NULL if it gave up. */
static const char *run_phases(Checker *checker) {
    if (setjmp(checker->bail_out) != 0) return NULL;
    need_memory(checker, checker->types && checker->scratch && checker->undo);
    hh_job_phase(checker->job, "infer");
    Type *type = infer(checker);
    hh_job_phase(checker->job, "overloads");
    choose_overloads(checker);
    hh_job_phase(checker->job, "generalize");
    return generalize(checker, type);
}

static hh_status check_definition(void *argument, const void *key, size_t key_size, void **value,
                                  size_t *bytes) {
    Checker *checker = argument;
    checker->job = hh_job_begin("check", ((const Token *)key)->text);
    checker->types = hh_arena_create(hh_tag_named("type"));
    checker->scratch = hh_arena_create(hh_tag_named("scratch"));
    checker->undo = hh_undo_create(hh_tag_named("undo"));
    checker->choice_count = 0;
    checker->variables = 0;

    *value = (void *)run_phases(checker);
    *bytes = key_size; /* the scheme itself belongs to the pool */

    hh_undo_destroy(checker->undo);
    hh_arena_destroy(checker->scratch);
    hh_arena_destroy(checker->types);
    hh_job_end(checker->job, *value ? HH_RESULT_OK : HH_RESULT_ERROR);
    return *value ? HH_OK : HH_FAILED;
}

/* The program */

static bool define(Checker *checker, const char *text, const char *schemes) {
    Name *name = text && schemes ? HH_NEW(checker->program, Name) : NULL;
    if (!name) return false;
    *name = (Name){.older = checker->globals, .text = text, .schemes = schemes};
    checker->globals = name;
    return true;
}

static size_t token_length(const char *at) {
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || at[length] == '_') length++;
    return length ? length : strncmp(at, "->", 2) == 0 ? 2 : 1;
}

/* Reads tokens up to the end of the line. False if there are too many, or memory ran out. */
static bool read_tokens(Checker *checker, const char *at) {
    checker->token_count = 0;
    for (; *(at += strspn(at, " \t\r")) && *at != '\n'; at += token_length(at)) {
        const char *text = hh_intern(checker->pool, at, token_length(at));
        if (!text || checker->token_count == MOST_TOKENS) return false;
        const Name *global = find(checker->globals, text);
        checker->tokens[checker->token_count++] = (Token){text, global ? global->schemes : NULL};
    }
    return true;
}

/* Prints prefix notation as infix. `pending` holds what follows each operand that is still open. */
static void print_scheme(const char *scheme) {
    enum { LONGEST = 200 };
    const char *pending[2 * LONGEST];
    size_t count = 0;
    if (strlen(scheme) > LONGEST) {
        printf("a type of %zu parts", strlen(scheme));
        return;
    }
    for (; *scheme; scheme++) {
        if (*scheme == FUNCTION || *scheme == PAIR) {
            bool bracket =
                *scheme == PAIR || (count > 0 && strcmp(pending[count - 1], " -> ") == 0);
            if (bracket) putchar('(');
            pending[count++] = bracket ? ")" : "";
            pending[count++] = *scheme == PAIR ? ", " : " -> ";
            continue;
        }
        char letter[] = {*scheme, '\0'};
        fputs(*scheme == INT      ? "Int"
              : *scheme == BOOL   ? "Bool"
              : *scheme == STRING ? "String"
                                  : letter,
              stdout);
        for (bool closing = true; closing && count > 0; fputs(pending[count], stdout))
            closing = strlen(pending[--count]) < 2;
    }
}

static void check_line(Checker *checker, const char *line, int number, bool quiet) {
    hh_cache_entry *entry = NULL;
    checker->error = "is too long";
    if (read_tokens(checker, line)) {
        if (checker->token_count == 0) return;
        hh_cache_get(checker->cache, checker->tokens, checker->token_count * sizeof(Token),
                     check_definition, checker, &entry);
    }
    const char *scheme = entry ? hh_cache_value(entry) : NULL;
    hh_cache_release(entry);
    bool defined = define(checker, checker->tokens->text, scheme);
    if (quiet) return;
    if (defined) {
        printf("%s : ", checker->tokens->text);
        print_scheme(scheme);
        putchar('\n');
    } else {
        printf("line %d %s\n", number, checker->error);
    }
}

static void check_program(Checker *checker, const char *text, bool quiet) {
    hh_arena_reset(checker->program);
    checker->globals = NULL;
    for (size_t i = 0; i < sizeof built_in / sizeof *built_in; i++)
        define(checker, hh_intern_text(checker->pool, built_in[i][0]),
               hh_intern_text(checker->pool, built_in[i][1]));
    for (int number = 1; text; number++) {
        check_line(checker, text, number, quiet);
        text = strchr(text, '\n');
        if (text) text++;
    }
}

static void describe_text(hh_snapshot *snapshot, const Name *name, const char *field,
                          const char *text) {
    hh_snapshot_string(snapshot, text, text, hh_interned_size(text), hh_interned_size(text) + 1);
    hh_snapshot_field(snapshot, name, field, text);
}

static hh_status write_snapshot(const Checker *checker, const char *path) {
    hh_snapshot *snapshot = hh_snapshot_create();
    const Name *name = checker->globals;
    hh_snapshot_root(snapshot, "globals", name);
    for (; name && hh_snapshot_object(snapshot, name, "Name", sizeof *name); name = name->older) {
        hh_snapshot_field(snapshot, name, "older", name->older);
        describe_text(snapshot, name, "text", name->text);
        describe_text(snapshot, name, "schemes", name->schemes);
    }
    hh_status status = hh_snapshot_write(snapshot, path);
    hh_snapshot_destroy(snapshot);
    return status;
}

static int check_twice(Checker *checker, const char *text, const char *snapshot_path) {
    check_program(checker, text, false);
    check_program(checker, text, true);
    hh_cache_figures cache = hh_cache_get_figures(checker->cache);
    printf("\ncache: %" PRIu64 " hits, %" PRIu64 " misses\n\n", cache.hits, cache.misses);
    hh_table_print(stdout, &(hh_print_options){.width = 120});
    if (!snapshot_path || write_snapshot(checker, snapshot_path) == HH_OK) return 0;
    perror(snapshot_path);
    return 1;
}

static bool configure(void) {
    hh_tag_describe(hh_tag_named("type"), "types and scopes");
    hh_tag_describe(hh_tag_named("scratch"), "work lists");
    hh_tag_describe(hh_tag_named("undo"), "the undo log of the search among overloads");
    hh_tag_describe(hh_tag_named("name"), "growth of the pool of names and schemes");
    const char *wrong = "";
    if (hh_limits_add("check", NULL, 2 << 20, HH_LIMIT_REFUSE) != HH_OK ||
        hh_limits_from_environment("TYPECHECK_LIMITS", &wrong) != HH_OK) {
        fprintf(stderr, "TYPECHECK_LIMITS is wrong at '%s'\n", wrong);
        return false;
    }
    hh_watchdog_options watchdog = {.start_delay_ns = 50 * HH_MILLISECOND, .stop_stuck_jobs = true};
    return hh_watchdog_start(&watchdog) == HH_OK;
}

/* NULL, with a message, if the file cannot be read or is too large. */
static const char *read_program(const char *path) {
    static char text[1 << 18];
    FILE *file = fopen(path, "r");
    size_t length = file ? fread(text, 1, sizeof text, file) : 0;
    bool readable = file && !ferror(file);
    if (!readable) perror(path);
    if (file) fclose(file);
    if (readable && length < sizeof text && strlen(text) == length)
        return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? text + 3 : text; /* a byte order mark */
    if (readable) fprintf(stderr, "%s: not a text of under 256 KiB\n", path);
    return NULL;
}

int main(int argc, char **argv) {
    const char *text = argc > 1 ? read_program(argv[1]) : sample;
    if (!text || !configure()) return 2;

    static Checker checker;
    checker.pool = hh_intern_pool_create(&(hh_intern_options){.tag = hh_tag_named("name")});
    checker.cache = hh_cache_create(NULL);
    checker.program = hh_arena_create(hh_tag_named("name"));
    int status = 1;
    if (checker.pool && checker.cache && checker.program)
        status = check_twice(&checker, text, argc > 2 ? argv[2] : NULL);

    hh_arena_destroy(checker.program);
    hh_cache_destroy(checker.cache);
    hh_intern_pool_destroy(checker.pool);
    hh_shutdown();
    return status;
}
