// SPDX-License-Identifier: GPL-2.0
#include "daemon/message.h"
#include "tools/lib/version.h"

#define LOAD_MODULES	"run `modprobe -a spx_core spx_switch spx_nic`"

struct family_backend {
	struct backend be;
	struct netlink *nl;
	u16 family;			/* 0 until the module has been found */
	u32 events_group;
	bool same_version;		/* known to be spxd's */
	GError *spoiled;		/* why the request cannot be sent */
};

static struct family_backend *to_family(struct backend *be)
{
	return container_of(be, struct family_backend, be);
}

struct backend *family_backend_new(const struct backend_ops *ops)
{
	struct family_backend *fb = g_new0(struct family_backend, 1);

	fb->be.ops = ops;
	fb->be.live = true;
	fb->nl = netlink_new(NETLINK_GENERIC);
	return &fb->be;
}

void family_backend_free(struct backend *be)
{
	netlink_free(to_family(be)->nl);
	g_free(to_family(be));
}

static struct nlmsghdr *genl_request(struct netlink *nl, u16 family, u8 cmd, bool dump)
{
	struct nlmsghdr *request = netlink_request(nl, family, dump);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->cmd = cmd;
	header->version = SPX_GENL_VERSION;
	return request;
}

static void read_family(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *id = netlink_find(reply, GENL_HDRLEN, CTRL_ATTR_FAMILY_ID);
	const struct nlattr *groups = netlink_find(reply, GENL_HDRLEN, CTRL_ATTR_MCAST_GROUPS);
	struct family_backend *fb = data;
	const struct nlattr *attr;

	fb->family = id ? mnl_attr_get_u16(id) : 0;
	if (!groups)
		return;
	/* The events' group is the first. */
	mnl_attr_for_each_nested(attr, (const struct nlattr *)mnl_attr_get_payload(groups)) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_ID)
			fb->events_group = mnl_attr_get_u32(attr);
	}
}

static bool find_family(struct family_backend *fb, GError **error)
{
	struct nlmsghdr *request = genl_request(fb->nl, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, false);
	GError *cause = NULL;

	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, SPX_GENL_NAME);
	if (netlink_talk(fb->nl, read_family, fb, &cause))
		return true;

	if (cause->code != ENOENT) {
		g_propagate_error(error, cause);
		return false;
	}
	g_error_free(cause);
	return fail_code(error, ENOPKG, "the module spx_core is not loaded: " LOAD_MODULES);
}

bool message_events_group(struct backend *be, u32 *group, GError **error)
{
	struct family_backend *fb = to_family(be);

	if (!fb->family && !find_family(fb, error))
		return false;
	*group = fb->events_group;
	return true;
}

/* A fabric keeps its modules loaded, so those of any version can list and delete fabrics. */
static void check_version(struct family_backend *fb, enum spx_cmd cmd, bool dump)
{
	if (fb->same_version || fb->spoiled || cmd == SPX_CMD_FABRIC_DEL ||
	    (cmd == SPX_CMD_FABRIC_GET && dump))
		return;
	fb->same_version = version_check_modules(&fb->spoiled);
}

/* A failure here is kept for message_send(), so that callers check once. */
static struct nlmsghdr *start(struct backend *be, enum spx_cmd cmd, const char *fabric, bool dump)
{
	struct family_backend *fb = to_family(be);
	struct nlmsghdr *request;

	if (!fb->family)
		find_family(fb, &fb->spoiled);
	check_version(fb, cmd, dump);
	request = genl_request(fb->nl, fb->family, cmd, dump);
	if (fabric)
		message_put_text(request, SPX_A_FABRIC, fabric);
	return request;
}

struct nlmsghdr *message_new(struct backend *be, enum spx_cmd cmd, const char *fabric)
{
	return start(be, cmd, fabric, false);
}

struct nlmsghdr *message_new_dump(struct backend *be, enum spx_cmd cmd, const char *fabric)
{
	return start(be, cmd, fabric, true);
}

struct nlmsghdr *message_new_at(struct backend *be, enum spx_cmd cmd, const char *fabric, u32 node,
				u32 port)
{
	struct nlmsghdr *request = message_new(be, cmd, fabric);

	message_put_index(request, SPX_A_NODE, node);
	message_put_index(request, SPX_A_PORT, port);
	return request;
}

bool message_send(struct backend *be, netlink_reader reader, void *data, GError **error)
{
	struct family_backend *fb = to_family(be);

	if (fb->spoiled) {
		g_propagate_error(error, g_steal_pointer(&fb->spoiled));
		return false;
	}
	return netlink_talk(fb->nl, reader, data, error);
}

void message_put_index(struct nlmsghdr *request, enum spx_attr type, u32 index)
{
	if (index != NO_INDEX)
		mnl_attr_put_u32(request, type, index);
}

/* Text beyond the longest that the kernel takes is cut, to a length that it still refuses. */
void message_put_text(struct nlmsghdr *request, enum spx_attr type, const char *text)
{
	char bounded[SPX_NOTE_SIZE + 1];

	g_strlcpy(bounded, text, sizeof(bounded));
	mnl_attr_put_strz(request, type, bounded);
}

void message_put_values(struct nlmsghdr *request, enum spx_attr type, const u64 *values,
			const bool *present, u32 count)
{
	struct nlattr *nest = mnl_attr_nest_start(request, type);

	for (u32 i = 1; i < count; i++) {
		if (present ? present[i] : values[i])
			mnl_attr_put_u64(request, i, values[i]);
	}
	mnl_attr_nest_end(request, nest);
}

const struct nlattr *message_find(const struct nlmsghdr *reply, enum spx_attr type)
{
	return netlink_find(reply, GENL_HDRLEN, type);
}

u64 message_u64(const struct nlmsghdr *reply, enum spx_attr type)
{
	const struct nlattr *attr = message_find(reply, type);

	return attr ? mnl_attr_get_u64(attr) : 0;
}

u32 message_u32(const struct nlmsghdr *reply, enum spx_attr type, u32 absent)
{
	const struct nlattr *attr = message_find(reply, type);

	return attr ? mnl_attr_get_u32(attr) : absent;
}

void message_text(const struct nlmsghdr *reply, enum spx_attr type, char *text, size_t size)
{
	const struct nlattr *attr = message_find(reply, type);

	g_strlcpy(text, attr ? mnl_attr_get_str(attr) : "", size);
}

void message_values(const struct nlattr *nest, u64 *values, bool *present, u32 count)
{
	const struct nlattr *attr;

	if (!nest)
		return;

	mnl_attr_for_each_nested(attr, nest) {
		u16 type = mnl_attr_get_type(attr);

		/* Type 0 is padding; a newer module may know more types. */
		if (!type || type >= count)
			continue;
		values[type] = mnl_attr_get_u64(attr);
		if (present)
			present[type] = true;
	}
}
