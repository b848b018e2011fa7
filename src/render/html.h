/* html.h - the browser UI, and the form in which it is given a result.
 *
 * That form, a view, is JSON that keeps all of a result's description: titles, types, layouts,
 * briefs and asides. web/result.js reads it. It is private to the two, and may change.
 */
#ifndef RENDER_HTML_H
#define RENDER_HTML_H

#include "render/render.h"

/* All of web/ as one page. Unless a view follows it, the page asks the server that it came from. */
extern const char web_page[];

/* The Content-Security-Policy that lets the page run its own script and style, and nothing else. */
extern const char web_policy[];

Renderer render_view;

#endif
