/* SIGUSR1 makes Node open its inspector, but only once the main thread runs JavaScript or its event
 * loop. A signal can't be taken back, and an inspector that opens after we left stays open to every
 * local user. So all that can be checked is checked before the signal is sent. */
#include "attach/node/doorway.h"

#include <jansson.h>
#include <signal.h>
#include <string.h>

#include "attach/node/launch.h"

#define OPENING_TIME (10 * SECOND)
#define GREETING_TIME (5 * SECOND)
#define BLOCKED_TIME SECOND

/* The port is most likely the program's own, and so gets little time. */
#define STRANGER_TIME (500 * MILLISECOND)

static bool enter_port(const Wait *wait, const Port *port, WebSocket *socket, Error *error) {
    Text body = {0}, path = {0};
    bool answered = http_get(wait, port, "/json/list", &body, error);
    json_t *targets = json_loadb(text_string(&body), body.length, 0, NULL);
    const char *id = json_string_value(json_object_get(json_array_get(targets, 0), "id"));
    bool is_inspector = id && *id && !id[strspn(id, "0123456789abcdef-")];
    if (is_inspector) text_format(&path, "/%s", id);
    bool entered =
        answered && (is_inspector ? websocket_open(socket, wait, port, text_string(&path), error)
                                  : fail(error, "its port %u is not an inspector's", port->number));
    json_decref(targets);
    text_free(&body);
    text_free(&path);
    return entered;
}

typedef struct {
    const Wait *wait;
    WebSocket *socket;
    Port *port;
    Ports before; /* the signal */
} Search;

static bool try_port(Search *search, const Port *port, uint64_t limit) {
    Wait wait = wait_begin(search->wait->process, -1, limit);
    Error not_this_one;
    *search->port = *port;
    return port->is_own && enter_port(&wait, port, search->socket, &not_this_one);
}

static bool is_listed(const Ports *ports, const Port *wanted) {
    FOR_EACH (port, ports)
        if (port->inode == wanted->inode) return true;
    return false;
}

/* Whether the main thread sleeps in a system call that Node can't cut short. Its event loop waits
 * in epoll, and Atomics.wait on a futex. Kernels that hide the place say 0. */
static bool is_blocked(const Process *process) {
    Text place = {0};
    process_read(process, "wchan", &place);
    const char *name = text_string(&place);
    bool blocked = strlen(name) > 1 && !strstr(name, "ep_poll") && !strstr(name, "epoll") &&
                   !strstr(name, "futex");
    text_free(&place);
    return blocked;
}

static bool await_main_thread(const Wait *wait, Error *error) {
    Wait limited = wait_at_most(wait, BLOCKED_TIME);
    while (is_blocked(wait->process))
        if (!wait_a_while(&limited, 5 * MILLISECOND, error))
            return wait_is_over(&limited) &&
                   fail(
                       error,
                       "its main thread is blocked in a system call, such as a synchronous read, and can't answer until that returns");
    return true;
}

static bool await_new_port(Search *search, Error *error) {
    /* Having asked for the inspector we must see it open, or we couldn't close it. */
    Wait wait = wait_at_most(search->wait, OPENING_TIME);
    wait.cancel_fd = -1;
    Ports now = {0};
    while (!search->socket->open && wait_a_while(&wait, 5 * MILLISECOND, error) &&
           ports_list(wait.process, &now, error))
        FOR_EACH (port, &now)
            if (!is_listed(&search->before, port) && try_port(search, port, GREETING_TIME)) break;
    vec_free(&now);
    if (search->socket->open || !wait_is_over(&wait)) return search->socket->open;
    return fail(
        error,
        "SIGUSR1 opened no inspector: the program handles that signal itself, or waits in a call such as execSync, after which the inspector will open and stay open");
}

static bool find_inspector(Search *search, bool *opened, Error *error) {
    const Wait *wait = search->wait;
    const Process *process = wait->process;
    if (!process_check_running(process, error) || !ports_check_reach(process, error) ||
        !wait_for_handler(wait, SIGUSR1, error) || !ports_list(process, &search->before, error))
        return false;
    NodeLaunch launch = node_launch(process);
    bool port_is_taken = false;
    FOR_EACH (port, &search->before) {
        bool expected = port->number == launch.inspector_port;
        if ((expected || launch.inspects) &&
            try_port(search, port, expected ? GREETING_TIME : STRANGER_TIME))
            return true;
        port_is_taken |= expected;
    }
    if (port_is_taken)
        return fail(
            error,
            "the port for its inspector, %u, is taken; free it, or start Node with --inspect-port=0",
            launch.inspector_port);
    *opened = await_main_thread(wait, error) && process_wake(process, SIGUSR1, error) &&
              await_new_port(search, error);
    return *opened;
}

bool doorway_enter(const Wait *wait, WebSocket *socket, Port *port, bool *opened, Error *error) {
    Search search = {wait, socket, port};
    *opened = false;
    bool entered = find_inspector(&search, opened, error);
    vec_free(&search.before);
    return entered;
}
