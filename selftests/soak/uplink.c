// SPDX-License-Identifier: GPL-2.0
/*
 * Faulty frames come in by two uplinks, aimed at QPs of h0, while h0 writes to h1.
 *
 *	far0 (veth) near0 -- swp4, routed
 *	                                     leaf0 -- h0
 *	far1 (veth) near1 -- swp5, bridged     '-- spines -- leaf1 -- h1
 *	                     with a tunnel
 */
#include <linux/if_packet.h>
#include <linux/virtio_net.h>
#include <net/if.h>
#include <sys/uio.h>

/* First, so that the harness takes the model's ARRAY_SIZE() */
#include "selftests/soak/frames.h"

#include "selftests/guest/verbs_rig.h"
#include "selftests/soak/soak.h"

#define ROUNDS		1500
#define OVERTIME	300	/* rounds, for a short run that has yet to reach each kind of QP */
#define ROUND_FRAMES	100
#define CHECKED_BYTES	65536
#define GUARD_BYTES	4096
#define OPEN_BYTES	16384
#define ROUTER_MAC	"02:00:00:fa:00:03"
#define UDP_SEGMENTS	5	/* VIRTIO_NET_HDR_GSO_UDP_L4, which Linux has since 6.2 */

static const char network[] =
	"set -e; ip -batch - <<EOF\n"
	"link add near0 mtu 10000 type veth peer far0 mtu 12000\n"
	"link add near1 mtu 10000 type veth peer far1 mtu 12000\n"
	"link set far0 up\nlink set far1 up\nEOF\n"
	"spx -f " FABRIC " -b - <<EOF\n"
	"link add leaf0:swp4 uplink near0 address 192.0.2.1/24\n"
	"link add leaf0:swp5 uplink near1\n"
	"EOF\n"
	"ip -n " FABRIC "-h0 route add 2001:db8::/64 via 2001:2::c612:0\n"
	"ip -n " FABRIC "-leaf0 -batch - <<EOF\n"
	"link set swp4 address " ROUTER_MAC "\n"
	"address add 2001:db8::1/64 dev swp4 nodad\n"
	"neighbour replace 192.0.2.2 lladdr 02:00:00:fa:00:00 dev swp4\n"
	"neighbour replace 2001:db8::2 lladdr 02:00:00:fa:00:00 dev swp4\n"
	"link add br0 address " ROUTER_MAC " up type bridge vlan_filtering 1 vlan_default_pvid 10\n"
	"address add 203.0.113.1/24 dev br0\n"
	"link add vx0 up master br0 type vxlan id 100 dstport 4789 "
	"local 192.0.2.1 remote 192.0.2.2\n"
	"link set swp5 master br0 up\n"
	"EOF\n";

static struct aim aim = {
	.router_mac = FAR_MAC + 3,
	.far = { { 0, SPX_IP_MAPPED | 0xc0000202 }, { 0x20010db8ULL << 32, 2 } },
	.vtep = 0xc0000201,
	.vni = 100,
	.vid = 10,
	.first_psn = 0xfffff0,
	.mtu = 4096,
	.qkey = QKEY,
	.length = OPEN_BYTES,
};

static struct dice dice;
static struct frame frame = { .dice = &dice, .aim = &aim };
/* They differ only in their QPs. */
static struct end victims[AIMED_BYSTANDER];
static unsigned long frames, merged, answers, completions[AIMED_BYSTANDER];
static int sockets[2];

static int open_far_end(const char *name)
{
	struct sockaddr_ll at = {
		.sll_family = AF_PACKET,
		.sll_protocol = htons(ETH_P_ALL),
		.sll_ifindex = if_nametoindex(name),
	};
	int fd = socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), on = 1;

	if (setsockopt(fd, SOL_PACKET, PACKET_VNET_HDR, &on, sizeof(on)) ||
	    bind(fd, (void *)&at, sizeof(at)))
		return -1;
	return fd;
}

