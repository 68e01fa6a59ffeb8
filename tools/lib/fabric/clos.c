// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/commands/command.h"
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/build.h"
#include "tools/lib/fabric/clos.h"
#include "tools/lib/fabric/places.h"
#include "tools/lib/fabric/switch_model.h"

#define PLAN_KEYWORD	" plan clos"
#define PLAN_FORMAT \
	PLAN_KEYWORD ",%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu,%llu"
#define MAX_PLANNED	BIT_ULL(21)	/* above any count or speed, and safe to multiply */

/* Nodes are numbered hosts first, and then plane by plane in this order. */
enum tier {
	TIER_LEAF,
	TIER_SPINE,
	TIER_CORE,
	TIER_COUNT
};

static const char * const tier_names[] = { "leaf", "spine", "core" };

/* A rack is a leaf and its hosts, or a pair of leaves if the hosts are dual-homed. */
static u64 leaves_per_rack(const struct clos *clos)
{
	return clos->dual_homed ? 2 : 1;
}

static u64 host_count(const struct clos *clos)
{
	return clos->sites * clos->pods * clos->leaves / leaves_per_rack(clos) * clos->hosts;
}

static u64 cores_per_spine(const struct clos *clos)
{
	return clos->spines ? clos->cores / clos->spines : 0;
}

/* In one plane */
static u64 tier_size(const struct clos *clos, enum tier tier)
{
	if (tier == TIER_CORE)
		return clos->sites * clos->cores;
	return clos->sites * clos->pods * (tier == TIER_LEAF ? clos->leaves : clos->spines);
}

/* Its switches have the links between sites, after their other ports. */
static enum tier top_tier(const struct clos *clos)
{
	if (clos->cores)
		return TIER_CORE;
	return clos->spines ? TIER_SPINE : TIER_LEAF;
}

static u64 site_ports(const struct clos *clos)
{
	return (clos->sites - 1) * clos->site_links;
}

static u64 switch_index(const struct clos *clos, u64 plane, enum tier tier, u64 number)
{
	u64 index = host_count(clos) + number;

	for (enum tier t = 0; t < TIER_COUNT; t++)
		index += tier_size(clos, t) * (plane + (t < tier));
	return index;
}

static struct switch_load tier_load(const struct clos *clos, enum tier tier)
{
	struct switch_load load = { .ports = clos->spare_ports };

	if (tier == TIER_LEAF) {
		switch_load_add(&load, clos->hosts, clos->speed);
		switch_load_add(&load, clos->spines * clos->links, clos->uplink_speed);
	} else if (tier == TIER_SPINE) {
		switch_load_add(&load, clos->leaves * clos->links, clos->uplink_speed);
		switch_load_add(&load, cores_per_spine(clos) * clos->core_links,
				clos->uplink_speed);
	} else {
		switch_load_add(&load, clos->pods * clos->core_links, clos->uplink_speed);
	}
	if (tier == top_tier(clos))
		switch_load_add(&load, site_ports(clos), clos->site_speed);
	return load;
}

static bool check_shape(const struct clos *clos, GError **error)
{
	u64 homes = leaves_per_rack(clos);

	if (clos->leaves % homes)
		return fail(error, "dual-homed hosts need leaves in pairs; give an even number");
	if (clos->planes * homes > SPX_MAX_PLANES)
		return fail(error,
			    "a host would have %llu ports, but has at most %d; use fewer planes",
			    clos->planes * homes, SPX_MAX_PLANES);
	if (clos->leaves % (clos->rails * homes))
		return fail(error,
			    "%llu leaves do not divide into %llu rails; use a multiple of %llu",
			    clos->leaves, clos->rails, clos->rails * homes);
	if (!clos->spines && (clos->leaves > homes || clos->cores))
		return fail(error,
			    "without spines nothing joins the leaves; add spines, or use 'leaves %llu'",
			    homes);
	if (clos->pods > 1 && !clos->cores)
		return fail(error, "without cores nothing joins the pods; add 'cores %llu'",
			    spx_max(clos->spines, 1));
	if (clos->cores && clos->cores % clos->spines)
		return fail(error,
			    "%llu cores do not divide among %llu spines; use a multiple of %llu",
			    clos->cores, clos->spines, clos->spines);
	return true;
}

