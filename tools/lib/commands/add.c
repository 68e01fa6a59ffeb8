// SPDX-License-Identifier: GPL-2.0
/* The commands that make and delete things. */
#include "tools/lib/base/params.h"
#include "tools/lib/clock.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/clos.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"
#include "tools/lib/fabric/uplink.h"
#include "tools/lib/import/import.h"

/* Far beyond any switch, whose own limit makes the better message, yet safe to multiply. */
#define MAX_COUNT	16384
#define MAX_SITES	64
#define SITE_LENGTH	10000000	/* 10 km */
#define NOT_GIVEN	(~0ULL)

/* What `fabric add` was asked for */
struct order {
	struct fabric_plan plan;
	struct spx_params params;
	bool is_clos;
	struct clos clos;
	const char *path;		/* to import, or NULL */
	struct import_options import;
};

/* Whether any of @clos is no longer as in @defaults. */
static bool has_shape(const struct clos *clos, const struct clos *defaults)
{
	return clos->dual_homed || clos->netns_init ||
	       memcmp(clos, defaults, offsetof(struct clos, dual_homed)) != 0;
}

/* Moves from the order's clos what also applies to an import. */
static void take_import_options(struct order *order, const struct clos *defaults)
{
	struct clos *clos = &order->clos;

	order->import = (struct import_options){
		.speed = clos->speed,
		.uplink_speed = clos->uplink_speed,
		.model = clos->model,
		.spare_ports = clos->spare_ports,
		.netns_init = g_steal_pointer(&clos->netns_init),
		.new_addresses = order->plan.range.length,
	};
	clos->speed = defaults->speed;
	clos->uplink_speed = defaults->uplink_speed;
	clos->model = defaults->model;
	clos->spare_ports = defaults->spare_ports;
}

static bool parse_order(struct args *args, struct order *order, GError **error)
{
	const char *profile = profile_default()->name, *routing = "static", *range = NULL;
	struct fabric_plan *plan = &order->plan;
	struct clos *clos = &order->clos;
	struct spx_params given = {};
	struct keyword keywords[] = {
		KEYWORD_TEXT("profile", &profile),
		KEYWORD_TEXT("routing", &routing),
		KEYWORD_TEXT("addresses", &range),
		KEYWORD_FLAG("ipv6", &plan->ipv6),
		KEYWORD_TEXT("import", &order->path),
		KEYWORD_FLAG("clos", &order->is_clos),
		KEYWORD_COUNT("leaves", 1, MAX_COUNT, &clos->leaves),
		KEYWORD_COUNT("spines", 0, MAX_COUNT, &clos->spines),
		KEYWORD_COUNT("hosts", 1, MAX_COUNT, &clos->hosts),
		KEYWORD_COUNT("planes", 1, SPX_MAX_PLANES, &clos->planes),
		KEYWORD_COUNT("rails", 1, MAX_COUNT, &clos->rails),
		KEYWORD_COUNT("pods", 1, MAX_COUNT, &clos->pods),
		KEYWORD_COUNT("cores", 0, SPX_MAX_NODES, &clos->cores),
		KEYWORD_COUNT("links", 1, MAX_COUNT, &clos->links),
		KEYWORD_COUNT("core-links", 1, MAX_COUNT, &clos->core_links),
		KEYWORD_COUNT("sites", 1, MAX_SITES, &clos->sites),
		KEYWORD_COUNT("site-links", 1, MAX_COUNT, &clos->site_links),
		keyword_like("site-speed", SPX_PARAM_SPEED, &clos->site_speed),
		keyword_like("site-length", SPX_PARAM_LENGTH, &clos->site_length),
		KEYWORD_COUNT("spare-ports", 0, MAX_COUNT, &clos->spare_ports),
		KEYWORD_FLAG("dual-homed", &clos->dual_homed),
		KEYWORD_TEXT("netns-init", &clos->netns_init),
		keyword_like("speed", SPX_PARAM_SPEED, &clos->speed),
		keyword_like("uplink-speed", SPX_PARAM_SPEED, &clos->uplink_speed),
		keyword_like("model", SPX_PARAM_SWITCH_MODEL, &clos->model),
		{}
	};
	struct clos defaults;

	*clos = (struct clos){
		.spines = NOT_GIVEN,
		.planes = 1,
		.rails = 1,
		.pods = 1,
		.links = 1,
		.core_links = 1,
		.sites = 1,
		.site_links = 1,
		.site_length = SITE_LENGTH,
		.model = SPX_AUTO,
	};
	defaults = *clos;
	if (!args_parse_params(args, keywords, SPX_ON_FABRIC, 0, &given, error))
		return false;

	plan->bgp = same_word(routing, "bgp");
	if (!plan->bgp && !same_word(routing, "static"))
		return fail(error, "routing takes static|bgp, not '%s'", routing);
	if (range && !address_parse_range(range, &plan->range, error))
		return false;
	if (order->path)
		take_import_options(order, &defaults);
	if (order->path && (order->is_clos || has_shape(clos, &defaults)))
		return fail(error,
			    "the file gives the shape; 'import' takes only speed, uplink-speed, model, spare-ports and netns-init of it");
	if (!order->is_clos && has_shape(clos, &defaults))
		return fail(error, "an empty fabric has no shape; put 'clos' after the name");
	if (order->is_clos && (!clos->leaves || clos->spines == NOT_GIVEN || !clos->hosts))
		return fail(error, "clos needs three numbers, as in 'leaves 2 spines 2 hosts 2'");
	clos->speed = clos->speed ?: param_default(SPX_PARAM_SPEED);
	clos->uplink_speed = clos->uplink_speed ?: clos->speed;
	if (clos->model == SPX_AUTO)
		clos->model = param_default(SPX_PARAM_SWITCH_MODEL);
	if (clos->sites == 1 &&
	    (clos->site_links > 1 || clos->site_speed || clos->site_length != SITE_LENGTH))
		return fail(error, "one site has no links to others; add 'sites 2'");
	clos->site_speed = clos->site_speed ?: clos->uplink_speed;

	plan->profile = profile_find(profile, error);
	if (!plan->profile ||
	    !profile_params(plan->profile, SPX_ON_FABRIC, &order->params, error))
		return false;
	for (enum spx_param id = 1; id < __SPX_PARAM_COUNT; id++)
		if (given.present[id])
			spx_params_put(&order->params, id, given.value[id]);
	return true;
}

