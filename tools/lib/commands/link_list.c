// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/link_list.h"
#include "tools/lib/fabric/address.h"

static void clear_link(void *link)
{
	g_free(((struct listed_link *)link)->text);
}

GArray *link_list_new(void)
{
	GArray *links = g_array_new(false, false, sizeof(struct listed_link));

	g_array_set_clear_func(links, clear_link);
	return links;
}

void link_list_add(GArray *links, const struct fabric *fabric, struct place place, GString *text)
{
	struct listed_link link = {
		.order = address_link_order(fabric, place),
		.place = place,
		.text = g_string_free(text, false),
	};

	g_array_append_val(links, link);
}

static gint compare_links(gconstpointer a, gconstpointer b)
{
	const struct listed_link *x = a, *y = b;

	return (x->order > y->order) - (x->order < y->order);
}

void link_list_sort(GArray *links)
{
	g_array_sort(links, compare_links);
}
