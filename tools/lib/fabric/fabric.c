// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "tools/lib/base/args.h"
#include "tools/lib/base/params.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/fabric.h"
#include "tools/lib/fabric/tenant.h"

static void free_node(void *data)
{
	struct node *node = data;

	g_free(node->ports);
	g_free(node);
}

struct fabric *fabric_view_new(struct session *session, struct backend *be, const char *name)
{
	struct fabric *fabric = g_new0(struct fabric, 1);

	fabric->session = session;
	fabric->be = be;
	g_strlcpy(fabric->name, name, sizeof(fabric->name));
	fabric->nodes = g_ptr_array_new_with_free_func(free_node);
	fabric->nodes_by_name = name_table_new();
	fabric->uplinks = g_ptr_array_new_with_free_func(g_free);
	fabric->tenants = g_ptr_array_new_with_free_func(tenant_free);
	fabric->subnets = g_hash_table_new(NULL, NULL);
	fabric->hosts_by_id = g_hash_table_new(NULL, NULL);
	fabric->new_interfaces = g_array_new(false, false, sizeof(struct place));
	return fabric;
}

void fabric_view_free(struct fabric *fabric)
{
	g_array_unref(fabric->new_interfaces);
	g_ptr_array_unref(fabric->uplinks);
	g_ptr_array_unref(fabric->tenants);
	g_hash_table_unref(fabric->hosts_by_id);
	g_hash_table_unref(fabric->subnets);
	g_hash_table_unref(fabric->nodes_by_name);
	g_ptr_array_unref(fabric->nodes);
	g_free(fabric);
}

char *fabric_plan_text(const struct fabric_plan *plan)
{
	GString *text = g_string_new(NULL);

	g_string_printf(text, "profile %s", plan->profile->name);
	if (plan->range.length)
		g_string_append_printf(text, " addresses %s", prefix_format(plan->range).text);
	if (plan->ipv6)
		g_string_append(text, " ipv6");
	if (plan->bgp)
		g_string_append(text, " routing bgp");
	return g_string_free(text, false);
}

/* Another user of the netlink family may have written anything. */
static struct fabric_plan plan_of_note(const char *note)
{
	const char *profile = "", *range = "", *routing = "";
	g_auto(GStrv) words = g_strsplit(note, " ", 0);
	struct args args = { .next = words, .topic = "fabric add" };
	struct fabric_plan plan = {};
	const struct keyword keywords[] = {
		KEYWORD_TEXT("profile", &profile),
		KEYWORD_TEXT("addresses", &range),
		KEYWORD_FLAG("ipv6", &plan.ipv6),
		KEYWORD_TEXT("routing", &routing),
		{}
	};

	args_parse(&args, keywords, NULL);
	plan.bgp = same_word(routing, "bgp");
	plan.profile = profile_find(profile, NULL) ?: profile_default();
	if (!address_parse_range(range, &plan.range, NULL))
		plan.range = (struct prefix){};
	return plan;
}

static void grow_ports(struct node *node, u32 count)
{
	node->ports = g_renew(struct port, node->ports, count);
	for (u32 i = node->port_count; i < count; i++)
		node->ports[i] = (struct port){ .peer_node = NO_INDEX, .parts = 1 };
	node->port_count = count;
}

struct node *fabric_record_node(struct fabric *fabric, const struct node_info *info)
{
	struct node *node = g_new0(struct node, 1);

	g_strlcpy(node->name, info->name, sizeof(node->name));
	node->index = fabric->nodes->len;
	node->kind = info->kind;
	node->init_netns = info->init_netns;
	node->cages = info->port_count;
	grow_ports(node, info->port_count);

	if (node->kind == SPX_NODE_HOST) {
		node->address = params_get_or(&info->params, SPX_PARAM_ADDRESS, 0);
		node->home_address = node->address;
		node->id = params_get_or(&info->params, SPX_PARAM_HOST_ID, SPX_AUTO);
		if (node->id != NO_INDEX)
			g_hash_table_insert(fabric->hosts_by_id, GUINT_TO_POINTER(node->id), node);
		node->cc = params_get_or(&info->params, SPX_PARAM_CC, param_default(SPX_PARAM_CC));
	} else {
		node->model = params_get_or(&info->params, SPX_PARAM_SWITCH_MODEL, 0);
		node->ordinal = fabric->switch_count++;
	}
	g_ptr_array_add(fabric->nodes, node);
	g_hash_table_insert(fabric->nodes_by_name, node->name, node);
	return node;
}