static bool check_fabric_name(struct command *cmd, const char *name, GError **error)
{
	g_autoptr(GPtrArray) names = NULL;

	/* No hyphen, so that FABRIC-NODE names one namespace. */
	if (!name_check("fabric", name, "_.", error))
		return false;
	if (same_word(name, "clos") || same_word(name, "import"))
		return fail(error, "the fabric's name is missing; put it before '%s'", name);
	names = session_fabric_names(cmd->session, error);
	if (!names)
		return false;
	for (guint i = 0; i < names->len; i++)
		if (same_word(name, g_ptr_array_index(names, i)))
			return fail_code(error, EEXIST,
					 "fabric %s exists; choose another name, or use 'spx fabric del %s'",
					 name, name);
	return true;
}

/* An exported file has options too. The command's @words come after them, and so win. */
static bool add_file_options(struct order *order, const struct topology *topology, char **words,
			     GError **error)
{
	g_auto(GStrv) options = words_split(topology->options);
	g_autoptr(GPtrArray) both = g_ptr_array_new();
	struct args args = { .next = options, .topic = "fabric add" };
	struct order own = {};

	if (!parse_order(&args, &own, error))
		return topology_fail_in(topology, 0, error);
	if (own.is_clos || own.path)
		return topology_fail(topology, 0, error, "the graph's options cannot give a shape");

	for (char **word = options; *word; word++)
		g_ptr_array_add(both, *word);
	while (*words)
		g_ptr_array_add(both, *words++);
	g_ptr_array_add(both, NULL);
	args.next = (char **)both->pdata;
	return parse_order(&args, order, error);
}

/* @import is NULL unless the order is one. */
static bool make_fabric(struct command *cmd, const char *name, const struct order *order,
			struct import *import, GError **error)
{
	struct fabric *fabric = fabric_view_new(cmd->session, cmd->be, name);
	g_autofree char *note = fabric_plan_text(&order->plan);

	fabric->plan = order->plan;
	if (order->is_clos)
		note = clos_note(&order->clos, note);
	if ((order->is_clos && !clos_check(&order->clos, fabric, error)) ||
	    (order->path && !import_plan(import, fabric, error)) ||
	    (fabric_runs_bgp(fabric) && !cmd->be->ops->frr_check(cmd->be, error)) ||
	    !fabric_call(fabric, fabric_new, note, error)) {
		fabric_view_free(fabric);
		return false;
	}

	session_adopt(cmd->session, fabric);
	if (fabric_call(fabric, set, NO_INDEX, NO_INDEX, &order->params, error) &&
	    fabric_load(fabric, error) &&
	    (!order->is_clos || clos_build(&order->clos, fabric, error)) &&
	    (!order->path || import_build(import, fabric, error)))
		return true;
	session_delete(cmd->session, fabric, NULL);
	return false;
}