bool clos_check(const struct clos *clos, const struct fabric *fabric, GError **error)
{
	struct growth growth = { .hosts = host_count(clos) };

	if (!check_shape(clos, error))
		return false;
	growth.ports = growth.hosts * clos->planes * leaves_per_rack(clos);
	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		g_autofree char *who = g_strconcat("each ", tier_names[tier], NULL);
		struct switch_load load = tier_load(clos, tier);

		if (tier_size(clos, tier) && !switch_model_check(clos->model, who, &load, error))
			return false;
		growth.switches += clos->planes * tier_size(clos, tier);
		growth.ports += clos->planes * tier_size(clos, tier) * load.ports;
	}
	return address_check_room(fabric, growth.hosts, error) &&
	       build_check_size(fabric, growth, error);
}

static u64 host_rack(const struct clos *clos, u64 host)
{
	return host / (clos->hosts * clos->rails) * clos->rails + host % clos->rails;
}

/* Its port on the leaf */
static u64 host_slot(const struct clos *clos, u64 host)
{
	return host / clos->rails % clos->hosts;
}

static bool add_node(struct fabric *fabric, const char *name, const struct node_info *info,
		     GError **error)
{
	if (session_interrupted(fabric->session))
		return fail_code(error, EINTR, "interrupted");
	return build_node(fabric, name, info, error);
}

static struct node_info describe_host(const struct clos *clos, u64 host)
{
	struct node_info info = {
		.kind = SPX_NODE_HOST,
		.port_count = clos->planes * leaves_per_rack(clos),
	};

	g_snprintf(info.name, sizeof(info.name), "h%llu", host);
	return info;
}

/* The list names hosts that do not exist yet, so it is read against a sketch of them. */
static bool mark_init_hosts(const struct clos *clos, const struct fabric *fabric, bool *marks,
			    GError **error)
{
	struct fabric *sketch = fabric_view_new(NULL, NULL, fabric->name);
	g_autoptr(GArray) places = NULL;

	for (u64 host = 0; host < host_count(clos); host++) {
		struct node_info info = describe_host(clos, host);

		fabric_record_node(sketch, &info);
	}
	places = places_parse(sketch, clos->netns_init, PLACE_HOST, NULL);
	fabric_view_free(sketch);
	if (!places)
		return fail(error, "netns-init takes a list of hosts from h0 to h%llu, not '%s'",
			    host_count(clos) - 1, clos->netns_init);

	for (u32 i = 0; i < places->len; i++)
		marks[place_at(places, i).node] = true;
	return true;
}

static bool add_hosts(const struct clos *clos, struct fabric *fabric, GError **error)
{
	g_autofree bool *init_netns = g_new0(bool, host_count(clos));
	struct spx_params params;

	if ((clos->netns_init && !mark_init_hosts(clos, fabric, init_netns, error)) ||
	    !build_node_params(fabric, SPX_NODE_HOST, &params, error))
		return false;
	for (u64 host = 0; host < host_count(clos); host++) {
		/* Numbered by rack, so that routes to a rack aggregate. */
		u32 number = host_rack(clos, host) * clos->hosts + host_slot(clos, host);
		struct node_info info = describe_host(clos, host);

		info.init_netns = init_netns[host];
		info.params = params;
		spx_params_put(&info.params, SPX_PARAM_ADDRESS,
			       address_peer(address_in_pool(fabric, POOL_HOSTS, number)));
		if (!add_node(fabric, info.name, &info, error))
			return false;
	}
	return true;
}

