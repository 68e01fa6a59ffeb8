// SPDX-License-Identifier: GPL-2.0
/* `tenant add`, `tenant del` and `tenant show`. */
#include "kernel/model/forward.h"
#include "tools/lib/clock.h"
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/tenant.h"

#define MAX_TENANTS	1024
#define FIRST_VNI	4001

/* What `tenant add` was asked for */
struct order {
	const char *name;
	GArray *hosts;			/* struct place */
	struct prefix addresses;
	u64 vni;
};

static const struct tenant *owner_of_vni(const struct fabric *fabric, u32 vni)
{
	for (u32 i = 0; i < fabric->tenants->len; i++)
		if (tenant_at(fabric->tenants, i)->vrf.vni == vni)
			return tenant_at(fabric->tenants, i);
	return NULL;
}

static bool choose_vni(const struct fabric *fabric, struct order *order, GError **error)
{
	if (order->vni)
		return !owner_of_vni(fabric, order->vni) ||
		       fail_code(error, EEXIST, "tenant %s has VNI %llu; give another",
				 owner_of_vni(fabric, order->vni)->name, order->vni);
	for (order->vni = FIRST_VNI; owner_of_vni(fabric, order->vni);)
		order->vni++;
	return true;
}

static bool check_hosts(const struct fabric *fabric, const struct order *order, GError **error)
{
	g_autofree bool *listed = g_new0(bool, fabric->nodes->len);

	if (!order->hosts->len)
		return fail(error, "fabric %s has no hosts; add some first", fabric->name);
	for (u32 i = 0; i < order->hosts->len; i++) {
		const struct node *host = fabric_node(fabric, place_at(order->hosts, i).node);

		if (host->tenant)
			return fail_code(error, EBUSY,
					 "%s is in tenant %s; leave it out, or use 'spx tenant del %s'",
					 host->name, host->tenant->name, host->tenant->name);
		if (listed[host->index])
			return fail(error, "%s is listed twice; name each host once", host->name);
		if (host->init_netns && order->addresses.length)
			return fail(error,
				    "%s is in the machine's namespace, and keeps its address; leave out 'addresses'",
				    host->name);
		listed[host->index] = true;
	}
	return true;
}

/* A tunnel cannot lead to an address that the VRF has itself. */
static bool parse_addresses(const struct fabric *fabric, const char *text, struct order *order,
			    GError **error)
{
	struct prefix links = address_switch_range(fabric);
	struct prefix *range = &order->addresses;
	u64 needed = 2ULL * order->hosts->len;

	if (!prefix_parse_network("addresses", text, range, error) ||
	    !address_check_unicast(range->address, error))
		return false;
	if (needed > BIT_ULL(32 - range->length))
		return fail(error,
			    "%s has no room for %u hosts, which take a /31 each; give a wider range",
			    text, order->hosts->len);
	if (range->address <= prefix_last(links) && range->address + needed > links.address)
		return fail(error, "the switches have their addresses in %s; give another range",
			    prefix_format(links).text);
	return true;
}

static bool parse_order(struct command *cmd, struct order *order, GError **error)
{
	const char *list = NULL, *range = NULL;
	const struct keyword keywords[] = {
		KEYWORD_TEXT("hosts", &list),
		KEYWORD_TEXT("addresses", &range),
		KEYWORD_COUNT("vni", 1, SPX_MAX_VNI, &order->vni),
		{}
	};
	const struct fabric *fabric = cmd->fabric;

	order->name = args_need(&cmd->args, "the tenant's name", error);
	if (order->name && same_word(order->name, "hosts"))
		return fail(error, "the tenant's name is missing; put it before 'hosts'");
	if (!order->name || !name_check("tenant", order->name, "_.-", error) ||
	    !args_parse(&cmd->args, keywords, error))
		return false;
	if (tenant_find(fabric, order->name, NULL))
		return fail_code(error, EEXIST,
				 "tenant %s exists; choose another name, or use 'spx tenant del %s'",
				 order->name, order->name);
	if (fabric->tenants->len >= MAX_TENANTS)
		return fail(error, "a fabric has at most %d tenants; delete one first",
			    MAX_TENANTS);
	if (!list)
		return fail(error, "a tenant needs hosts; add 'hosts LIST'");

	order->hosts = places_parse(fabric, list, PLACE_HOST, error);
	return order->hosts && (!range || parse_addresses(fabric, range, order, error)) &&
	       check_hosts(fabric, order, error) && choose_vni(fabric, order, error) &&
	       address_check_loopbacks(fabric, fabric->switch_count, error);
}

