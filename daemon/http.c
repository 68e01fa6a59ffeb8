// SPDX-License-Identifier: GPL-2.0
/*
 * A request's connection is suspended while a thread makes its answer. Only the
 * main loop calls libmicrohttpd.
 */
#include <gio/gio.h>
#include <glib-unix.h>
#include <microhttpd.h>

#include "daemon/http.h"
#include "tools/lib/base/rate.h"

#define MAX_CONNECTIONS		64
#define MAX_SLOW_REQUESTS	8		/* so that they cannot take every connection */
#define REQUESTS_PER_SECOND	100
#define REQUEST_BURST		200
#define CONNECTION_MEMORY	(16 * 1024)	/* limits a request's line and headers */
#define IDLE_SECONDS		30
#define MAX_REST_US		(2 * G_USEC_PER_SEC)
#define TEXT			"text/plain; charset=utf-8"

struct http {
	struct MHD_Daemon *daemon;
	const struct http_resource *resources;
	char * const *names;
	struct rate requests;
	GThreadPool *quick;
	GThreadPool *slow;
	guint watch;
	guint timer;
	u32 suspended;
	int stopping;
};

struct exchange {
	struct http *http;
	struct MHD_Connection *connection;
	const struct http_resource *resource;	/* NULL until the headers have been checked */
	struct http_query query;
	/* One of these is the answer. */
	GString *body;
	GError *error;
};

/* Takes over @body. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status,
			       const char *content_type, GString *body)
{
	struct MHD_Response *response;
	enum MHD_Result result;

	response = MHD_create_response_from_buffer_with_free_callback(body->len, body->str, g_free);
	g_string_free(body, false);
	must_alloc(response);
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, content_type);
	MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned int status,
			      const char *why)
{
	return respond(connection, status, TEXT, g_string_append_c(g_string_new(why), '\n'));
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
	return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool arrived_at(struct MHD_Connection *connection, GInetAddress *address)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	g_autoptr(GSocketAddress) local = NULL;
	struct sockaddr_storage native;
	socklen_t size = sizeof(native);

	if (getsockname(fd, (struct sockaddr *)&native, &size))
		return false;
	local = g_socket_address_new_from_native(&native, size);
	return g_inet_address_equal(address,
				    g_inet_socket_address_get_address((GInetSocketAddress *)local));
}

/*
 * A foreign site can point its own name at this machine, and so have a visitor's
 * browser read from us. The port does not matter: it may have been forwarded.
 */
static bool is_own_host(const struct http *http, struct MHD_Connection *connection)
{
	const char *host = header(connection, MHD_HTTP_HEADER_HOST), *name;
	g_autoptr(GSocketConnectable) parsed = NULL;
	g_autoptr(GInetAddress) address = NULL;

	/* Browsers always send one. */
	if (!host)
		return true;
	parsed = g_network_address_parse(host, 0, NULL);
	if (!parsed)
		return false;
	name = g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed));
	for (char * const *own = http->names; own && *own; own++)
		if (!g_ascii_strcasecmp(name, *own))
			return true;

	address = g_inet_address_new_from_string(name);
	if (!address)
		return !g_ascii_strcasecmp(name, "localhost");
	return g_inet_address_get_is_loopback(address) || arrived_at(connection, address);
}

static bool has_body(struct MHD_Connection *connection)
{
	return strcmp(header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH) ?: "0", "0") != 0 ||
	       header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static enum MHD_Result check_request(struct exchange *exchange, const char *method,
				     const char *path)
{
	const struct http_resource *resource = exchange->http->resources;
	struct MHD_Connection *connection = exchange->connection;

	if (!is_own_host(exchange->http, connection))
		return refuse(connection, MHD_HTTP_FORBIDDEN,
			      "unknown Host; use spxd's address, or start it with --http-host NAME");
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED,
			      "HTTP is read-only; use spx to change a fabric");
	if (has_body(connection))
		return refuse(connection, MHD_HTTP_CONTENT_TOO_LARGE, "a request takes no body");

	while (resource->path && strcmp(resource->path, path) != 0)
		resource++;
	if (!resource->path)
		return refuse(connection, MHD_HTTP_NOT_FOUND, "no such page; try / or /metrics");
	if (resource->slow && !g_strcmp0(header(connection, "Sec-Fetch-Site"), "cross-site"))
		return refuse(connection, MHD_HTTP_FORBIDDEN, "this is for spxd's own page");
	exchange->resource = resource;
	return MHD_YES;
}