static bool add_switches(const struct clos *clos, struct fabric *fabric, u64 plane, GError **error)
{
	g_autofree char *prefix = clos->planes > 1 ? g_strdup_printf("p%llu", plane) : g_strdup("");
	struct node_info info = { .kind = SPX_NODE_SWITCH };

	if (!build_node_params(fabric, SPX_NODE_SWITCH, &info.params, error))
		return false;
	spx_params_put(&info.params, SPX_PARAM_SWITCH_MODEL, clos->model);

	for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
		for (u64 i = 0; i < tier_size(clos, tier); i++) {
			g_autofree char *name = g_strdup_printf("%s%s%llu", prefix,
								tier_names[tier], i);

			info.port_count = tier_load(clos, tier).ports;
			if (!add_node(fabric, name, &info, error))
				return false;
		}
	}
	return true;
}

struct cabler {
	cable_visitor visit;
	void *data;
};

/* Joins @count consecutive ports from @a to as many from @b. */
static bool add_cables(struct cabler *cabler, struct place a, struct place b, u64 count, u64 speed,
		       GError **error)
{
	for (; count; count--, a.port++, b.port++)
		if (!cabler->visit(a, b, speed, cabler->data, error))
			return false;
	return true;
}

static bool cable_hosts(const struct clos *clos, struct cabler *cabler, u64 plane, GError **error)
{
	u64 homes = leaves_per_rack(clos);

	for (u64 host = 0; host < host_count(clos); host++) {
		for (u64 home = 0; home < homes; home++) {
			u64 leaf = host_rack(clos, host) * homes + home;
			struct place nic = { host, plane * homes + home };
			struct place down = {
				switch_index(clos, plane, TIER_LEAF, leaf), host_slot(clos, host)
			};

			if (!add_cables(cabler, nic, down, 1, clos->speed, error))
				return false;
		}
	}
	return true;
}

static bool cable_leaves(const struct clos *clos, struct cabler *cabler, u64 plane, GError **error)
{
	for (u64 leaf = 0; leaf < tier_size(clos, TIER_LEAF); leaf++) {
		for (u64 i = 0; i < clos->spines; i++) {
			u64 spine = leaf / clos->leaves * clos->spines + i;
			struct place up = {
				switch_index(clos, plane, TIER_LEAF, leaf),
				clos->hosts + i * clos->links
			};
			struct place down = {
				switch_index(clos, plane, TIER_SPINE, spine),
				leaf % clos->leaves * clos->links
			};

			if (!add_cables(cabler, up, down, clos->links, clos->uplink_speed, error))
				return false;
		}
	}
	return true;
}

static bool cable_spines(const struct clos *clos, struct cabler *cabler, u64 plane, GError **error)
{
	for (u64 spine = 0; spine < tier_size(clos, TIER_SPINE); spine++) {
		for (u64 i = 0; i < cores_per_spine(clos); i++) {
			u64 pod = spine / clos->spines;
			u64 core = pod / clos->pods * clos->cores +
				   spine % clos->spines * cores_per_spine(clos) + i;
			struct place up = {
				switch_index(clos, plane, TIER_SPINE, spine),
				clos->leaves * clos->links + i * clos->core_links
			};
			struct place down = {
				switch_index(clos, plane, TIER_CORE, core),
				pod % clos->pods * clos->core_links
			};

			if (!add_cables(cabler, up, down, clos->core_links, clos->uplink_speed,
					error))
				return false;
		}
	}
	return true;
}

/* Where the links from switch @number of @site's top tier to the site @other begin */
static struct place site_end(const struct clos *clos, u64 plane, u64 site, u64 number, u64 other)
{
	enum tier top = top_tier(clos);
	u64 first = tier_load(clos, top).ports - clos->spare_ports - site_ports(clos);

	return (struct place){
		switch_index(clos, plane, top, tier_size(clos, top) / clos->sites * site + number),
		first + (other - (other > site)) * clos->site_links
	};
}