static bool send_frame(const struct virtio_net_hdr *offloads)
{
	struct iovec parts[] = {
		{ (void *)offloads, sizeof(*offloads) }, { frame.bytes, frame.length },
	};

	return writev(sockets[one_in(&dice, 4)], parts, ARRAY_SIZE(parts)) > 0;
}

/* As from a VM: a run of TCP or UDP that is yet to be cut up, or to get its checksum. */
static bool send_merged(void)
{
	bool tcp = one_in(&dice, 2);
	struct virtio_net_hdr offloads = {
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = tcp ? VIRTIO_NET_HDR_GSO_TCPV4 : UDP_SEGMENTS,
		.gso_size = 200 + roll_magnitude(&dice, 12000),
		.csum_offset = tcp ? 16 : 6,
	};
	unsigned int ip;

	frame.length = 0;
	put(&frame, 6, aim.router_mac);
	put(&frame, 6, FAR_MAC);
	if (one_in(&dice, 4))
		put(&frame, 4, ETH_P_8021Q << 16 | aim.vid);
	put(&frame, 2, ETH_P_IP);
	ip = frame.length;
	put_ipv4(&frame, tcp ? IPPROTO_TCP : IPPROTO_UDP, aim.host[0].low);
	offloads.csum_start = frame.length;
	put(&frame, 4, 0xc000U << 16 | ROCE_PORT);
	put(&frame, 8, 0);
	put(&frame, 8, 0x5010ffffULL << 32);
	put_filler(&frame, roll_magnitude(&dice, 15000));
	patch_length(&frame, ip + 2, ip);
	seal_ipv4(frame.bytes + ip);
	return send_frame(&offloads);
}

/* Linux refuses some: those shorter than a header, or longer than the MTU. */
static void send_frames(void)
{
	for (unsigned int i = 0; i < ROUND_FRAMES; i++) {
		if (one_in(&dice, 32)) {
			merged += send_merged();
			continue;
		}
		make_frame(&frame);
		frames += send_frame(&(struct virtio_net_hdr){});
	}
}

static void count_answers(void)
{
	const u8 *ip = frame.bytes + sizeof(struct virtio_net_hdr) + ETH_HLEN;

	for (unsigned int i = 0; i < ARRAY_SIZE(sockets); i++)
		while (read(sockets[i], frame.bytes, sizeof(frame.bytes)) > 0)
			answers += spx_load(ip + 12, 4) == (u32)aim.host[0].low &&
				   spx_load(ip + 22, 2) == ROCE_PORT;
}

/* Only the middle of their buffer is registered. */
static bool make_victims(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct end *first = victims;

	if (!open_end(first, "h0") || ibv_dereg_mr(first->mr))
		return false;
	first->buffer += GUARD_BYTES;
	first->mr = ibv_reg_mr(first->pd, first->buffer, OPEN_BYTES, ALL_ACCESS);
	if (!first->mr)
		return false;

	for (unsigned int i = 0; i < ARRAY_SIZE(victims); i++) {
		victims[i] = *first;
		victims[i].cq = ibv_create_cq(first->context, 2 * DEPTH, NULL, NULL, 0);
		if (!victims[i].cq || !create_qp(&victims[i], types[i]))
			return false;
		aim.qpns[i] = victims[i].qp->qp_num;
	}
	aim.qpns[AIMED_BYSTANDER] = a.qp->qp_num;
	aim.rkey = first->mr->rkey;
	aim.address = (uintptr_t)first->buffer;
	aim.host[0] = spx_ip_load(first->gid.raw);
	aim.host[1] = (struct spx_ip){ 0x20010002ULL << 32, (u32)aim.host[0].low };
	return true;
}

