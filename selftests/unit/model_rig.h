/* SPDX-License-Identifier: GPL-2.0 */
/* A leaf-spine fabric built straight on the model, for its tests. */
#ifndef SPX_MODEL_RIG_H
#define SPX_MODEL_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kernel/model/job.h"
#include "kernel/model/switch.h"

#define RIG_MAX_HOSTS	64
#define RIG_MAX_SWITCHES 8
#define KB		1024ULL
#define MB		(1024 * KB)

#define assert_near(value, expected, tolerance) \
	rig_assert_near(value, expected, tolerance, #value, __FILE__, __LINE__)

struct rig {
	struct spx_fabric *fabric;
	unsigned int leaves, spines, per_leaf, planes, hosts;
	struct spx_node *host[RIG_MAX_HOSTS];
	struct spx_node *leaf[SPX_MAX_PLANES][RIG_MAX_SWITCHES];
	struct spx_node *spine[SPX_MAX_PLANES][RIG_MAX_SWITCHES];
	u64 settings[__SPX_JOB_SETTING_COUNT];	/* of the next job */
	struct spx_job *job;
	u64 results[__SPX_RESULT_COUNT];
};

struct rig_frame {
	unsigned int length;
	u8 bytes[];
};

extern struct spx_fabric_ops rig_ops;
/* With N, the Nth allocation from now fails; with -N, every Nth. */
extern long rig_failing;
extern long rig_allocated;

void rig_assert_near(double value, double expected, double tolerance, const char *text,
		     const char *file, int line);
u32 rig_below(u64 *dice, u32 range);

/* False if an allocation failed; the rig must still be destroyed. */
bool rig_try_build(struct rig *rig, unsigned int leaves, unsigned int spines,
		   unsigned int per_leaf, unsigned int planes);
void rig_build(struct rig *rig, unsigned int leaves, unsigned int spines, unsigned int per_leaf,
	       unsigned int planes);
/* Fails the test if anything leaked. */
void rig_destroy(struct rig *rig);
u32 rig_address(const struct rig *rig, unsigned int host);
/* The same address in either IP version; both are routed. */
struct spx_ip rig_ip(u32 address, bool ipv6);

void rig_set_all(struct rig *rig, enum spx_node_kind kind, enum spx_param id, u64 value);
void rig_set_port(struct spx_node *node, unsigned int port, enum spx_param id, u64 value);
void rig_set_cc(struct rig *rig, const char *name);
const char *rig_any_cc(u64 *dice);
u64 rig_counter(struct spx_node *node, unsigned int port, enum spx_counter id);
u64 rig_total(const struct rig *rig, enum spx_counter id);

void rig_flow(struct rig *rig, unsigned int src, unsigned int dst, u64 size);
void rig_start(struct rig *rig);
void rig_advance(struct rig *rig, u64 time);
/* Runs the started job to its end, and keeps its results. */
void rig_finish(struct rig *rig);
void rig_run(struct rig *rig);
/* Runs until no event is left, and checks that no packet or cell is. */
void rig_drain(struct rig *rig);
double rig_flow_gbps(const struct rig *rig, unsigned int flow);
unsigned int rig_flows_in(const struct rig *rig, enum spx_flow_state state);

#endif /* SPX_MODEL_RIG_H */
