// SPDX-License-Identifier: GPL-2.0
/* What a program sees on fabric time. This one starts itself again with --fabric-time. */
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <x86intrin.h>

#include "tools/preload/servable.h"
#include "verbs_rig.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	200

#define US		1000LL
#define MS		(1000 * US)
#define SECOND		(1000 * MS)
#define NOBODY		65534
/* Of 1 MiB each, at 392 Gb/s, and a round trip */
#define WRITES		8
#define WRITES_NS	(171 * US + 6 * US)

#define EXPECT_WITHIN(value, least, most) do { \
	int64_t seen = (value); \
	EXPECT_GE(seen, least); \
	EXPECT_LE(seen, most); \
} while (0)

static int64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t wall(void)
{
	struct timespec time;

	syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t time_of_day(void)
{
	struct timeval time;

	gettimeofday(&time, NULL);
	return time.tv_sec * SECOND + time.tv_usec * US;
}

static struct timespec *after(clockid_t clock, int64_t delay, struct timespec *deadline)
{
	int64_t end = now(clock) + delay;

	*deadline = (struct timespec){ end / SECOND, end % SECOND };
	return deadline;
}

static int busy_completion(struct end *end)
{
	while (!ibv_poll_cq(end->cq, 1, &end->wc))
		;
	return end->wc.status;
}

/* One at a time would add a round trip to each. */
static bool write_all(void)
{
	struct ibv_sge sge = piece(&a, 0, BUFFER_SIZE);
	struct ibv_send_wr wr = request(IBV_WR_RDMA_WRITE, &sge, 1, &b);

	for (int i = 0; i < WRITES; i++)
		if (post(&a, &wr))
			return false;
	for (int i = 0; i < WRITES; i++)
		if (busy_completion(&a))
			return false;
	return true;
}

/* Leaves fabric time well behind the wall. */
static bool fall_behind(void)
{
	if (!set_up(IBV_QPT_RC))
		return false;
	do {
		if (!write_all())
			return false;
	} while (wall() - now(CLOCK_MONOTONIC) < 200 * MS);
	return true;
}

static int join(int fd, uint64_t wrong_bits, struct spx_clock_join *join)
{
	const char *ticket = getenv(TICKET_VARIABLE);

	*join = (struct spx_clock_join){
		.fabric = FABRIC,
		.key = ticket ? strtoull(ticket + sizeof(FABRIC), NULL, 16) ^ wrong_bits : 0,
	};
	return ioctl(fd, SPX_CLOCK_JOIN, join) ? errno : 0;
}

TEST(every_clock_shows_the_links_speed)
{
	int64_t monotonic, real, boot, day, cycles;
	struct spx_clock_join epoch;
	unsigned int cpu;

	ASSERT_EQ(0, join(open(CLOCK_DEVICE, O_RDONLY), 0, &epoch));
	ASSERT_TRUE(fall_behind());
	monotonic = now(CLOCK_MONOTONIC);
	real = now(CLOCK_REALTIME);
	boot = now(CLOCK_BOOTTIME);
	day = time_of_day();
	cycles = __rdtsc();

	ASSERT_TRUE(write_all());
	cycles = __rdtscp(&cpu) - cycles;
	EXPECT_WITHIN(now(CLOCK_MONOTONIC) - monotonic, WRITES_NS - 3 * US, WRITES_NS + 5 * US);
	EXPECT_WITHIN(now(CLOCK_REALTIME) - real, WRITES_NS - 3 * US, WRITES_NS + 5 * US);
	EXPECT_WITHIN(now(CLOCK_BOOTTIME) - boot, WRITES_NS - 3 * US, WRITES_NS + 5 * US);
	EXPECT_WITHIN(time_of_day() - day, WRITES_NS - 3 * US, WRITES_NS + 5 * US);
	EXPECT_WITHIN(cycles * MS / epoch.tsc_khz, WRITES_NS - 3 * US, WRITES_NS + 5 * US);
	EXPECT_WITHIN(time(NULL) - real / SECOND, 0, 1);
}

TEST(waiting_for_the_clock_is_precise)
{
	int64_t start;

	ASSERT_TRUE(fall_behind());
	start = now(CLOCK_MONOTONIC);
	while (now(CLOCK_MONOTONIC) < start + 100 * US)
		;
	EXPECT_WITHIN(now(CLOCK_MONOTONIC) - start, 100 * US, 110 * US);
}

/* The latest readings of all threads and processes */
struct latest {
	_Atomic int64_t time;
	_Atomic int64_t cycles;
	atomic_int steps_back;
	atomic_int readers;
};

static void *read_clocks(void *data)
{
	struct latest *latest = data;

	for (int i = 0; i < 500; i++) {
		int64_t time = latest->time, cycles = latest->cycles;
		int64_t new_time = now(CLOCK_MONOTONIC), new_cycles = __rdtsc();

		latest->steps_back += new_time < time || new_cycles < cycles;
		latest->time = new_time;
		latest->cycles = new_cycles;
	}
	latest->readers--;
	return NULL;
}

/* A thread of the process that does RDMA, and a process that does none. */
TEST(clocks_are_monotonic_across_threads_and_processes)
{
	struct latest *latest = mmap(NULL, sizeof(*latest), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	latest->readers = 3;
	if (!fork())
		_exit(!!read_clocks(latest));
	ASSERT_TRUE(set_up(IBV_QPT_RC));
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&thread, NULL, read_clocks, latest));
	while (latest->readers)
		ASSERT_TRUE(write_all());
	EXPECT_EQ(0, (int)latest->steps_back);
}

