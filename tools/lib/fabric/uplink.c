// SPDX-License-Identifier: GPL-2.0
#include "tools/lib/fabric/address.h"
#include "tools/lib/fabric/uplink.h"

/* Linux allows more, but a saved file could not hold all of that. */
static bool copy_name(char *to, size_t size, const char *what, const char *name, GError **error)
{
	bool valid = *name && *name != '.' && g_strlcpy(to, name, size) < size;

	for (const char *c = name; *c; c++)
		valid &= g_ascii_isalnum(*c) || strchr("_.-+@", *c);
	return valid ||
	       fail(error, "'%s' cannot name %s; use up to %zu letters, digits or '_.-+@'", name,
		    what, size - 1);
}

/* A subnet's first and last address belong to no interface, except in a /31. */
static bool is_usable(struct prefix subnet, u32 address)
{
	return prefix_has(subnet, address) &&
	       (subnet.length == LINK_PREFIX_LENGTH ||
		(address != prefix_first(subnet) && address != prefix_last(subnet)));
}

static bool parse_address(struct uplink *uplink, const char *text, GError **error)
{
	struct prefix *address = &uplink->address;

	if (!prefix_parse("address", text, address, error) ||
	    !address_check_unicast(prefix_first(*address), error))
		return false;
	return is_usable(*address, address->address) ||
	       fail(error, "a port cannot have %s; give an address inside a subnet, as in %s", text,
		    "192.0.2.1/24");
}

static bool parse_routes(struct uplink *uplink, const char *list, GError **error)
{
	g_auto(GStrv) items = g_strsplit(list, ",", 0);

	if (!*list || !uplink->gateway || !uplink->address.address)
		return fail(error,
			    "a route needs 'address A.B.C.D/LENGTH route PREFIX via GATEWAY'");
	if (!is_usable(uplink->address, uplink->gateway) ||
	    uplink->gateway == uplink->address.address)
		return fail(error,
			    "%s cannot be the gateway; give another address in the subnet of %s",
			    unit_format(SPX_UNIT_ADDRESS, uplink->gateway).text,
			    prefix_format(uplink->address).text);
	if (g_strv_length(items) > MAX_UPLINK_ROUTES)
		return fail(error, "an uplink has at most %d routes; use shorter prefixes",
			    MAX_UPLINK_ROUTES);

	for (char **item = items; *item; item++) {
		struct prefix *route = &uplink->routes[uplink->route_count++];

		if (!same_word(*item, "default") &&
		    !prefix_parse_network("route", *item, route, error))
			return false;
		if (prefix_covers(uplink->address, *route))
			return fail(error, "%s is on the uplink itself; leave it out", *item);
	}
	return true;
}

bool uplink_parse(struct args *args, struct uplink *uplink, struct spx_params *params,
		  GError **error)
{
	const char *interface = args_need(args, "the uplink's interface", error);
	const char *netns = NULL, *address = NULL, *routes = NULL;
	u64 gateway = 0;
	const struct keyword keywords[] = {
		KEYWORD_TEXT("netns", &netns),
		KEYWORD_TEXT("address", &address),
		KEYWORD_TEXT("route", &routes),
		keyword_like("via", SPX_PARAM_ADDRESS, &gateway),
		{}
	};

	if (!interface || !args_parse_params(args, keywords, SPX_ON_LINK, 0, params, error))
		return false;

	*uplink = (struct uplink){ .gateway = gateway };
	if (!copy_name(uplink->interface, UPLINK_NAME_SIZE, "an interface", interface, error))
		return false;
	if (netns && !same_word(netns, "init") &&
	    !copy_name(uplink->netns, UPLINK_NETNS_SIZE, "a namespace", netns, error))
		return false;
	if (address && !parse_address(uplink, address, error))
		return false;
	return (!routes && !gateway) || parse_routes(uplink, routes ?: "", error);
}

static gboolean lies_in(void *subnet, void *value, void *prefix)
{
	return prefix_overlaps(*(struct prefix *)prefix,
			       (struct prefix){ GPOINTER_TO_UINT(subnet), LINK_PREFIX_LENGTH });
}

static bool is_taken(const struct fabric *fabric, struct prefix subnet)
{
	for (u32 i = 0; i < fabric->uplinks->len; i++) {
		const struct uplink *other = g_ptr_array_index(fabric->uplinks, i);

		if (other->address.address && prefix_overlaps(other->address, subnet))
			return true;
	}
	return g_hash_table_find(fabric->subnets, lies_in, &subnet);
}

bool uplink_check(const struct fabric *fabric, const struct uplink *uplink, GError **error)
{
	if (uplink->address.address && is_taken(fabric, uplink->address))
		return fail(error, "the subnet of %s is in use in fabric %s; give another",
			    prefix_format(uplink->address).text, fabric->name);

	/* A wider one is fine: the fabric's own routes are longer, and win. */
	for (u32 i = 0; i < uplink->route_count; i++)
		if (prefix_covers(address_range(fabric), uplink->routes[i]))
			return fail(error,
				    "%s is in fabric %s's own range; build one side with other 'addresses'",
				    prefix_format(uplink->routes[i]).text, fabric->name);
	return true;
}

void uplink_print(GString *out, const struct uplink *uplink)
{
	g_string_append_printf(out, " uplink %s", uplink->interface);
	if (*uplink->netns)
		g_string_append_printf(out, " netns %s", uplink->netns);
	if (uplink->address.address)
		g_string_append_printf(out, " address %s", prefix_format(uplink->address).text);
	for (u32 i = 0; i < uplink->route_count; i++)
		g_string_append_printf(out, "%s%s", i ? "," : " route ",
				       prefix_format(uplink->routes[i]).text);
	if (uplink->route_count)
		g_string_append_printf(out, " via %s",
				       unit_format(SPX_UNIT_ADDRESS, uplink->gateway).text);
}

void uplink_to_json(json_t *object, const struct uplink *uplink)
{
	struct value_text gateway = unit_format(SPX_UNIT_ADDRESS, uplink->gateway);
	struct value_text address = prefix_format(uplink->address);
	json_t *routes = json_array();

	for (u32 i = 0; i < uplink->route_count; i++)
		json_array_append_new(routes, json_string(prefix_format(uplink->routes[i]).text));
	json_object_update_new(object,
			       json_pack("{ss ss? ss? so ss?}", "uplink", uplink->interface,
					 "netns", *uplink->netns ? uplink->netns : NULL,
					 "address", uplink->address.address ? address.text : NULL,
					 "route", routes,
					 "via", uplink->gateway ? gateway.text : NULL));
}
