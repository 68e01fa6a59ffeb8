// SPDX-License-Identifier: GPL-2.0
/* containerlab's .clab.yml */
#include "tools/lib/base/args.h"
#include "tools/lib/import/topology.h"
#include "tools/lib/import/yaml_tree.h"

/* The kinds that may be hosts or routers; the others run a network's operating system. */
static const char * const general_kinds[] = {
	"", "linux", "ext-container", "generic_vm", "freebsd", "openbsd", NULL
};

static const char * const host_kinds[] = {
	"host", "k8s-kind", "keysight_ixia-c-one", "spirent_stc", NULL
};

static const char * const router_images[] = {
	"frr", "quagga", "bird", "cumulus", "sonic", "vyos", NULL
};

static const char * const outside_ends[] = { "host", "mgmt-net", "macvlan", NULL };

/* What a node, group or kind says that bears on a role. "" is nothing. */
struct traits {
	const char *kind;
	const char *image;
	const char *role;
};

struct lab {
	struct topology *topology;
	struct traits defaults;
	GHashTable *groups;	/* struct traits, by name */
	GHashTable *kinds;
};

static bool is_listed(const char *word, const char * const *list)
{
	while (*list && !same_word(word, *list))
		list++;
	return *list;
}

static struct traits traits_of(const struct tree_value *map)
{
	return (struct traits){
		.kind = tree_text(map, "kind"),
		.image = tree_text(map, "image"),
		.role = tree_text(tree_get(map, "labels"), "spx-role"),
	};
}

static void inherit(struct traits *traits, const struct traits *from)
{
	if (!from)
		return;
	traits->kind = *traits->kind ? traits->kind : from->kind;
	traits->image = *traits->image ? traits->image : from->image;
	traits->role = *traits->role ? traits->role : from->role;
}

static GHashTable *traits_by_name(const struct tree_value *map, GPtrArray *owner)
{
	GHashTable *table = name_table_new();

	for (u32 i = 0; map && map->kind == TREE_MAP && i < map->count; i += 2) {
		struct traits *traits = g_new(struct traits, 1);

		*traits = traits_of(map->items[i + 1]);
		g_ptr_array_add(owner, traits);
		g_hash_table_insert(table, (char *)map->items[i]->text, traits);
	}
	return table;
}

/* Its publisher and its tag say nothing. */
static bool is_router_image(const char *image)
{
	g_autofree char *name = g_path_get_basename(image);

	name[strcspn(name, ":@")] = '\0';
	for (const char * const *router = router_images; *router; router++)
		if (strcasestr(name, *router))
			return true;
	return false;
}

static enum role role_of(const struct traits *traits)
{
	if (*traits->role)
		return same_word(traits->role, "host") ? ROLE_HOST : ROLE_SWITCH;
	if (is_listed(traits->kind, host_kinds))
		return ROLE_HOST;
	/* containerlab takes ${KIND} from its environment. */
	if (!is_listed(traits->kind, general_kinds) && !strchr(traits->kind, '$'))
		return ROLE_SWITCH;
	return is_router_image(traits->image) ? ROLE_SWITCH : ROLE_UNKNOWN;
}

static bool add_node(struct lab *lab, const struct tree_value *name, const struct tree_value *map,
		     GError **error)
{
	struct topology *topology = lab->topology;
	u32 twin = topology_find(topology, name->text);
	struct traits traits = traits_of(map);

	if (twin != UNSTATED)
		return topology_fail(topology, name->line, error,
				     "there is a node %s already, at line %u", name->text,
				     topology_node(topology, twin)->line);
	if (map->kind == TREE_LIST || *map->text)
		return topology_fail(topology, map->line, error,
				     "the node %s needs settings like 'kind: linux', or none",
				     name->text);
	inherit(&traits, g_hash_table_lookup(lab->groups, tree_text(map, "group")));
	inherit(&traits, g_hash_table_lookup(lab->kinds,
					     *traits.kind ? traits.kind : lab->defaults.kind));
	inherit(&traits, &lab->defaults);
	if (*traits.role && !same_word(traits.role, "host") && !same_word(traits.role, "switch"))
		return topology_fail(topology, name->line, error,
				     "the label spx-role takes host|switch, not '%s'", traits.role);

	topology_add_node(topology, name->text, role_of(&traits), name->line);
	return topology_check_size(topology, name->line, topology->nodes->len, 0, error);
}