static char *parameter(struct MHD_Connection *connection, const char *name)
{
	const char *value = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);

	return value ? g_utf8_make_valid(value, -1) : NULL;
}

static enum MHD_Result start_answer(struct exchange *exchange)
{
	struct MHD_Connection *connection = exchange->connection;
	bool slow = exchange->resource->slow;
	struct http *http = exchange->http;

	if (!rate_allows(&http->requests, g_get_monotonic_time()))
		return refuse(connection, MHD_HTTP_TOO_MANY_REQUESTS,
			      "over " G_STRINGIFY(REQUESTS_PER_SECOND) " requests a second");
	if (g_atomic_int_get(&http->stopping) ||
	    (slow && g_thread_pool_unprocessed(http->slow) >= MAX_SLOW_REQUESTS))
		return refuse(connection, MHD_HTTP_SERVICE_UNAVAILABLE, "busy; try again later");

	exchange->query.fabric = parameter(connection, "fabric");
	exchange->query.port = parameter(connection, "port");
	MHD_suspend_connection(connection);
	http->suspended++;
	g_thread_pool_push(slow ? http->slow : http->quick, exchange, NULL);
	return MHD_YES;
}

static unsigned int status_of(const GError *error)
{
	if (error->code == ENOENT)
		return MHD_HTTP_NOT_FOUND;
	return error->code == EINVAL ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE;
}

/* Called after the headers, at the end of the request, and when the answer is ready. */
static enum MHD_Result on_request(void *http, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *upload,
				  size_t *upload_size, void **state)
{
	struct exchange *exchange = *state;

	if (!exchange) {
		exchange = g_new(struct exchange, 1);
		*exchange = (struct exchange){ .http = http, .connection = connection };
		*state = exchange;
		return check_request(exchange, method, path);
	}
	if (!exchange->resource)
		return MHD_NO;
	if (exchange->error)
		return refuse(connection, status_of(exchange->error), exchange->error->message);
	if (exchange->body)
		return respond(connection, MHD_HTTP_OK, exchange->resource->content_type,
			       g_steal_pointer(&exchange->body));
	return start_answer(exchange);
}

static void on_completed(void *http, struct MHD_Connection *connection, void **state,
			 enum MHD_RequestTerminationCode code)
{
	g_autofree struct exchange *exchange = g_steal_pointer(state);

	if (!exchange)
		return;
	if (exchange->body)
		g_string_free(exchange->body, true);
	g_clear_error(&exchange->error);
	g_free(exchange->query.fabric);
	g_free(exchange->query.port);
}

static unsigned int connections(const struct http *http)
{
	const union MHD_DaemonInfo *info;

	info = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS);
	return info->num_connections;
}

static gboolean run(void *data)
{
	MHD_UNSIGNED_LONG_LONG wait_ms;
	struct http *http = data;
	unsigned int before;

	g_clear_handle_id(&http->timer, g_source_remove);
	/* Once at its limit, the library listens again only in the run after one has closed. */
	do {
		before = connections(http);
		MHD_run(http->daemon);
	} while (connections(http) < before);
	if (MHD_get_timeout(http->daemon, &wait_ms) == MHD_YES)
		http->timer = g_timeout_add(wait_ms, run, http);
	return G_SOURCE_REMOVE;
}

static gboolean on_events(int fd, GIOCondition condition, void *http)
{
	run(http);
	return G_SOURCE_CONTINUE;
}

