// SPDX-License-Identifier: GPL-2.0
/*
 * The back end keeps the tenants as JSON: for each its name, VNI and prefix, and
 * its hosts as pairs of an index and the address that the host had before.
 */
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/tenant.h"

#define TENANT_JSON	"{ss, sI, sI, sI, so}"

/* Linux, FRR or spx itself has another use for these. */
#define RESERVED_NAMES	"^(\\d.*|lo|default|none|swp\\d.*|(br|vni|vrf)\\d+)$"

static void name_vrf(struct tenant *tenant)
{
	struct vrf *vrf = &tenant->vrf;

	if (strlen(tenant->name) < sizeof(vrf->name) &&
	    !g_regex_match_simple(RESERVED_NAMES, tenant->name, G_REGEX_CASELESS, 0))
		g_strlcpy(vrf->name, tenant->name, sizeof(vrf->name));
	else
		g_snprintf(vrf->name, sizeof(vrf->name), "vrf%u", vrf->vni);
}

struct tenant *tenant_record(struct fabric *fabric, const char *name, u32 vni,
			     struct prefix addresses)
{
	struct tenant *tenant = g_new0(struct tenant, 1);

	g_strlcpy(tenant->name, name, sizeof(tenant->name));
	tenant->vrf.vni = vni;
	name_vrf(tenant);
	tenant->addresses = addresses;
	tenant->hosts = g_array_new(false, false, sizeof(u32));
	g_ptr_array_add(fabric->tenants, tenant);
	return tenant;
}

void tenant_record_host(struct tenant *tenant, struct node *host)
{
	host->tenant = tenant;
	g_array_append_val(tenant->hosts, host->index);
}

u32 tenant_address(const struct fabric *fabric, const struct tenant *tenant, u32 i)
{
	if (tenant->addresses.length)
		return tenant->addresses.address + 2 * i + 1;
	return fabric_node(fabric, g_array_index(tenant->hosts, u32, i))->home_address;
}

void tenant_free(void *data)
{
	struct tenant *tenant = data;

	g_array_unref(tenant->hosts);
	g_free(tenant);
}

static bool load_tenant(struct fabric *fabric, json_t *object)
{
	json_int_t vni, address, length, index;
	struct tenant *tenant;
	const char *name;
	json_t *hosts;

	if (json_unpack(object, TENANT_JSON, "name", &name, "vni", &vni, "address", &address,
			"length", &length, "hosts", &hosts))
		return false;
	tenant = tenant_record(fabric, name, vni, (struct prefix){ address, length });
	for (size_t i = 0; i < json_array_size(hosts); i++) {
		if (json_unpack(json_array_get(hosts, i), "[II]", &index, &address) ||
		    (u64)index >= fabric->nodes->len)
			return false;
		fabric_node(fabric, index)->home_address = address;
		tenant_record_host(tenant, fabric_node(fabric, index));
	}
	return true;
}

bool tenants_load(struct fabric *fabric, GError **error)
{
	g_autoptr(json_t) all = NULL;
	g_autofree char *text = NULL;

	if (!fabric_call(fabric, tenants_get, &text, error))
		return false;
	all = json_loads(text, 0, NULL);
	for (size_t i = 0; i < json_array_size(all); i++)
		if (!load_tenant(fabric, json_array_get(all, i)))
			return fail_code(error, ESTALE,
					 "the tenants of fabric %s do not fit its hosts; delete it and add it again",
					 fabric->name);
	return true;
}

bool tenants_store(struct fabric *fabric, GError **error)
{
	g_autoptr(json_t) all = json_array();
	g_autofree char *text = NULL;

	for (u32 i = 0; i < fabric->tenants->len; i++) {
		const struct tenant *tenant = tenant_at(fabric->tenants, i);
		json_t *hosts = json_array(), *object;

		for (u32 j = 0; j < tenant->hosts->len; j++) {
			const struct node *host = fabric_node(fabric,
							      g_array_index(tenant->hosts, u32, j));

			json_array_append_new(hosts, json_pack("[II]", (json_int_t)host->index,
							       (json_int_t)host->home_address));
		}
		object = json_pack(TENANT_JSON, "name", tenant->name,
				   "vni", (json_int_t)tenant->vrf.vni,
				   "address", (json_int_t)tenant->addresses.address,
				   "length", (json_int_t)tenant->addresses.length, "hosts", hosts);
		json_array_append_new(all, object);
	}
	text = json_line(all);
	return fabric_call(fabric, tenants_set, text, error);
}

struct tenant *tenant_find(const struct fabric *fabric, const char *name, GError **error)
{
	for (u32 i = 0; i < fabric->tenants->len; i++)
		if (same_word(tenant_at(fabric->tenants, i)->name, name))
			return tenant_at(fabric->tenants, i);
	g_set_error(error, SPX_ERROR, ENOENT, "fabric %s has no tenant '%s'; see 'spx tenant show'",
		    fabric->name, name);
	return NULL;
}

GPtrArray *tenants_of_switch(const struct fabric *fabric, const struct node *node)
{
	GPtrArray *tenants = g_ptr_array_new();

	for (u32 i = 0; fabric->tenants->len && i < node->port_count; i++) {
		const struct port *port = &node->ports[i];
		struct tenant *tenant = port_is_cabled(port) ?
					fabric_node(fabric, port->peer_node)->tenant : NULL;

		if (tenant && !g_ptr_array_find(tenants, tenant, NULL))
			g_ptr_array_add(tenants, tenant);
	}
	return tenants;
}

void tenant_print(GString *out, const struct fabric *fabric, const struct tenant *tenant)
{
	g_string_append_printf(out, "%s hosts ", tenant->name);
	places_print(out, fabric, (u32 *)tenant->hosts->data, tenant->hosts->len);
	if (tenant->addresses.length)
		g_string_append_printf(out, " addresses %s", prefix_format(tenant->addresses).text);
	g_string_append_printf(out, " vni %u", tenant->vrf.vni);
}

GArray *tenant_choose_hosts(const struct fabric *fabric, const char *list, const char *name,
			    GError **error)
{
	const struct tenant *tenant;
	GArray *places;

	if (!name)
		return places_parse(fabric, list ?: "all", PLACE_HOST, error);
	if (list) {
		g_set_error(error, SPX_ERROR, EINVAL, "give 'hosts' or 'tenant', not both");
		return NULL;
	}
	tenant = tenant_find(fabric, name, error);
	if (!tenant)
		return NULL;

	places = g_array_new(false, false, sizeof(struct place));
	for (u32 i = 0; i < tenant->hosts->len; i++) {
		struct place place = { g_array_index(tenant->hosts, u32, i), NO_INDEX };

		g_array_append_val(places, place);
	}
	return places;
}

static struct value_text membership(const struct node *host)
{
	struct value_text out;

	g_snprintf(out.text, sizeof(out.text), "%s is in %s%s", host->name,
		   host->tenant ? "tenant " : "no tenant", host->tenant ? host->tenant->name : "");
	return out;
}

bool tenant_check_pair(const struct fabric *fabric, u32 a, u32 b, GError **error)
{
	const struct node *one = fabric_node(fabric, a), *other = fabric_node(fabric, b);

	return one->tenant == other->tenant ||
	       fail_code(error, ENETUNREACH,
			 "%s and %s, so neither can reach the other; list the hosts of one tenant, or give 'tenant NAME'",
			 membership(one).text, membership(other).text);
}