static bool add(struct fabric *fabric, const struct order *order, GError **error)
{
	struct tenant *tenant = tenant_record(fabric, order->name, order->vni, order->addresses);

	for (u32 i = 0; i < order->hosts->len; i++)
		tenant_record_host(tenant, fabric_node(fabric, place_at(order->hosts, i).node));
	if (!tenants_store(fabric, error))
		return false;

	for (u32 i = 0; i < order->hosts->len; i++) {
		struct node *host = fabric_node(fabric, place_at(order->hosts, i).node);

		if (!build_readdress(fabric, host, tenant_address(fabric, tenant, i), error))
			return false;
	}
	return true;
}

static bool delete(struct fabric *fabric, struct tenant *tenant, GError **error)
{
	fabric->lost_tenants = true;
	for (u32 i = 0; i < tenant->hosts->len; i++) {
		struct node *host = fabric_node(fabric, g_array_index(tenant->hosts, u32, i));

		host->tenant = NULL;
		if (!build_readdress(fabric, host, host->home_address, error)) {
			fabric->loaded = false;
			return false;
		}
	}
	g_ptr_array_remove(fabric->tenants, tenant);
	return tenants_store(fabric, error);
}

static bool do_tenant_add(struct command *cmd, GError **error)
{
	struct fabric *fabric = cmd->fabric;
	/* Linux may refuse, and then it is undone. A file that is still building fails whole. */
	bool at_once = fabric->be->live && !session_is_building(fabric);
	g_autoptr(GArray) hosts = NULL;
	struct order order = {};
	struct tenant *tenant;
	bool ok;

	ok = parse_order(cmd, &order, error);
	hosts = order.hosts;	/* NOLINT(clang-analyzer-deadcode.DeadStores): for its cleanup */
	if (!ok)
		return false;
	if (add(fabric, &order, error) && (!at_once || fabric_commit(fabric, error)))
		return true;

	tenant = fabric_load(fabric, NULL) ? tenant_find(fabric, order.name, NULL) : NULL;
	if (tenant)
		delete(fabric, tenant, NULL);
	return false;
}

const struct command_info cmd_tenant_add = {
	.name = "tenant add",
	.usage = "NAME hosts LIST [addresses PREFIX] [vni N]",
	.help =
		"Give hosts a network of their own: a VRF in each of their leaves, joined by VXLAN.\n"
		"They keep their addresses, or take new ones from PREFIX, which other tenants\n"
		"can use too. With 'routing bgp', EVPN carries the routes.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_tenant_add,
};

static bool do_tenant_del(struct command *cmd, GError **error)
{
	const char *name = args_need(&cmd->args, "the tenant's name", error);
	struct tenant *tenant = NULL;

	if (name && args_end(&cmd->args, error))
		tenant = tenant_find(cmd->fabric, name, error);
	return tenant && delete(cmd->fabric, tenant, error);
}

const struct command_info cmd_tenant_del = {
	.name = "tenant del",
	.usage = "NAME",
	.help = "Return a tenant's hosts to the fabric's own network and addresses.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_tenant_del,
};

static json_t *tenant_to_json(const struct fabric *fabric, const struct tenant *tenant)
{
	struct value_text addresses = prefix_format(tenant->addresses);
	json_t *hosts = json_array();

	for (u32 i = 0; i < tenant->hosts->len; i++) {
		const struct node *host = fabric_node(fabric, g_array_index(tenant->hosts, u32, i));

		json_array_append_new(hosts, json_string(host->name));
	}
	return json_pack("{ss, so, ss?, si, ss}", "name", tenant->name, "hosts", hosts,
			 "addresses", tenant->addresses.length ? addresses.text : NULL,
			 "vni", tenant->vrf.vni, "vrf", tenant->vrf.name);
}

static bool do_tenant_show(struct command *cmd, GError **error)
{
	const char *name = args_next(&cmd->args);
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(json_t) json = json_array();
	struct fabric *fabric = cmd->fabric;

	if (!args_end(&cmd->args, error) || (name && !tenant_find(fabric, name, error)))
		return false;
	for (u32 i = 0; i < fabric->tenants->len; i++) {
		const struct tenant *tenant = tenant_at(fabric->tenants, i);

		if (name && !same_word(name, tenant->name))
			continue;
		json_array_append_new(json, tenant_to_json(fabric, tenant));
		tenant_print(text, fabric, tenant);
		g_string_append_printf(text, " vrf %s\n", tenant->vrf.name);
	}
	if (cmd->json)
		command_print_json(cmd, g_steal_pointer(&json));
	else
		command_print(cmd, g_steal_pointer(&text));
	return true;
}

const struct command_info cmd_tenant_show = {
	.name = "tenant show",
	.usage = "[NAME]",
	.help = "Print the hosts, VNI and VRF of a tenant, or of all.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_tenant_show,
};