static bool cable_sites(const struct clos *clos, struct cabler *cabler, u64 plane, GError **error)
{
	for (u64 a = 0; a < clos->sites; a++)
		for (u64 b = a + 1; b < clos->sites; b++)
			for (u64 i = 0; i < tier_size(clos, top_tier(clos)) / clos->sites; i++)
				if (!add_cables(cabler, site_end(clos, plane, a, i, b),
						site_end(clos, plane, b, i, a), clos->site_links,
						clos->site_speed, error))
					return false;
	return true;
}

static bool cable_plane(const struct clos *clos, struct cabler *cabler, u64 plane, GError **error)
{
	return cable_hosts(clos, cabler, plane, error) &&
	       cable_leaves(clos, cabler, plane, error) && cable_spines(clos, cabler, plane, error);
}

static bool build_cable(struct place a, struct place b, u64 speed, void *fabric, GError **error)
{
	struct spx_params params = {};

	spx_params_put(&params, SPX_PARAM_SPEED, speed);
	return build_link(fabric, a, b, &params, error);
}

struct long_haul {
	struct fabric *fabric;
	u64 length;
};

static bool build_long_cable(struct place a, struct place b, u64 speed, void *data, GError **error)
{
	const struct long_haul *haul = data;
	struct spx_params params = {};

	spx_params_put(&params, SPX_PARAM_SPEED, speed);
	spx_params_put(&params, SPX_PARAM_LENGTH, haul->length);
	return build_link(haul->fabric, a, b, &params, error);
}

bool clos_build(const struct clos *clos, struct fabric *fabric, GError **error)
{
	struct long_haul haul = { fabric, clos->site_length };

	if (!add_hosts(clos, fabric, error))
		return false;
	for (u64 plane = 0; plane < clos->planes; plane++)
		if (!add_switches(clos, fabric, plane, error) ||
		    !cable_plane(clos, &(struct cabler){ build_cable, fabric }, plane, error) ||
		    !cable_sites(clos, &(struct cabler){ build_long_cable, &haul }, plane, error))
			return false;
	return true;
}

bool clos_visit_cables(const struct clos *clos, cable_visitor visit, void *data, GError **error)
{
	struct cabler cabler = { visit, data };

	for (u64 plane = 0; plane < clos->planes; plane++)
		if (!cable_plane(clos, &cabler, plane, error) ||
		    !cable_sites(clos, &cabler, plane, error))
			return false;
	return true;
}

char *clos_note(const struct clos *clos, char *note)
{
	g_autofree char *start = note;

	return g_strdup_printf("%s" PLAN_FORMAT, start, clos->leaves, clos->spines, clos->hosts,
			       clos->planes, clos->rails, clos->pods, clos->cores, clos->links,
			       clos->core_links, leaves_per_rack(clos), clos->speed,
			       clos->uplink_speed, clos->sites, clos->site_links, clos->site_speed);
}

void clos_of_note(const char *note, struct clos *clos)
{
	g_auto(GStrv) words = g_strsplit(strstr(note, PLAN_KEYWORD) ?: "", ",", 0);
	u64 homes, *fields[] = {
		&clos->leaves, &clos->spines, &clos->hosts, &clos->planes, &clos->rails,
		&clos->pods, &clos->cores, &clos->links, &clos->core_links, &homes, &clos->speed,
		&clos->uplink_speed, &clos->sites, &clos->site_links, &clos->site_speed,
	};

	*clos = (struct clos){};
	if (g_strv_length(words) != ARRAY_SIZE(fields) + 1)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		*fields[i] = MIN(g_ascii_strtoull(words[i + 1], NULL, 10), MAX_PLANNED);
	clos->dual_homed = homes == 2;
	/* Another user of the netlink family may have written anything. */
	if (!clos->hosts || !clos->rails || !clos->links || !clos->core_links || !clos->sites ||
	    !check_shape(clos, NULL))
		*clos = (struct clos){};
}
