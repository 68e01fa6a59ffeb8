// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_netlink.h>
#include <sys/mount.h>

#include "daemon/netlink.h"
#include "daemon/netns.h"
#include "daemon/rdma.h"

struct device_search {
	const char *name;
	bool found;
	u32 index;
};

static struct nlmsghdr *nldev_request(struct netlink *nl, enum rdma_nldev_command cmd, bool dump)
{
	return netlink_request(nl, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, cmd), dump);
}

static void read_mode(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *mode = netlink_find(reply, 0, RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
	bool *shared = data;

	*shared = mode && mnl_attr_get_u8(mode);
}

static bool require_exclusive(struct netlink *nl, GError **error)
{
	bool shared = false;

	nldev_request(nl, RDMA_NLDEV_CMD_SYS_GET, false);
	if (!netlink_talk(nl, read_mode, &shared, error))
		return fail_in(error, "no RDMA core (try `modprobe ib_core`): ");
	if (!shared)
		return true;

	mnl_attr_put_u8(nldev_request(nl, RDMA_NLDEV_CMD_SYS_SET, false),
			RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 0);
	if (!netlink_talk(nl, NULL, NULL, NULL))
		return fail_code(error, EBUSY, "%s: %s",
				 "RDMA devices are shared while other network namespaces exist",
				 "remove those (`lsns -t net`), or boot with ib_core.netns_mode=0");

	say("made RDMA namespaces exclusive; `rdma system set netns shared` undoes that");
	return true;
}

bool rdma_require_exclusive(GError **error)
{
	struct netlink *nl = netlink_new(NETLINK_RDMA);
	bool ok = require_exclusive(nl, error);

	netlink_free(nl);
	return ok;
}

static void match_device(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *index = netlink_find(reply, 0, RDMA_NLDEV_ATTR_DEV_INDEX);
	const struct nlattr *name = netlink_find(reply, 0, RDMA_NLDEV_ATTR_DEV_NAME);
	struct device_search *search = data;

	if (index && name && !strcmp(mnl_attr_get_str(name), search->name)) {
		search->found = true;
		search->index = mnl_attr_get_u32(index);
	}
}

static bool move_device(struct netlink *nl, const char *device, int netns_fd, GError **error)
{
	struct device_search search = { .name = device };
	struct nlmsghdr *request;

	nldev_request(nl, RDMA_NLDEV_CMD_GET, true);
	if (!netlink_talk(nl, match_device, &search, error))
		return false;
	if (!search.found)
		return fail_code(error, ENODEV, "spxd must run in the initial network namespace");

	request = nldev_request(nl, RDMA_NLDEV_CMD_SET, false);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, search.index);
	mnl_attr_put_u32(request, RDMA_NLDEV_NET_NS_FD, netns_fd);
	return netlink_talk(nl, NULL, NULL, error);
}

bool rdma_move(const char *device, int netns_fd, GError **error)
{
	struct netlink *nl = netlink_new(NETLINK_RDMA);
	bool ok = move_device(nl, device, netns_fd, error);

	netlink_free(nl);
	return ok || fail_in(error, "cannot move %s into its namespace: ", device);
}

/* The mount is attached nowhere, and goes with the last descriptor in it. */
static int mount_sysfs(void)
{
	auto_close int context = fsopen("sysfs", FSOPEN_CLOEXEC);

	if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

int rdma_open_port(const char *device, const char *netns_path, GError **error)
{
	g_autofree char *path = g_strdup_printf("class/infiniband/%s/ports/1", device);
	auto_close int sysfs = -1;
	int port;

	if (!netns_enter(netns_path, error))
		return -1;
	sysfs = mount_sysfs();
	port = sysfs < 0 ? -1 : openat(sysfs, path, O_PATH | O_CLOEXEC);
	if (port < 0)
		fail_errno(error, "cannot open /sys/%s", path);
	netns_leave();
	return port;
}

/* False past the end of the table. An unused entry may read as "". */
static bool read_gid_file(int port_fd, const char *dir, u32 index, char *text, size_t size)
{
	g_autofree char *path = g_strdup_printf("%s/%u", dir, index);
	auto_close int fd = openat(port_fd, path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	text[MAX(length, 0)] = '\0';
	return true;
}

bool rdma_port_has_gid(int port_fd, u32 address)
{
	g_autofree char *gid = g_strdup_printf(":ffff:%04x:%04x\n", address >> 16,
					       address & 0xffff);
	char text[64];

	for (u32 i = 0; read_gid_file(port_fd, "gids", i, text, sizeof(text)); i++) {
		if (g_str_has_suffix(text, gid) &&
		    read_gid_file(port_fd, "gid_attrs/types", i, text, sizeof(text)) &&
		    g_str_has_prefix(text, "RoCE v2"))
			return true;
	}
	return false;
}