static bool do_fabric_add(struct command *cmd, GError **error)
{
	const char *name = args_need(&cmd->args, "the fabric's name", error);
	char **words = cmd->args.next;
	struct import import = {};
	struct order order = {};
	bool ok;

	if (!name || !check_fabric_name(cmd, name, error) ||
	    !parse_order(&cmd->args, &order, error))
		return false;
	if (!order.path)
		return make_fabric(cmd, name, &order, NULL, error);

	/* Another session may take the name while the file is read. */
	import.options = order.import;
	ok = import_read(&import, cmd, order.path, error) && check_fabric_name(cmd, name, error) &&
	     add_file_options(&order, import.topology, words, error) &&
	     make_fabric(cmd, name, &order, &import, error);
	if (ok)
		import_report(&import, cmd);
	import_clear(&import);
	return ok;
}

const struct command_info cmd_fabric_add = {
	.name = "fabric add",
	.usage = "NAME [clos leaves L spines S hosts H [SHAPE]... | import FILE]\n"
		 "        [profile spectrum-x|ethernet|lossy] [addresses PREFIX] [ipv6]\n"
		 "        [routing static|bgp] [PARAMETER VALUE]...",
	.help = "Make a fabric, addressed and routed: a Clos network, a file's, or an empty one.\n"
		"Each leaf has H hosts; with 'spines 0' there is one leaf. SHAPE is any of:\n"
		"  speed SPEED          of a host's ports [400G]\n"
		"  uplink-speed SPEED   of the links between switches [the same]\n"
		"  links N              from each leaf to each spine [1]\n"
		"  planes P             copies of the network, each with a port of every host\n"
		"  rails R              R consecutive hosts are one server, on R leaves\n"
		"  dual-homed           leaves come in pairs, which share their H hosts\n"
		"  pods N cores C       a third tier; L and S are then per pod\n"
		"  core-links N         from a spine to each of its C/S cores [1]\n"
		"  sites N              copies of all that; each top switch is joined to its\n"
		"                       like in every other site, by:\n"
		"  site-links N, site-speed SPEED, site-length LENGTH   [1, uplink-speed, 10km]\n"
		"  model M              of every switch: sn5600, sn5400, sn6800, generic [sn5600]\n"
		"  spare-ports N        left free on every switch, for 'link add' [0]\n"
		"  netns-init LIST      hosts that live in the machine's own namespace\n"
		"FILE is a Cumulus or Air topology.dot, a containerlab .clab.yml, an htsim .topo,\n"
		"or an HPCC, PowerTCP or SimAI topology. speed, uplink-speed and model then\n"
		"replace the file's, and ECN thresholds go with each port's speed. What is left\n"
		"out, such as a management network, is listed on standard error.\n"
		"Hosts and links take their addresses from PREFIX [198.18.0.0/15]. With ipv6,\n"
		"each also has 2001:2::A.B.C.D, and the host hN is known as hN-6 too.\n"
		"With 'routing bgp' FRR runs in every switch: try 'spx exec leaf0 vtysh'. A\n"
		"simulation computes the routes that BGP would settle on.\n",
	.scope = SPX_ON_FABRIC,
	.execute = do_fabric_add,
};

static bool do_fabric_del(struct command *cmd, GError **error)
{
	const char *name = args_next(&cmd->args) ?: cmd->fabric_name;
	struct fabric *fabric;

	if (!args_end(&cmd->args, error))
		return false;
	fabric = session_fabric(cmd->session, name, error);
	return fabric && session_delete(cmd->session, fabric, error);
}

const struct command_info cmd_fabric_del = {
	.name = "fabric del",
	.usage = "[NAME]",
	.help = "Delete a fabric, with its devices and namespaces.\n",
	.execute = do_fabric_del,
};

static bool parse_node(struct command *cmd, const struct keyword *keywords, struct node_info *info,
		       GError **error)
{
	return build_node_params(cmd->fabric, info->kind, &info->params, error) &&
	       args_parse_params(&cmd->args, keywords, node_scope(info->kind),
				 param_default(SPX_PARAM_CC), &info->params, error);
}

static bool do_switch_add(struct command *cmd, GError **error)
{
	const char *name = args_need(&cmd->args, "the switch's name", error);
	u64 model = param_default(SPX_PARAM_SWITCH_MODEL);
	struct node_info info = { .kind = SPX_NODE_SWITCH };
	struct switch_load load = {};
	struct keyword keywords[] = {
		keyword_like("model", SPX_PARAM_SWITCH_MODEL, &model),
		KEYWORD_COUNT("ports", 1, U32_MAX, &load.ports),
		{}
	};

	if (!name || !parse_node(cmd, keywords, &info, error))
		return false;
	load.ports = load.ports ?: switch_model_cages(model);
	info.port_count = load.ports;
	spx_params_put(&info.params, SPX_PARAM_SWITCH_MODEL, model);
	return switch_model_check(model, name, &load, error) &&
	       build_node(cmd->fabric, name, &info, error);
}

