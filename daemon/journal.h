/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The node or link that is being added to a finished fabric. Its parameters follow
 * in other requests, so a dead spxd may leave it without them. The next removes it.
 */
#ifndef SPXD_JOURNAL_H
#define SPXD_JOURNAL_H

#include "daemon/family.h"

/* Each replaces the last, which is complete by then. */
bool journal_note_node(const char *fabric, u32 node, const char *name, GError **error);
bool journal_note_link(const char *fabric, u32 node, u32 port, GError **error);
bool journal_clear(const char *fabric, GError **error);
/* Removes as much as there is of what was noted. */
void journal_undo(struct backend *be, const char *fabric);

#endif /* SPXD_JOURNAL_H */
