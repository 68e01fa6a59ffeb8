/* SPDX-License-Identifier: GPL-2.0 */
/* Lines of text on the whole terminal. ncurses is loaded on demand, to keep spx quick to start. */
#ifndef SPX_SCREEN_H
#define SPX_SCREEN_H

#include "tools/lib/base/error.h"

#define NO_KEY	0

enum line_style {
	LINE_PLAIN,
	LINE_TITLE,
	LINE_HEADING,
	LINE_WARNING,
	LINE_ALARM,
};

struct screen;

struct screen *screen_open(GError **error);
/* Leaves the terminal as it was. */
void screen_close(struct screen *screen);
unsigned int screen_rows(struct screen *screen);
void screen_clear(struct screen *screen);
/* Adds a line of ASCII, as much as fits. */
void screen_add(struct screen *screen, enum line_style style, const char *text);
/* Shows the lines, and waits for a key. A change of the terminal's size is a key too. */
int screen_key(struct screen *screen, int wait_ms);

#endif /* SPX_SCREEN_H */