/* Most rounds end with the QP in error. */
static bool revive(enum aimed_qp index)
{
	static const enum ibv_wr_opcode opcodes[] = {
		IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE, IBV_WR_SEND, IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	struct ibv_qp far_qp = { .qp_num = 2 };
	struct end far = { .qp = &far_qp }, *victim = &victims[index];
	bool ready;

	while (ibv_poll_cq(victim->cq, 1, &victim->wc) > 0)
		completions[index] += victim->wc.status == IBV_WC_SUCCESS;
	spx_ip_store(far.gid.raw, aim.far[0]);
	aim.sent[index] = 0;
	ready = connect_end(victim, &far, 0);

	for (unsigned int i = 0; ready && i < 4; i++) {
		/* At the region's very end */
		u32 length = i == 3 ? sizeof(u64) : roll(&dice, 3 * aim.mtu);
		struct ibv_sge sge = piece(victim, OPEN_BYTES - length, length);
		enum ibv_wr_opcode opcode = opcodes[i == 3 ? i : roll(&dice, 3)];
		struct ibv_send_wr wr = request(opcode, &sge, 1, victim);

		ready = !post_receive(victim, 0, &sge, 1) &&
			(index != AIMED_RC || !post(victim, &wr));
	}
	return ready;
}

static bool all_victims_completed(void)
{
	return completions[AIMED_RC] && completions[AIMED_UC] && completions[AIMED_UD];
}

TEST(faulty_frames)
{
	static u8 expected[CHECKED_BYTES];
	long rounds = soak_share(ROUNDS), bad_icrcs;

	srandom(soak_seed());
	ASSERT_TRUE(run_shell(network));
	ASSERT_TRUE(set_up(IBV_QPT_RC) && make_victims());
	sockets[0] = open_far_end("far0");
	sockets[1] = open_far_end("far1");
	ASSERT_TRUE(sockets[0] >= 0 && sockets[1] >= 0);

	for (long round = 0; round < rounds + (all_victims_completed() ? 0 : OVERTIME); round++) {
		struct ibv_sge sge = piece(&a, 0, CHECKED_BYTES);
		struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);

		ASSERT_TRUE(revive(AIMED_RC) && revive(AIMED_UC) && revive(AIMED_UD));
		fill(expected, CHECKED_BYTES, round);
		memcpy(a.buffer, expected, CHECKED_BYTES);
		ASSERT_EQ(0, post(&a, &wr));
		send_frames();
		ASSERT_EQ(IBV_WC_SUCCESS, completion_within(&a, PATIENCE_MS * slowdown()));
		ASSERT_EQ(0, memcmp(a.buffer, expected, CHECKED_BYTES));
		ASSERT_EQ(0, memcmp(b.buffer, expected, CHECKED_BYTES));
		count_answers();
	}

	EXPECT_TRUE(is_zero(victims->buffer - GUARD_BYTES, GUARD_BYTES));
	EXPECT_TRUE(is_zero(victims->buffer + OPEN_BYTES, BUFFER_SIZE - GUARD_BYTES - OPEN_BYTES));
	EXPECT_FALSE(is_zero(victims->buffer, OPEN_BYTES));
	EXPECT_TRUE(all_victims_completed());
	bad_icrcs = counter("h0", "rx_icrc_encapsulated");
	EXPECT_GT(bad_icrcs, 0);
	EXPECT_TRUE(run_shell("spx -f " FABRIC " -j stats leaf0:swp4 | "
			      "jq -e '.[0].rx_pauses > 0' >/dev/null"));
	EXPECT_GT(merged, 0);
	EXPECT_GT(answers, 0);
	figure("uplink: %lu frames and %lu merged ones; %ld bad ICRCs, %lu completions",
	       frames, merged, bad_icrcs,
	       completions[AIMED_RC] + completions[AIMED_UC] + completions[AIMED_UD]);
}

int main(int argc, char **argv)
{
	int status = run_on_fabric_by(run_soak, argc, argv, "spare-ports 2 ipv6");

	return run_shell("ip link del near0 && ip link del near1") ? status : KSFT_FAIL;
}
