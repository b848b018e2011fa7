#include "attach/node/inspector.h"

#include <string.h>

#include "attach/node/doorway.h"

/* A Node that takes longer is amid a snapshot, and closes its inspector when that is done. */
#define CLOSING_TIME (2 * SECOND)

static bool send_call(Inspector *inspector, const Wait *wait, const char *method,
                      const char *parameters, Error *error) {
    Text call = {0};
    text_format(&call, "{\"id\":%d,\"method\":\"%s\",\"params\":%s}", ++inspector->last_id, method,
                parameters);
    bool sent = call.failed ? fail_no_memory(error)
                            : websocket_send(&inspector->socket, wait, call.bytes, error);
    text_free(&call);
    return sent;
}

static bool fail_exited(Inspector *inspector, Error *error) {
    inspector->opened_by_us = false; /* it goes with the process */
    return fail(error, "it exited");
}

/* Sets `*result` if the message answers the last call. */
static bool take_message(Inspector *inspector, const json_t *message, const EventSink *sink,
                         json_t **result, Error *error) {
    const char *event = json_string_value(json_object_get(message, "method"));
    if (event && !strcmp(event, "NodeRuntime.waitingForDisconnect"))
        return fail_exited(inspector, error);
    if (event)
        return !sink || sink->take(sink->context, event, json_object_get(message, "params"), error);
    if (json_integer_value(json_object_get(message, "id")) != inspector->last_id) return true;
    *result = json_incref(json_object_get(message, "result"));
    const char *why =
        json_string_value(json_object_get(json_object_get(message, "error"), "message"));
    if (why && strstr(why, "Cannot find") && strstr(why, "context"))
        return fail_exited(inspector, error);
    return *result || fail(error, "its inspector refused: %s", why ? why : "no reason given");
}

static json_t *await_result(Inspector *inspector, const Wait *wait, const EventSink *sink,
                            Error *error) {
    Text text = {0};
    json_t *result = NULL;
    for (bool going = true;
         going && !result && websocket_receive(&inspector->socket, wait, &text, error);) {
        json_error_t why;
        json_t *message = json_loadb(text_string(&text), text.length, JSON_ALLOW_NUL, &why);
        going = message ? take_message(inspector, message, sink, &result, error)
                        : fail(error, "its inspector sent bad JSON: %s", why.text);
        json_decref(message);
    }
    text_free(&text);
    return result;
}

/* An exiting Node waits for its sessions to end, so we ask to be told. One that began to exit
 * before it heard that never tells, but has no context left to evaluate anything in. */
static bool begin_session(Inspector *inspector, const Wait *wait, Error *error) {
    if (inspector->socket.open) return true;
    bool asked = doorway_enter(wait, &inspector->socket, &inspector->port, &inspector->opened_by_us,
                               error) &&
                 send_call(inspector, wait, "NodeRuntime.notifyWhenWaitingForDisconnect",
                           "{\"enabled\":true}", error) &&
                 send_call(inspector, wait, "Runtime.evaluate", "{\"expression\":\"0\"}", error);
    json_t *result = asked ? await_result(inspector, wait, NULL, error) : NULL;
    bool begun = result != NULL;
    json_decref(result);
    return begun;
}

json_t *inspector_call(Inspector *inspector, const Wait *wait, const char *method,
                       const char *parameters, const EventSink *sink, Error *error) {
    bool sent = begin_session(inspector, wait, error) &&
                send_call(inspector, wait, method, parameters, error);
    return sent ? await_result(inspector, wait, sink, error) : NULL;
}

bool inspector_post(Inspector *inspector, const Wait *wait, const char *method, Error *error) {
    return begin_session(inspector, wait, error) && send_call(inspector, wait, method, "{}", error);
}

json_t *inspector_evaluate(Inspector *inspector, const Wait *wait, const char *expression,
                           Error *error) {
    json_t *request = json_pack("{ss sb sb sb}", "expression", expression, "includeCommandLineAPI",
                                true, "returnByValue", true, "silent", true);
    char *parameters = json_dumps(request, JSON_COMPACT);
    json_decref(request);
    if (!parameters) return (void)fail_no_memory(error), NULL;
    json_t *result = inspector_call(inspector, wait, "Runtime.evaluate", parameters, NULL, error);
    free(parameters);
    json_t *value = json_incref(json_object_get(json_object_get(result, "result"), "value"));
    if (result && !value) error_set(error, "it couldn't run our query");
    json_decref(result);
    return value;
}

/* SIGUSR1 asks for the inspector twice: by an interrupt, and through the event loop. In a busy Node
 * the second request opens it again when the loop next polls, which is within two turns. */
static const char closing_call[] =
    "{\"includeCommandLineAPI\":true,\"silent\":true,\"expression\":\""
    "try {"
    "  const { setImmediate } = require('timers');"
    "  setImmediate(() => { process._debugEnd(); setImmediate(() => process._debugEnd()); });"
    "} finally {"
    "  process._debugEnd();"
    "}\"}";

void inspector_leave(Inspector *inspector, const Process *process) {
    if (!inspector->socket.open) return;
    Wait wait = wait_begin(process, -1, CLOSING_TIME);
    Error ignored;
    bool closing = inspector->opened_by_us &&
                   send_call(inspector, &wait, "Runtime.evaluate", closing_call, &ignored);
    websocket_close(&inspector->socket, &wait);
    while (closing && process_holds_socket(process, inspector->port.inode))
        closing = wait_a_while(&wait, 2 * MILLISECOND, &ignored);
    *inspector = (Inspector){0};
}