#define EXPECT_SLEEPS(call) do { \
	int64_t start = wall(); \
	(void)!(call); \
	EXPECT_GE(wall() - start, 49 * MS); \
} while (0)

TEST(deadlines_are_as_far_away_on_the_wall)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	pthread_cond_t cond = PTHREAD_COND_INITIALIZER;
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	struct itimerspec setting = {};
	struct timespec end;
	sem_t semaphore;

	ASSERT_TRUE(fall_behind());
	sem_init(&semaphore, 0, 0);
	pthread_mutex_lock(&mutex);
	EXPECT_SLEEPS(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				      after(CLOCK_MONOTONIC, 50 * MS, &end), NULL));
	EXPECT_SLEEPS(pthread_cond_timedwait(&cond, &mutex, after(CLOCK_REALTIME, 50 * MS, &end)));
	EXPECT_SLEEPS(sem_timedwait(&semaphore, after(CLOCK_REALTIME, 50 * MS, &end)));
	EXPECT_SLEEPS(after(CLOCK_MONOTONIC, 50 * MS, &setting.it_value) &&
		      !timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, NULL) &&
		      readable(timer, PATIENCE_MS));
}

static sigjmp_buf recovery;

static void recover(int number)
{
	siglongjmp(recovery, 1);
}

static void crash(void)
{
	*(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

TEST(programs_keep_their_fault_handlers_and_masks)
{
	volatile int64_t cycles = 0;
	sigset_t all;

	sigfillset(&all);
	ASSERT_EQ(SIG_DFL, signal(SIGSEGV, recover));
	ASSERT_EQ(0, sigprocmask(SIG_BLOCK, &all, NULL));
	if (!sigsetjmp(recovery, true)) {
		cycles = __rdtsc();
		crash();
		ASSERT_TRUE(false);
	}
	EXPECT_GT(cycles, 0);
	EXPECT_GE(__rdtsc(), cycles);
	EXPECT_EQ(&recover, signal(SIGSEGV, SIG_DFL));
}

static volatile int64_t handler_cycles;

static void read_tsc(int number)
{
	handler_cycles = __rdtsc();	/* NOLINT(bugprone-signal-handler): one instruction */
}

TEST(a_handler_reads_the_tsc_under_the_mask_of_ppoll)
{
	sigset_t mask;

	sigfillset(&mask);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	signal(SIGUSR1, read_tsc);
	raise(SIGUSR1);
	sigdelset(&mask, SIGUSR1);
	EXPECT_EQ(-1, ppoll(NULL, 0, NULL, &mask));
	EXPECT_GT(handler_cycles, 0);
}

TEST(a_child_of_vfork_leaves_the_fault_handler_alone)
{
	signal(SIGSEGV, recover);
	/* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): as Python does */
	if (!vfork()) {
		signal(SIGSEGV, SIG_DFL);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
	EXPECT_EQ(&recover, signal(SIGSEGV, SIG_DFL));
}

TEST_SIGNAL(a_fault_still_kills, SIGSEGV)
{
	crash();
}

/* A child on wall time would be ahead of our later reading. */
static bool date_is_ours(int64_t before, FILE *output)
{
	char line[64];

	return fgets(line, sizeof(line), output) && before <= atoll(line) &&
	       atoll(line) <= now(CLOCK_REALTIME);
}

TEST(children_share_the_clock_however_they_start)
{
	char *argv[3] = { "date", "+%s%N" }, *empty[1] = {};
	int saved = dup(STDOUT_FILENO), ends[2];
	int64_t before;
	FILE *output;
	pid_t child;

	ASSERT_TRUE(fall_behind());
	before = now(CLOCK_REALTIME);
	/* NOLINTNEXTLINE(cert-env33-c): the commands are our own */
	EXPECT_TRUE(date_is_ours(before, popen("date +%s%N", "r")));

	ASSERT_EQ(0, pipe(ends));
	dup2(ends[1], STDOUT_FILENO);
	/* NOLINTNEXTLINE(cert-env33-c): as above */
	EXPECT_EQ(0, system("date +%s%N"));
	EXPECT_EQ(0, posix_spawnp(&child, "date", NULL, NULL, argv, empty));
	if (!fork())
		_exit(execle("/bin/date", argv[0], argv[1], NULL, empty));
	dup2(saved, STDOUT_FILENO);
	close(ends[1]);

	output = fdopen(ends[0], "r");
	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(date_is_ours(before, output));
}

TEST(the_clock_survives_lost_descriptors_and_privileges)
{
	ASSERT_TRUE(fall_behind());
	ASSERT_EQ(0, setuid(NOBODY));
	closefrom(100);
	EXPECT_GE(wall() - now(CLOCK_MONOTONIC), 200 * MS);
}

static pid_t start_doorbell_ringer(void)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE }, *bad;
	int ready[2];
	pid_t child;

	if (pipe(ready))
		return -1;
	child = fork();
	if (!child) {
		if (!set_up(IBV_QPT_RC))
			_exit(1);
		close(ready[1]);
		/* The provider rings even when the queue is full. */
		for (;;)
			ibv_post_send(a.qp, &wr, &bad);
	}
	close(ready[1]);
	return readable(ready[0], 10 * PATIENCE_MS) ? child : -1;
}

TEST(a_restless_or_stopped_program_does_not_stop_the_fabric)
{
	pid_t ringer = start_doorbell_ringer();

	ASSERT_GT(ringer, 0);
	EXPECT_TRUE(run_spx("-f " FABRIC " exec h0 ping -qc 1 -W 100 h1 >/dev/null"));
	kill(ringer, SIGSTOP);
	EXPECT_TRUE(set_up(IBV_QPT_RC) && write_all());
	kill(ringer, SIGKILL);
}

TEST(the_device_refuses_what_it_must)
{
	struct spx_clock_start start = { .fabric = FABRIC };
	int fd = open(CLOCK_DEVICE, O_RDONLY);
	struct spx_clock_join epoch;
	uint64_t time;

	EXPECT_EQ(ENOTTY, ioctl(fd, SPX_CLOCK_READ, &time) ? errno : 0);
	EXPECT_EQ(EINVAL, ioctl(fd, SPX_CLOCK_START, &start) ? errno : 0);
	start.slowdown = 1;
	memset(start.fabric, 'x', sizeof(start.fabric));
	EXPECT_EQ(ENOENT, ioctl(fd, SPX_CLOCK_START, &start) ? errno : 0);
	EXPECT_EQ(ENOENT, join(fd, 1, &epoch));

	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(EPERM, ioctl(fd, SPX_CLOCK_START, &start) ? errno : 0);
	EXPECT_EQ(0, join(fd, 0, &epoch));
	EXPECT_EQ(EISCONN, join(fd, 0, &epoch));
	EXPECT_EQ(EFAULT, ioctl(fd, SPX_CLOCK_READ, NULL) ? errno : 0);
}

/* Slowed down like the rest, these 134 ms would take minutes. */
TEST(a_retry_time_out_is_not_slowed_down)
{
	struct ibv_send_wr wr;
	int64_t start, lag;

	ASSERT_TRUE(set_up(IBV_QPT_RC));
	ASSERT_EQ(0, ibv_destroy_qp(b.qp));
	wr = request(IBV_WR_RDMA_WRITE, NULL, 0, &b);
	start = now(CLOCK_MONOTONIC);
	lag = wall() - start;
	ASSERT_EQ(0, post(&a, &wr));
	EXPECT_EQ(IBV_WC_RETRY_EXC_ERR, busy_completion(&a));
	EXPECT_WITHIN(now(CLOCK_MONOTONIC) - start, 134 * MS, 140 * MS);
	TH_LOG("%lld ms of wall time", (wall() - start - lag) / MS);
	EXPECT_LE(wall() - start - lag, 10 * SECOND);
}

int main(int argc, char **argv)
{
	char again[224];
	bool passed;

	if (getenv(TICKET_VARIABLE))
		return run_tests(argc, argv);

	snprintf(again, sizeof(again), "-f " FABRIC " exec --fabric-time h0 /proc/%d/exe",
		 getpid());
	if (!run_spx("fabric add " FABRIC " clos leaves 2 spines 2 hosts 1"))
		ksft_exit_fail_msg("cannot add the fabric\n");
	passed = run_spx(again);
	return run_spx("fabric del " FABRIC) && passed ? KSFT_PASS : KSFT_FAIL;
}
