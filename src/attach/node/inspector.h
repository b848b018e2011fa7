/* inspector.h - a session with the inspector of a Node process, which is opened if need be. */
#ifndef ATTACH_NODE_INSPECTOR_H
#define ATTACH_NODE_INSPECTOR_H

#include <jansson.h>

#include "attach/node/websocket.h"

/* A zeroed Inspector has no session. */
typedef struct {
    WebSocket socket;
    Port port;
    bool opened_by_us;
    int last_id;
} Inspector;

/* Takes the events that arrive while a call waits for its answer. */
typedef struct {
    bool (*take)(void *context, const char *method, const json_t *parameters, Error *error);
    void *context;
} EventSink;

/* Starts a session if there is none. `parameters` is JSON, and `sink` may be NULL. The caller
 * releases the result. */
json_t *inspector_call(Inspector *inspector, const Wait *wait, const char *method,
                       const char *parameters, const EventSink *sink, Error *error);

/* A call whose answer, and the events that it causes, the next inspector_call passes over. */
bool inspector_post(Inspector *inspector, const Wait *wait, const char *method, Error *error);

/* The value of a JavaScript expression, which runs on top of whatever the main thread is doing.
 * It may use `require`. */
json_t *inspector_evaluate(Inspector *inspector, const Wait *wait, const char *expression,
                           Error *error);

/* Ends the session, and closes the inspector if we opened it. This can't be cancelled. */
void inspector_leave(Inspector *inspector, const Process *process);

#endif
