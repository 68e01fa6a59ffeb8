// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/base/json.h"
#include "tools/lib/base/units.h"
#include "tools/lib/version.h"

static const char * const modules[] = { "spx_core", "spx_switch", "spx_nic" };

static char *module_file(const char *module, const char *name, GError **error)
{
	g_autofree char *path = g_strdup_printf("/sys/module/%s/%s", module, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, error) ? g_strchomp(text) : NULL;
}

static bool is_live(const char *module)
{
	g_autofree char *state = module_file(module, "initstate", NULL);

	return !g_strcmp0(state, "live");
}

/* Gives NULL if it is not loaded. A module shows no version while it is on its way in or out. */
static bool module_version(const char *module, char **version, GError **error)
{
	g_autoptr(GError) cause = NULL;
	bool was_live = is_live(module);

	*version = module_file(module, "version", &cause);
	if (*version || !was_live || !is_live(module))
		return true;
	if (cause->code != G_FILE_ERROR_NOENT)
		return fail_code(error, EIO, "cannot check the modules: %s", cause->message);
	*version = g_strdup("unknown");
	return true;
}

char *version_text(bool served, bool json)
{
	g_autoptr(json_t) parts = json_pack("{ss ss*}", "spx", SPX_VERSION,
					    "spxd", served ? SPX_VERSION : NULL);
	const char *name;
	json_t *version;
	GString *text;

	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		g_autofree char *loaded = NULL;

		if (module_version(modules[i], &loaded, NULL) && loaded)
			json_object_set_new(parts, modules[i], json_string(loaded));
	}
	if (json)
		return json_line(parts);

	text = g_string_new(NULL);
	json_object_foreach(parts, name, version)
		g_string_append_printf(text, "%s %s\n", name, json_string_value(version));
	return g_string_free(text, false);
}

bool version_check_client(const char *client, GError **error)
{
	return !g_strcmp0(client, SPX_VERSION) ||
	       fail_code(error, EPROTO,
			 "spx is version %.40s, but spxd is %s; install both from one release, and restart spxd",
			 client ?: "unknown", SPX_VERSION);
}

bool version_check_modules(GError **error)
{
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++) {
		g_autofree char *loaded = NULL;

		if (!module_version(modules[i], &loaded, error))
			return false;
		if (loaded && strcmp(loaded, SPX_VERSION) != 0)
			return fail_code(error, EPROTO,
					 "spxd is version %s, but the loaded %s is %s; delete the fabrics with 'spx fabric del', run 'rmmod spx_nic spx_switch spx_core', and load the modules of %s",
					 SPX_VERSION, modules[i], loaded, SPX_VERSION);
	}
	return true;
}
