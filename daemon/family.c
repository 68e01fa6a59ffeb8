// SPDX-License-Identifier: GPL-2.0
#include "daemon/message.h"
#include "tools/lib/fabric/uplink.h"

#define REACH_SIZE	(MNL_ATTR_HDRLEN + 3 * (MNL_ATTR_HDRLEN + sizeof(u32)))

static_assert(SPX_MAX_REACH * REACH_SIZE + 2 * SPX_NOTE_SIZE <= NETLINK_REQUEST_SIZE,
	      "a host's whole list goes into one request");

struct visit {
	node_visitor node;
	port_visitor port;
	void *data;
};

static void read_params(const struct nlmsghdr *reply, struct spx_params *params)
{
	message_values(message_find(reply, SPX_A_PARAMS), params->value, params->present,
		       __SPX_PARAM_COUNT);
}

static void read_status(const struct nlmsghdr *reply, void *data)
{
	struct spx_status_report *status = data;

	status->now = message_u64(reply, SPX_A_TIME);
	status->held = message_find(reply, SPX_A_HELD);
	status->packets = message_u32(reply, SPX_A_PACKETS, 0);
	status->jobs_running = message_u32(reply, SPX_A_JOBS_RUNNING, 0);
}

bool family_fabric_new(struct backend *be, const char *fabric, const char *note, GError **error)
{
	struct nlmsghdr *request = message_new(be, SPX_CMD_FABRIC_NEW, fabric);

	if (note && *note)
		message_put_text(request, SPX_A_NOTE, note);
	return message_send(be, NULL, NULL, error);
}

bool family_fabric_del(struct backend *be, const char *fabric, GError **error)
{
	message_new(be, SPX_CMD_FABRIC_DEL, fabric);
	return message_send(be, NULL, NULL, error);
}

static void read_fabric(const struct nlmsghdr *reply, void *data)
{
	struct fabric_info *info = data;

	message_text(reply, SPX_A_NOTE, info->note, sizeof(info->note));
	read_params(reply, &info->params);
	read_status(reply, &info->status);
}

bool family_fabric_get(struct backend *be, const char *fabric, struct fabric_info *info,
		       GError **error)
{
	memset(info, 0, sizeof(*info));
	message_new(be, SPX_CMD_FABRIC_GET, fabric);
	return message_send(be, read_fabric, info, error);
}

static void read_fabric_name(const struct nlmsghdr *reply, void *names)
{
	char name[SPX_NAME_SIZE];

	message_text(reply, SPX_A_FABRIC, name, sizeof(name));
	g_ptr_array_add(names, g_strdup(name));
}

bool family_fabric_list(struct backend *be, GPtrArray *names, GError **error)
{
	message_new_dump(be, SPX_CMD_FABRIC_GET, NULL);
	return message_send(be, read_fabric_name, names, error);
}

bool family_node_new(struct backend *be, const char *fabric, const struct node_info *node,
		     int netns_fd, GError **error)
{
	struct nlmsghdr *request = message_new(be, SPX_CMD_NODE_NEW, fabric);

	message_put_text(request, SPX_A_NAME, node->name);
	mnl_attr_put_u32(request, SPX_A_KIND, node->kind);
	mnl_attr_put_u32(request, SPX_A_PORT_COUNT, node->port_count);
	if (node->kind == SPX_NODE_SWITCH)
		mnl_attr_put_u32(request, SPX_A_MODEL, node->params.value[SPX_PARAM_SWITCH_MODEL]);
	mnl_attr_put_u32(request, SPX_A_NETNS_FD, netns_fd);
	return message_send(be, NULL, NULL, error);
}

bool family_node_del(struct backend *be, const char *fabric, u32 node, GError **error)
{
	message_new_at(be, SPX_CMD_NODE_DEL, fabric, node, NO_INDEX);
	return message_send(be, NULL, NULL, error);
}

static void read_node(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *rdma = message_find(reply, SPX_A_RDMA_NAME);
	const struct visit *visit = data;
	struct node_info node = {
		.index = message_u32(reply, SPX_A_NODE, NO_INDEX),
		.kind = message_u32(reply, SPX_A_KIND, 0),
		.port_count = message_u32(reply, SPX_A_PORT_COUNT, 0),
		.rdma = rdma ? mnl_attr_get_str(rdma) : NULL,
	};

	message_text(reply, SPX_A_NAME, node.name, sizeof(node.name));
	read_params(reply, &node.params);
	visit->node(&node, visit->data);
}

bool family_node_get(struct backend *be, const char *fabric, u32 node, node_visitor visit,
		     void *data, GError **error)
{
	message_put_index(message_new_dump(be, SPX_CMD_NODE_GET, fabric), SPX_A_NODE, node);
	return message_send(be, read_node, &(struct visit){ .node = visit, .data = data }, error);
}

bool family_link_new(struct backend *be, const char *fabric, u32 node, u32 port, u32 peer_node,
		     u32 peer_port, GError **error)
{
	struct nlmsghdr *request = message_new_at(be, SPX_CMD_LINK_NEW, fabric, node, port);

	mnl_attr_put_u32(request, SPX_A_PEER_NODE, peer_node);
	mnl_attr_put_u32(request, SPX_A_PEER_PORT, peer_port);
	return message_send(be, NULL, NULL, error);
}

