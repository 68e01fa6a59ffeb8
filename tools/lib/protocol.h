/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between spx and spxd: JSON objects, one on a line, over a Unix stream socket.
 * A connection is a session. The client sends a request and reads to its outcome:
 *
 *	> {"version": "1.2.3", "kind": 0, "words": ["run", "pair"], "fabric": "lab", "json": false}
 *	< {"progress": "run pair: 40%"}			any number of these three
 *	< {"remark": "left out 2 self-loops"}
 *	< {"output": "text\n"}
 *	< {"outcome": 2, "error": "the cause"}		enum outcome
 *
 * A command that reads a user's file asks the client for it:
 *
 *	< {"read": "topology.dot", "limit": 67108864}
 *	> {"size": 8}					or {"error": "the cause"}
 *	> graph {}					so many bytes of UTF-8
 *
 * A request of another version, or a message that is too long or makes no sense, gets
 * an error as its outcome and ends the session. That much stays in every version.
 *
 * The descriptor of a request's file travels with its first byte (SCM_RIGHTS).
 *
 * While it waits, the client may send {"interrupt": true}. One that comes too
 * late, between requests, is ignored. A closed connection interrupts too.
 *
 * So a server needs one thread for a connection, which loops over
 * channel_read_request(), session_execute() and channel_send_outcome(), with
 * channel_session_ops and the channel as the session's callbacks and data.
 */
#ifndef SPX_LIB_PROTOCOL_H
#define SPX_LIB_PROTOCOL_H

#include "tools/lib/session.h"

#define SPXD_SOCKET	"/run/spx/spxd.sock"
#define MAX_REQUEST	(4 << 20)	/* bytes in one message of a client's */

struct channel;

/* @fd is a connected socket, blocking or not, and stays the caller's. */
struct channel *channel_new(int fd);
void channel_free(struct channel *channel);

/* The server's end. Sending to a client that has gone does nothing, and raises no signal. */

extern const struct session_ops channel_session_ops;

/*
 * Waits for a request, which is valid until the next call. NULL when the client
 * has gone or has been refused, or after shutdown() of the socket.
 */
const struct request *channel_read_request(struct channel *channel);
/* @error is NULL unless @outcome is OUTCOME_ERROR. */
void channel_send_outcome(struct channel *channel, enum outcome outcome, const GError *error);

/* The client's end: session_execute(), at a distance. */
enum outcome channel_execute(struct channel *channel, const struct request *request,
			     const struct session_ops *ops, void *data, GError **error);

#endif /* SPX_LIB_PROTOCOL_H */
