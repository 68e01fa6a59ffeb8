// SPDX-License-Identifier: GPL-2.0
/*
 * setup GID-INDEX IPV4-ADDRESS
 *
 * Prints the milliseconds that the first RDMA device takes to register 1 GB, and to
 * create 1,000 RC QPs and connect them to the address.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define REGION_BYTES	(1UL << 30)
#define QPS		1000
#define DEPTH		128
#define PORT		1

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void *need(void *made, const char *what)
{
	if (!made)
		err(1, "cannot make %s", what);
	return made;
}

static double time_registration(struct ibv_pd *pd)
{
	/* Populated, so that clearing the pages is not timed. */
	void *memory = mmap(NULL, REGION_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	double start = now_ms();

	if (memory == MAP_FAILED)
		err(1, "cannot map the memory");
	need(ibv_reg_mr(pd, memory, REGION_BYTES, IBV_ACCESS_LOCAL_WRITE), "a memory region");
	return now_ms() - start;
}

static void move(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state, int mask)
{
	attr->qp_state = state;
	errno = ibv_modify_qp(qp, attr, IBV_QP_STATE | mask);
	if (errno)
		err(1, "cannot bring a QP to state %d", state);
}

static double time_connections(struct ibv_pd *pd, const struct ibv_global_route *route)
{
	struct ibv_cq *cq = need(ibv_create_cq(pd->context, DEPTH, NULL, NULL, 0), "a CQ");
	struct ibv_qp_attr attr = {
		.port_num = PORT,
		.path_mtu = IBV_MTU_4096,
		.ah_attr = { .grh = *route, .is_global = true, .port_num = PORT },
		.timeout = 14,
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
	};
	double start = now_ms();

	for (int i = 0; i < QPS; i++) {
		struct ibv_qp_init_attr init = {
			.send_cq = cq,
			.recv_cq = cq,
			.cap = { DEPTH, DEPTH, 1, 1 },
			.qp_type = IBV_QPT_RC,
		};
		struct ibv_qp *qp = need(ibv_create_qp(pd, &init), "a QP");

		attr.dest_qp_num = qp->qp_num;
		move(qp, &attr, IBV_QPS_INIT,
		     IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
		move(qp, &attr, IBV_QPS_RTR,
		     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
		move(qp, &attr, IBV_QPS_RTS,
		     IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		     IBV_QP_MAX_QP_RD_ATOMIC);
	}
	return now_ms() - start;
}

int main(int argc, char **argv)
{
	struct ibv_global_route route = { .dgid.raw = { [10] = 0xff, 0xff }, .hop_limit = 64 };
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_pd *pd;

	if (argc != 3 || inet_pton(AF_INET, argv[2], &route.dgid.raw[12]) != 1)
		errx(2, "usage: setup GID-INDEX IPV4-ADDRESS");
	if (!devices || !devices[0])
		errx(1, "there is no RDMA device");
	route.sgid_index = atoi(argv[1]);
	pd = need(ibv_alloc_pd(need(ibv_open_device(devices[0]), "a context")), "a PD");

	printf("%.3f ", time_registration(pd));
	printf("%.3f\n", time_connections(pd, &route));
	return 0;
}