void node_record_parts(struct node *node, u32 port, u32 parts)
{
	node->ports[spx_panel_cage(node->cages, port)].parts = parts;
	if (parts > 1)
		grow_ports(node, node->cages * SPX_MAX_SPLIT);
}

void node_record_speed(struct node *node, u32 port, u32 speed)
{
	node->load += speed;
	node->load -= node->ports[port].speed;
	node->ports[port].speed = speed;
}

static void load_node(const struct node_info *info, void *fabric)
{
	fabric_record_node(fabric, info);
}

static void load_port(const struct port_info *info, void *data)
{
	struct fabric *fabric = data;
	struct node *node;
	struct port *port;

	/* Another user of the netlink family may have added a node between the dumps. */
	if (info->node >= fabric->nodes->len ||
	    (info->peer_node != NO_INDEX && info->peer_node >= fabric->nodes->len))
		return;

	node = fabric_node(fabric, info->node);
	node_record_parts(node, info->port, info->parts);
	node_record_speed(node, info->port, params_get_or(&info->params, SPX_PARAM_SPEED, 0));
	port = &node->ports[info->port];
	port->peer_node = info->peer_node;
	port->peer_port = info->peer_port;
	port->carrier = info->carrier;
	port->address = params_get_or(&info->params, SPX_PARAM_ADDRESS, 0);
	port->mtu = params_get_or(&info->params, SPX_PARAM_MTU, 0);
	if (info->uplink) {
		struct uplink *copy = g_memdup2(info->uplink, sizeof(*copy));

		g_ptr_array_add(fabric->uplinks, copy);
		port->uplink = copy;
	}
}

/* A tenant's own addresses are no business of the fabric's. */
static void claim_addresses(struct fabric *fabric)
{
	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct node *node = fabric_node(fabric, i);

		address_claim(fabric, node->home_address);
		for (u32 j = 0; node->kind == SPX_NODE_SWITCH && j < node->port_count; j++)
			if (port_joins_switches(fabric, &node->ports[j]))
				address_claim(fabric, node->ports[j].address);
	}
}

bool fabric_load(struct fabric *fabric, GError **error)
{
	struct fabric_info info = {};

	fabric->loaded = false;
	if (!fabric_call(fabric, fabric_get, &info, error))
		return false;
	fabric->plan = plan_of_note(info.note);
	fabric->params = info.params;

	g_hash_table_remove_all(fabric->nodes_by_name);
	g_hash_table_remove_all(fabric->hosts_by_id);
	g_hash_table_remove_all(fabric->subnets);
	g_ptr_array_set_size(fabric->uplinks, 0);
	g_ptr_array_set_size(fabric->tenants, 0);
	g_ptr_array_set_size(fabric->nodes, 0);
	fabric->switch_count = 0;
	memset(fabric->next_subnet, 0, sizeof(fabric->next_subnet));
	fabric->loaded = fabric_call(fabric, node_get, NO_INDEX, load_node, fabric, error) &&
			 fabric_call(fabric, port_list, load_port, fabric, error) &&
			 tenants_load(fabric, error);
	claim_addresses(fabric);
	return fabric->loaded;
}

struct node *fabric_find_node(const struct fabric *fabric, const char *name)
{
	return g_hash_table_lookup(fabric->nodes_by_name, name);
}

bool fabric_link_starts_at(const struct fabric *fabric, struct place place)
{
	const struct port *port = fabric_port(fabric, place);

	if (!port_is_cabled(port))
		return port->uplink;
	if (fabric_node(fabric, place.node)->kind == SPX_NODE_HOST)
		return true;
	if (port->peer_node == place.node)
		return place.port < port->peer_port;
	return fabric_node(fabric, port->peer_node)->kind == SPX_NODE_SWITCH &&
	       port->address == address_subnet(port->address);
}

struct value_text port_name_of(enum spx_node_kind kind, u32 cages, u32 port, u32 parts)
{
	struct value_text name;

	if (kind == SPX_NODE_HOST)
		snprintf(name.text, sizeof(name.text), "p%u", port);
	else
		spx_panel_name(name.text, cages, port, parts);
	return name;
}

struct value_text port_name(const struct node *node, u32 port)
{
	return port_name_of(node->kind, node->cages, port, port_parts(node, port));
}

struct value_text place_name(const struct fabric *fabric, struct place place)
{
	const struct node *node = fabric_node(fabric, place.node);
	struct value_text name;

	g_strlcpy(name.text, node->name, sizeof(name.text));
	if (place.port != NO_INDEX) {
		g_strlcat(name.text, ":", sizeof(name.text));
		g_strlcat(name.text, port_name(node, place.port).text, sizeof(name.text));
	}
	return name;
}