static gboolean resume(void *data)
{
	struct exchange *exchange = data;

	exchange->http->suspended--;
	MHD_resume_connection(exchange->connection);
	return run(exchange->http);
}

static void make_answer(void *data, void *http)
{
	struct exchange *exchange = data;

	exchange->body = exchange->resource->get(&exchange->query, &exchange->error);
	g_idle_add_full(G_PRIORITY_DEFAULT, resume, exchange, NULL);
}

/* These hold up commands, and anyone may ask for them. So commands get the time in between. */
static void make_slow_answer(void *exchange, void *data)
{
	gint64 start = g_get_monotonic_time();
	struct http *http = data;

	make_answer(exchange, http);
	if (!g_atomic_int_get(&http->stopping))
		g_usleep(spx_min(g_get_monotonic_time() - start, MAX_REST_US));
}

static GSocketAddress *parse_address(const char *text)
{
	g_autoptr(GSocketConnectable) parsed = g_network_address_parse(text, 0, NULL);
	GNetworkAddress *address = G_NETWORK_ADDRESS(parsed);

	if (!address || !g_network_address_get_port(address))
		return NULL;
	return g_inet_socket_address_new_from_string(g_network_address_get_hostname(address),
						     g_network_address_get_port(address));
}

/* Returns a listening socket, or -1. */
static int listen_on(const char *text, GError **error)
{
	g_autoptr(GSocketAddress) address = parse_address(text);
	g_autoptr(GSocket) socket = NULL;

	if (!address) {
		g_set_error(error, SPX_ERROR, EINVAL, "it is not like " HTTP_DEFAULT_ADDRESS);
		return -1;
	}
	socket = g_socket_new(g_socket_address_get_family(address), G_SOCKET_TYPE_STREAM,
			      G_SOCKET_PROTOCOL_TCP, error);
	if (!socket)
		return -1;
	g_socket_set_listen_backlog(socket, MAX_CONNECTIONS);
	if (!g_socket_bind(socket, address, true, error) || !g_socket_listen(socket, error))
		return -1;
	return fcntl(g_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0);
}

struct http *http_start(const char *address, char * const *names,
			const struct http_resource *resources, GError **error)
{
	g_autofree struct http *http = g_new0(struct http, 1);
	int fd = listen_on(address, error);

	if (fd < 0) {
		g_prefix_error(error, "cannot serve HTTP on '%s': ", address);
		return NULL;
	}
	http->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
					on_request, http, MHD_OPTION_LISTEN_SOCKET, fd,
					MHD_OPTION_NOTIFY_COMPLETED, on_completed, http,
					MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
					MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
					MHD_OPTION_CONNECTION_MEMORY_LIMIT,
					(size_t)CONNECTION_MEMORY, MHD_OPTION_END);
	if (!http->daemon) {
		fail_errno(error, "cannot start the HTTP server");
		return NULL;
	}

	http->resources = resources;
	http->names = names;
	http->requests = (struct rate){ .per_second = REQUESTS_PER_SECOND, .burst = REQUEST_BURST };
	/* Exclusive: a shared thread may have been born in a node's namespace. */
	http->quick = g_thread_pool_new(make_answer, http, 1, true, NULL);
	http->slow = g_thread_pool_new(make_slow_answer, http, 1, true, NULL);
	fd = MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
	http->watch = g_unix_fd_add(fd, G_IO_IN, on_events, http);
	run(http);
	return g_steal_pointer(&http);
}

void http_stop(struct http *http)
{
	g_atomic_int_set(&http->stopping, true);
	while (http->suspended)
		g_main_context_iteration(NULL, true);
	g_thread_pool_free(http->quick, false, true);
	g_thread_pool_free(http->slow, false, true);
	g_source_remove(http->watch);
	g_clear_handle_id(&http->timer, g_source_remove);
	MHD_stop_daemon(http->daemon);
	g_free(http);
}
