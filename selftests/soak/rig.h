/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A fabric that needs neither spxd nor any other program, which are slow to start
 * on the debug kernel. Host N has 10.0.N.2/24, and is on the switch's port N.
 */
#ifndef SPX_SELFTESTS_SOAK_RIG_H
#define SPX_SELFTESTS_SOAK_RIG_H

#include "selftests/guest/verbs_rig.h"

#include <dirent.h>
#include <net/route.h>
#include <sys/ioctl.h>

#include "selftests/guest/family_rig.h"
#include "selftests/soak/soak.h"

/* The nodes, by index */
enum { HOST0, HOST1, SWITCH, NODES };

static const char * const node_names[NODES] = { "h0", "h1", "switch" };

static struct client side = { .fabric = "side" };
static int home, namespaces[NODES];

static inline bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool ok = write(fd, text, strlen(text)) > 0;

	close(fd);
	return ok;
}

static inline bool enter(int netns)
{
	return !setns(netns, CLONE_NEWNET);
}

/* They serve for any number of fabrics, one after the other. */
static inline bool make_namespaces(void)
{
	home = open_netns();
	for (int node = 0; node < NODES; node++) {
		namespaces[node] = new_netns();
		if (!enter(namespaces[node]) ||
		    !write_text("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1") ||
		    !write_text("/proc/sys/net/ipv4/ip_forward", node == SWITCH ? "1" : "0") ||
		    !enter(home))
			return false;
	}
	return true;
}

static inline int count_entries(const char *path)
{
	DIR *folder = opendir(path);
	int count = 0;

	if (!folder)
		return -1;
	for (struct dirent *entry; (entry = readdir(folder));)
		count += *entry->d_name != '.';
	closedir(folder);
	return count;
}

static inline int count_nodes(void)
{
	return count_entries("/sys/bus/spx/devices");
}

static inline void begin_side_node(int node)
{
	begin_node(&side, node_names[node], node == SWITCH ? SPX_NODE_SWITCH : SPX_NODE_HOST,
		   node == SWITCH ? 2 : 1, namespaces[node]);
}

static inline int add_side_node(int node)
{
	begin_side_node(node);
	return call(&side);
}

static inline int add_side_link(int host)
{
	begin_link(&side, host, 0, SWITCH, host);
	return call(&side);
}

static inline struct sockaddr ipv4(uint32_t address)
{
	union {
		struct sockaddr_in in;
		struct sockaddr any;
	} result = { .in = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(address) } };

	return result.any;
}

static inline uint32_t gateway_of(int host)
{
	return 10 << 24 | host << 8 | 1;
}

static inline int socket_in(int node)
{
	int fd = enter(namespaces[node]) ? socket(AF_INET, SOCK_DGRAM, 0) : -1;

	return enter(home) ? fd : -1;
}

/* These two take a socket of the node's, and return an errno. */
static inline int raise_netdev(int fd, const char *name, uint32_t address)
{
	const struct ifreq settings[] = {
		{ .ifr_mtu = 9000 }, { .ifr_addr = ipv4(address) },
		{ .ifr_netmask = ipv4(~0xffU) }, { .ifr_flags = IFF_UP },
	};
	const unsigned long requests[] = { SIOCSIFMTU, SIOCSIFADDR, SIOCSIFNETMASK, SIOCSIFFLAGS };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		struct ifreq setting = settings[i];

		snprintf(setting.ifr_name, sizeof(setting.ifr_name), "%s", name);
		if (ioctl(fd, requests[i], &setting))
			return errno;
	}
	return 0;
}

static inline int add_default_route(int fd, uint32_t gateway)
{
	struct rtentry route = {
		.rt_dst = ipv4(0),
		.rt_genmask = ipv4(0),
		.rt_gateway = ipv4(gateway),
		.rt_flags = RTF_UP | RTF_GATEWAY,
	};

	return ioctl(fd, SIOCADDRT, &route) ? errno : 0;
}

static inline bool configure_host(int host)
{
	int own = socket_in(host), switches = socket_in(SWITCH);
	bool ok = !raise_netdev(switches, host ? "swp2" : "swp1", gateway_of(host)) &&
		  !raise_netdev(own, "eth0", gateway_of(host) + 1) &&
		  !add_default_route(own, gateway_of(host));

	close(own);
	close(switches);
	return ok;
}

static inline bool build_side(void)
{
	if (simple(&side, SPX_CMD_FABRIC_NEW))
		return false;
	for (int node = 0; node < NODES; node++)
		if (add_side_node(node))
			return false;
	return !add_side_link(HOST0) && !add_side_link(HOST1) && !simple(&side, SPX_CMD_SYNC) &&
	       configure_host(HOST0) && configure_host(HOST1) && !simple(&side, SPX_CMD_SYNC);
}

/* Leaves @end with a context, a GID and a buffer. */
static inline bool open_side_nic(struct end *end, int host)
{
	struct ibv_device **devices = enter(namespaces[host]) ? ibv_get_device_list(NULL) : NULL;

	*end = (struct end){ .context = devices && *devices ? ibv_open_device(*devices) : NULL };
	if (devices)
		ibv_free_device_list(devices);
	end->buffer = mmap(NULL, BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	if (!enter(home) || !end->context || end->buffer == MAP_FAILED)
		return false;

	/* The GID of its IPv4 address, wherever that is in the table */
	for (gid_index = GID_INDEX; gid_index >= 0; gid_index--)
		if (!ibv_query_gid(end->context, 1, gid_index, &end->gid) &&
		    IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&end->gid))
			return true;
	return false;
}

static inline bool open_side_end(struct end *end, int host)
{
	if (!open_side_nic(end, host))
		return false;
	end->pd = ibv_alloc_pd(end->context);
	end->mr = end->pd ? ibv_reg_mr(end->pd, end->buffer, BUFFER_SIZE, ALL_ACCESS) : NULL;
	end->cq = ibv_create_cq(end->context, 2 * DEPTH, NULL, NULL, 0);
	return end->mr && end->cq && create_qp(end, IBV_QPT_RC);
}

/* Writes @length bytes of a new pattern from one buffer to the other, and reads them back. */
static inline bool transfer_verified(struct end *from, struct end *to, uint32_t length)
{
	struct ibv_sge out = piece(from, 0, length), back = piece(from, BUFFER_SIZE / 2, length);
	struct ibv_send_wr writing = request(IBV_WR_RDMA_WRITE, &out, 1, to);
	struct ibv_send_wr reading = request(IBV_WR_RDMA_READ, &back, 1, to);
	int status;

	fill(from->buffer, length, random());
	status = execute(from, &writing) ?: execute(from, &reading);
	if (status)
		printf("# a transfer of %u bytes ended with status %d\n", length, status);
	else if (memcmp(from->buffer, to->buffer, length) != 0 ||
		 memcmp(from->buffer, from->buffer + BUFFER_SIZE / 2, length) != 0)
		printf("# a transfer of %u bytes has wrong ones\n", length);
	else
		return true;
	return false;
}

#endif /* SPX_SELFTESTS_SOAK_RIG_H */
