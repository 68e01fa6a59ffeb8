// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/lib/monitor/page.h"

#define SHA256_SIZE	32

/* The page's Content-Security-Policy lets no other script run. */
static char *script_hash(void)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	guint8 digest[SHA256_SIZE];
	gsize size = sizeof(digest);

	g_checksum_update(checksum, (const guchar *)page_script, -1);
	g_checksum_get_digest(checksum, digest, &size);
	return g_base64_encode(digest, size);
}

/* Without a '<', no text can end the element that the JSON is in. */
static char *inline_json(const json_t *value)
{
	char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
	g_auto(GStrv) parts = g_strsplit(text, "<", 0);

	free(text);
	return g_strjoinv("\\u003c", parts);
}

GString *page_new(const json_t *report)
{
	g_autofree char *data = inline_json(report ?: json_null());
	g_autofree char *hash = script_hash();
	GString *page = g_string_new(page_html);

	g_string_replace(page, "@HASH@", hash, 1);
	g_string_replace(page, "@STYLE@", page_style, 1);
	g_string_replace(page, "@SCRIPT@", page_script, 1);
	/* Last, as it may contain any of the other marks. */
	g_string_replace(page, "@DATA@", data, 1);
	return page;
}
