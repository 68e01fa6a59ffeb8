// SPDX-License-Identifier: GPL-2.0
#include "daemon/journal.h"
#include "daemon/store.h"

/* It has "node INDEX NAME", "link NODE PORT" or nothing. */
#define JOURNAL	"adding"

/* An unfinished fabric is deleted whole. */
static bool note(const char *fabric, const char *text, GError **error)
{
	return !store_exists(fabric) || store_is_unfinished(fabric) ||
	       store_set_text(fabric, JOURNAL, text, error);
}

bool journal_note_node(const char *fabric, u32 node, const char *name, GError **error)
{
	g_autofree char *text = g_strdup_printf("node %u %s", node, name);

	return note(fabric, text, error);
}

bool journal_note_link(const char *fabric, u32 node, u32 port, GError **error)
{
	g_autofree char *text = g_strdup_printf("link %u %u", node, port);

	return note(fabric, text, error);
}

bool journal_clear(const char *fabric, GError **error)
{
	return note(fabric, "", error);
}

static void undo_node(struct backend *be, const char *fabric, u32 node, const char *name)
{
	g_autoptr(GError) error = NULL;

	if (family_node_del(be, fabric, node, &error) || error->code == ENOENT)
		store_remove_node(fabric, name);
	else
		say("cannot remove the half-built node %s of %s: %s", name, fabric, error->message);
}

void journal_undo(struct backend *be, const char *fabric)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) words = NULL;
	u32 node;

	if (!store_get_text(fabric, JOURNAL, &text, NULL))
		return;
	words = g_strsplit(text, " ", 0);
	if (g_strv_length(words) != 3)
		return;

	node = g_ascii_strtoull(words[1], NULL, 10);
	if (g_str_equal(words[0], "node"))
		undo_node(be, fabric, node, words[2]);
	else
		family_link_del(be, fabric, node, g_ascii_strtoull(words[2], NULL, 10), NULL);
	journal_clear(fabric, NULL);
}
