/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The nodes and links of another tool's file. A reader lists them as the file has
 * them, topology_prune() leaves only a fabric, and topology_number_ports() lays it out.
 */
#ifndef SPX_LIB_TOPOLOGY_H
#define SPX_LIB_TOPOLOGY_H

#include "tools/lib/base/text.h"

#define MAX_TOPOLOGY_BYTES	(128U << 20)
#define MAX_TOPOLOGY_NODES	(1U << 19)
#define MAX_TOPOLOGY_LINKS	(1U << 21)
#define MAX_TOPOLOGY_PORTS	(2ULL * MAX_TOPOLOGY_LINKS)
#define MAX_TOPOLOGY_DELAY	(10 * SPX_MS)

/* Of an id, a port or a length that the file does not give */
#define UNSTATED		U32_MAX

enum role {
	ROLE_UNKNOWN,		/* its name and cables decide */
	ROLE_HOST,
	ROLE_SWITCH,
	ROLE_NVSWITCH,
	/* These are no part of a fabric. */
	ROLE_MANAGEMENT,
	ROLE_STUB,
};

struct topology_node {
	const char *name;
	const char *settings;	/* words of `switch add` or `host add`, or NULL */
	enum role role;
	bool exact;		/* from `fabric export`: nothing about it is guessed or adapted */
	u32 line;
	u32 id;
	u32 ports;		/* that it is made with; 0 until that is known */
	u8 *parts;		/* of each of them; NULL if none is split */
	u32 first_end;		/* in the topology's @ends */
	u32 end_count;
};

struct topology_end {
	u32 node;
	u32 port;
	const char *name;	/* the port's in the file, or NULL */
	const char *settings;	/* words of `set` for the port, or NULL */
};

struct topology_link {
	struct topology_end ends[2];
	const char *settings;	/* words of `link add`, or NULL */
	u32 line;
	u32 speed;		/* 0 if the file gives none */
	u32 length;
	u32 loss;
};

/* What the user is told of, because the fabric is not simply what the file says */
enum remark {
	LEFT_MANAGEMENT_NODE,
	LEFT_MANAGEMENT_LINK,
	LEFT_STUB,
	LEFT_STUB_LINK,
	LEFT_OUTSIDE_LINK,
	LEFT_SELF_LOOP,
	LEFT_REPEATED_LINK,
	LEFT_HOST_LINK,
	LEFT_UNCABLED_HOST,
	LEFT_SURPLUS_LINE,
	LEFT_QUEUE_SIZE,
	GUESSED_SWITCH,
	RENAMED_PORT,
	BEYOND_MODEL,
	__REMARK_COUNT
};

struct topology {
	const struct text *text;
	const char *options;		/* words of `fabric add`, or NULL */
	bool eth0_manages;
	GArray *nodes;			/* struct topology_node */
	GArray *links;			/* struct topology_link */
	struct topology_end **ends;	/* by node, after topology_index_ends() */
	GHashTable *names;		/* to a node's index, until nodes are left out */
	GStringChunk *strings;
	struct {
		u32 count;
		GString *examples;
	} remarks[__REMARK_COUNT];
};

#define topology_node(topology, i)	(&g_array_index((topology)->nodes, struct topology_node, i))
#define topology_link(topology, i)	(&g_array_index((topology)->links, struct topology_link, i))
#define topology_fail(topology, line, ...)	text_fail_at((topology)->text, line, __VA_ARGS__)
/* For an @error that is set already */
#define topology_fail_in(topology, line, error)	(text_locate((topology)->text, line, error), false)

static inline bool role_is_switch(enum role role)
{
	return role == ROLE_SWITCH || role == ROLE_NVSWITCH;
}

/* Of the cable that has this @delay. */
static inline u32 topology_length(u64 delay)
{
	return (delay + SPX_PS_PER_MM / 2) / SPX_PS_PER_MM;
}

/* @text must outlive it. */
struct topology *topology_new(const struct text *text);
void topology_free(struct topology *topology);
/* A copy that lasts as long as @topology; NULL for none or an empty one. */
const char *topology_keep(struct topology *topology, const char *string);

/* Whether so many fit the limits. */
bool topology_check_size(const struct topology *topology, u32 line, u64 nodes, u64 links,
			 GError **error);
/* UNSTATED if there is none. Letter case does not matter. */
u32 topology_find(const struct topology *topology, const char *name);
/* These two results are valid until the next of their kind is added. */
struct topology_node *topology_add_node(struct topology *topology, const char *name,
					enum role role, u32 line);
struct topology_link *topology_add_link(struct topology *topology, u32 a, u32 b, u32 line);

/* Lists each node's ends, in the order of the links. */
void topology_index_ends(struct topology *topology);
struct topology_link *topology_link_of(const struct topology *topology,
				       const struct topology_end *end);
/* The node at the other end of @end's link. */
u32 topology_peer(const struct topology *topology, const struct topology_end *end);

/* Counts one more. @example may be NULL. */
void topology_remark(struct topology *topology, enum remark remark, const char *example);
/* A line for the user, which the caller frees; or NULL if there was none of that kind. */
char *topology_remark_text(const struct topology *topology, enum remark remark);

/* The readers */
bool topology_read_clab(struct topology *topology, struct text *text, GError **error);
bool topology_read_dot(struct topology *topology, struct text *text, GError **error);
bool topology_read_hpcc(struct topology *topology, struct text *text, GError **error);
bool topology_read_htsim(struct topology *topology, struct text *text, GError **error);

/* Settles every role, and leaves out what is no part of a fabric. */
bool topology_prune(struct topology *topology, GError **error);
/* Gives each end of @node a port, and @node enough ports if it has none yet. */
bool topology_number_ports(struct topology *topology, struct topology_node *node, GError **error);

#endif /* SPX_LIB_TOPOLOGY_H */
