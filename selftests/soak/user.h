/* SPDX-License-Identifier: GPL-2.0 */
/* An unprivileged user of two NICs in the machine's namespace, who knows where its rings are. */
#ifndef SPX_SELFTESTS_USER_H
#define SPX_SELFTESTS_USER_H

#include <grp.h>
#include <netinet/in.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_rxe.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "selftests/guest/verbs_rig.h"
#include "selftests/soak/soak.h"

#define NOBODY		65534
#define OPEN_NICS	"netns-init h0,h1"

struct ring {
	volatile struct rxe_queue_buf *shared;
	size_t size;
	off_t offset;
	/* As they were at first. */
	uint32_t mask;
	uint32_t shift;
};

/* The ring that the provider mapped last, and the one before: a QP's send and receive queue. */
static struct ring last_ring, ring_before;

/* Stands in for libc's, since the provider does not say where it maps a ring. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct rxe_queue_buf *shared = (void *)syscall(SYS_mmap, address, size, protection, flags,
						       fd, offset);

	if (shared != MAP_FAILED && fd >= 0 && flags == MAP_SHARED) {
		ring_before = last_ring;
		last_ring = (struct ring) { shared, size, offset, shared->index_mask,
					    shared->log2_elem_size };
	}
	return shared;
}

static inline void *slot_of(const struct ring *ring, uint32_t index)
{
	return (uint8_t *)ring->shared->data + ((size_t)(index & ring->mask) << ring->shift);
}

static inline bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);

	return fd >= 0 && write(fd, text, strlen(text)) == strlen(text) && !close(fd);
}

static inline bool become_nobody(rlim_t memlock)
{
	const struct rlimit limit = { memlock, memlock };

	return !setrlimit(RLIMIT_MEMLOCK, &limit) && !setgroups(0, NULL) && !setgid(NOBODY) &&
	       !setuid(NOBODY) && !prctl(PR_SET_DUMPABLE, 1);
}

static inline bool become_root_of_a_namespace(void)
{
	return !unshare(CLONE_NEWUSER) && write_text("/proc/self/uid_map", "0 65534 1") &&
	       !geteuid();
}

/* As open_end(), on the first or second NIC that this process can see. */
static inline bool open_own_end(struct end *end, int nic)
{
	int count;
	struct ibv_device **devices = ibv_get_device_list(&count);

	if (!devices)
		return false;
	end->context = nic < count ? ibv_open_device(devices[nic]) : NULL;
	ibv_free_device_list(devices);
	return end->context && furnish_end(end);
}

static inline double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

#endif /* SPX_SELFTESTS_USER_H */