const struct command_info cmd_switch_add = {
	.name = "switch add",
	.usage = "NAME [model sn5600|sn5400|sn6800|generic] [ports N] [PARAMETER VALUE]...",
	.help = "Add a switch with the ports swp1 to swpN [64; an sn6800 has 512], set to the\n"
		"fabric's profile. 'spx switch set help' lists the parameters.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_switch_add,
};

static bool do_host_add(struct command *cmd, GError **error)
{
	const char *name = args_need(&cmd->args, "the host's name", error);
	struct node_info info = { .kind = SPX_NODE_HOST };
	u64 planes = 1, address = NOT_GIVEN, id = SPX_AUTO;
	const char *netns = NULL;
	struct keyword keywords[] = {
		KEYWORD_COUNT("planes", 1, SPX_MAX_PLANES, &planes),
		keyword_like("address", SPX_PARAM_ADDRESS, &address),
		keyword_like("id", SPX_PARAM_HOST_ID, &id),
		KEYWORD_TEXT("netns", &netns),
		{}
	};

	if (!name || !parse_node(cmd, keywords, &info, error))
		return false;
	if (netns && !same_word(netns, "init"))
		return fail(error, "netns takes init, not '%s'; without it a host gets its own",
			    netns);
	info.init_netns = netns;
	info.port_count = planes;
	spx_params_put(&info.params, SPX_PARAM_HOST_ID, id);
	if (address != NOT_GIVEN)
		spx_params_put(&info.params, SPX_PARAM_ADDRESS, address);
	return build_node(cmd->fabric, name, &info, error);
}

const struct command_info cmd_host_add = {
	.name = "host add",
	.usage = "NAME [planes P] [address ADDRESS] [id N] [netns init]\n"
		 "        [PARAMETER VALUE]...",
	.help = "Add a host with P ports [1], from p0, set to the fabric's profile. Its address\n"
		"is odd: the gateway has the one below. 'spx host set help' lists the parameters.\n"
		"With 'netns init' it lives in the machine's own namespace, as NVMe-oF needs.\n"
		"Files of flows know it by its id [its position among the hosts].\n",
	.flags = NEEDS_FABRIC,
	.execute = do_host_add,
};

static bool do_link_add(struct command *cmd, GError **error)
{
	struct spx_params params = {};
	struct uplink uplink;
	struct place ends[2];

	for (int i = 0; i < 2; i++) {
		const char *end = args_need(&cmd->args, "a NODE:PORT", error);

		if (i && end && same_word(end, "uplink"))
			return uplink_parse(&cmd->args, &uplink, &params, error) &&
			       build_uplink(cmd->fabric, ends[0], &uplink, &params, error);
		if (!end ||
		    !place_parse(cmd->fabric, end, PLACE_NODE | PLACE_PORT, &ends[i], error))
			return false;
	}
	return args_parse_params(&cmd->args, NULL, SPX_ON_LINK, 0, &params, error) &&
	       build_link(cmd->fabric, ends[0], ends[1], &params, error);
}

const struct command_info cmd_link_add = {
	.name = "link add",
	.usage = "NODE:PORT NODE:PORT [PARAMETER VALUE]...\n"
		 "        | NODE:PORT uplink IFNAME [netns NAME] [address A.B.C.D/LENGTH]\n"
		 "          [route PREFIX[,PREFIX]... via GATEWAY] [PARAMETER VALUE]...",
	.help = "Cable a switch to a host or to another switch, and address and route the link.\n"
		"An uplink binds a switch's port to a Linux interface, in a live fabric. The port\n"
		"gets the address, and the whole fabric routes to its subnet and to each PREFIX.\n",
	.flags = NEEDS_FABRIC,
	.scope = SPX_ON_LINK,
	.execute = do_link_add,
};

static bool do_link_del(struct command *cmd, GError **error)
{
	const char *list = args_need(&cmd->args, "a NODE:PORT", error);
	g_autoptr(GArray) links = NULL;

	if (list && args_end(&cmd->args, error))
		links = places_parse_links(cmd->fabric, list, error);
	if (!links)
		return false;
	for (u32 i = 0; i < links->len; i++)
		if (!build_unlink(cmd->fabric, place_at(links, i), error))
			return false;
	return true;
}

const struct command_info cmd_link_del = {
	.name = "link del",
	.usage = "LIST",
	.help = "Remove links or uplinks, named by either end, and route around them.\n",
	.flags = NEEDS_FABRIC,
	.execute = do_link_del,
};