/* An end outside the fabric gets no node. */
static bool read_end(struct topology *topology, const struct tree_value *value,
		     struct topology_end *end, GError **error)
{
	const char *port = strchr(value->text, ':');
	g_autofree char *node = NULL;

	if (port) {
		node = g_strndup(value->text, port++ - value->text);
	} else {
		node = g_strdup(tree_text(value, "node"));
		port = tree_text(value, "interface");
	}
	if (!*node || !*port)
		return topology_fail(topology, value->line, error,
				     "an endpoint is like \"leaf1:eth1\", or has a node and an interface");

	end->node = topology_find(topology, node);
	end->name = topology_keep(topology, port);
	if (end->node == UNSTATED && !is_listed(node, outside_ends))
		return topology_fail(topology, value->line, error,
				     "the endpoint's node %s is not among the nodes", node);
	return true;
}

static bool add_link(struct topology *topology, const struct tree_value *item, GError **error)
{
	const struct tree_value *list = tree_get(item, "endpoints");
	struct topology_end ends[2];
	struct topology_link *link;

	if (!list && tree_get(item, "endpoint")) {
		topology_remark(topology, LEFT_OUTSIDE_LINK, NULL);
		return true;
	}
	if (!list || list->kind != TREE_LIST || list->count != 2)
		return topology_fail(topology, item->line, error,
				     "a link needs two endpoints, like [\"leaf1:eth1\", \"h1:eth1\"]");
	if (!read_end(topology, list->items[0], &ends[0], error) ||
	    !read_end(topology, list->items[1], &ends[1], error))
		return false;
	if (ends[0].node == UNSTATED || ends[1].node == UNSTATED) {
		topology_remark(topology, LEFT_OUTSIDE_LINK, NULL);
		return true;
	}

	link = topology_add_link(topology, ends[0].node, ends[1].node, item->line);
	link->ends[0].name = ends[0].name;
	link->ends[1].name = ends[1].name;
	return true;
}

static bool add_nodes(struct topology *topology, const struct tree_value *map, GError **error)
{
	const struct tree_value *nodes = tree_get(map, "nodes");
	g_autoptr(GPtrArray) traits = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) groups = traits_by_name(tree_get(map, "groups"), traits);
	g_autoptr(GHashTable) kinds = traits_by_name(tree_get(map, "kinds"), traits);
	struct lab lab = { topology, traits_of(tree_get(map, "defaults")), groups, kinds };

	if (!nodes || nodes->kind != TREE_MAP)
		return topology_fail(topology, (nodes ?: map)->line, error,
				     "'topology' needs 'nodes', which maps names to settings");
	for (u32 i = 0; i < nodes->count; i += 2)
		if (!add_node(&lab, nodes->items[i], nodes->items[i + 1], error))
			return false;
	return true;
}

static bool read_lab(struct topology *topology, const struct tree_value *root, GError **error)
{
	const struct tree_value *map = tree_get(root, "topology"), *links = tree_get(map, "links");

	if (!map)
		return topology_fail(topology, root ? root->line : 0, error,
				     "it looks like YAML, but lacks containerlab's key 'topology'");
	if (!add_nodes(topology, map, error))
		return false;
	if (links && (links->kind == TREE_MAP || *links->text))
		return topology_fail(topology, links->line, error,
				     "'links' is a list; start each link with '- '");
	for (u32 i = 0; links && i < links->count; i++)
		if (!add_link(topology, links->items[i], error))
			return false;
	return true;
}

bool topology_read_clab(struct topology *topology, struct text *text, GError **error)
{
	struct yaml_tree tree;
	bool ok = yaml_tree_read(text, &tree, error) && read_lab(topology, tree.root, error);

	yaml_tree_clear(&tree);
	return ok;
}