/* The kernel keeps the words of `link add` as the uplink's note. */
bool family_uplink_new(struct backend *be, const char *fabric, u32 node, u32 port, int netns_fd,
		       u32 ifindex, const struct uplink *uplink, GError **error)
{
	struct nlmsghdr *request = message_new_at(be, SPX_CMD_LINK_NEW, fabric, node, port);
	g_autoptr(GString) note = g_string_new(NULL);

	uplink_print(note, uplink);
	mnl_attr_put_u32(request, SPX_A_NETNS_FD, netns_fd);
	mnl_attr_put_u32(request, SPX_A_IFINDEX, ifindex);
	message_put_text(request, SPX_A_NOTE, note->str);
	return message_send(be, NULL, NULL, error);
}

static void read_uplink(const struct nlmsghdr *reply, struct uplink *uplink)
{
	struct args args = { .topic = "link add" };
	struct spx_params params = {};
	g_auto(GStrv) words = NULL;
	char note[SPX_NOTE_SIZE];

	message_text(reply, SPX_A_NOTE, note, sizeof(note));
	words = g_strsplit(g_strstrip(note), " ", 0);
	args.next = words;
	if (!args_accept(&args, "uplink") || !uplink_parse(&args, uplink, &params, NULL))
		*uplink = (struct uplink){};
	/* It may have been renamed since. */
	message_text(reply, SPX_A_UPLINK_NAME, uplink->interface, sizeof(uplink->interface));
}

bool family_link_del(struct backend *be, const char *fabric, u32 node, u32 port, GError **error)
{
	message_new_at(be, SPX_CMD_LINK_DEL, fabric, node, port);
	return message_send(be, NULL, NULL, error);
}

bool family_port_split(struct backend *be, const char *fabric, u32 node, u32 port, u32 parts,
		       GError **error)
{
	mnl_attr_put_u32(message_new_at(be, SPX_CMD_PORT_SPLIT, fabric, node, port), SPX_A_PARTS,
			 parts);
	return message_send(be, NULL, NULL, error);
}

static void read_port(const struct nlmsghdr *reply, void *data)
{
	const struct visit *visit = data;
	struct family_port port = {
		.info.node = message_u32(reply, SPX_A_NODE, NO_INDEX),
		.info.port = message_u32(reply, SPX_A_PORT, NO_INDEX),
		.info.parts = message_u32(reply, SPX_A_PARTS, 1),
		.info.peer_node = message_u32(reply, SPX_A_PEER_NODE, NO_INDEX),
		.info.peer_port = message_u32(reply, SPX_A_PEER_PORT, NO_INDEX),
		.info.carrier = message_find(reply, SPX_A_CARRIER),
		.ifindex = message_u32(reply, SPX_A_IFINDEX, 0),
	};
	struct uplink uplink;

	if (message_find(reply, SPX_A_UPLINK_NAME)) {
		read_uplink(reply, &uplink);
		port.info.uplink = &uplink;
	}
	read_params(reply, &port.info.params);
	message_values(message_find(reply, SPX_A_COUNTERS), port.info.counters, NULL,
		       __SPX_COUNTER_COUNT);
	visit->port(&port.info, visit->data);
}

bool family_port_get(struct backend *be, const char *fabric, u32 node, port_visitor visit,
		     void *data, GError **error)
{
	message_put_index(message_new_dump(be, SPX_CMD_PORT_GET, fabric), SPX_A_NODE, node);
	return message_send(be, read_port, &(struct visit){ .port = visit, .data = data }, error);
}

bool family_set(struct backend *be, const char *fabric, u32 node, u32 port,
		const struct spx_params *params, GError **error)
{
	message_put_values(message_new_at(be, SPX_CMD_SET, fabric, node, port), SPX_A_PARAMS,
			   params->value, params->present, __SPX_PARAM_COUNT);
	return message_send(be, NULL, NULL, error);
}

bool family_reach_set(struct backend *be, const char *fabric, u32 node,
		      const struct spx_reach *ranges, u32 count, GError **error)
{
	struct nlmsghdr *request;

	if (count > SPX_MAX_REACH)
		return fail_code(error, E2BIG, "a host has room for %u ranges of destinations",
				 SPX_MAX_REACH);

	request = message_new_at(be, SPX_CMD_REACH_SET, fabric, node, NO_INDEX);
	for (u32 i = 0; i < count; i++) {
		struct nlattr *nest = mnl_attr_nest_start(request, SPX_A_REACH);

		mnl_attr_put_u32(request, SPX_REACH_FIRST, ranges[i].first);
		mnl_attr_put_u32(request, SPX_REACH_LAST, ranges[i].last);
		mnl_attr_put_u32(request, SPX_REACH_PORTS, ranges[i].ports);
		mnl_attr_nest_end(request, nest);
	}
	return message_send(be, NULL, NULL, error);
}

bool family_sync(struct backend *be, const char *fabric, GError **error)
{
	message_new(be, SPX_CMD_SYNC, fabric);
	return message_send(be, NULL, NULL, error);
}

bool family_hold(struct backend *be, const char *fabric, const u64 *time,
		 struct spx_status_report *status, GError **error)
{
	struct nlmsghdr *request = message_new(be, SPX_CMD_HOLD, fabric);

	if (time)
		mnl_attr_put_u64(request, SPX_A_TIME, *time);
	return message_send(be, read_status, status, error);
}

bool family_wait(struct backend *be, const char *fabric, u32 wait_ms,
		 struct spx_status_report *status, GError **error)
{
	mnl_attr_put_u32(message_new(be, SPX_CMD_WAIT, fabric), SPX_A_WAIT_MS, wait_ms);
	return message_send(be, read_status, status, error);
}

bool family_release(struct backend *be, const char *fabric, GError **error)
{
	message_new(be, SPX_CMD_RELEASE, fabric);
	return message_send(be, NULL, NULL, error);
}
