/* doorway.h - finding a Node process's inspector, or making it open one. */
#ifndef ATTACH_NODE_DOORWAY_H
#define ATTACH_NODE_DOORWAY_H

#include "attach/node/websocket.h"

/* Connects `socket` to the inspector, on a port that the process itself holds. `*opened` tells
 * whether the inspector was closed before. */
bool doorway_enter(const Wait *wait, WebSocket *socket, Port *port, bool *opened, Error *error);

#endif
