/* SPDX-License-Identifier: GPL-2.0 */
/* Errors are one line for the user, with a positive errno as their code. */
#ifndef SPX_LIB_ERROR_H
#define SPX_LIB_ERROR_H

#include <errno.h>
#include <glib.h>
#include <stdbool.h>

#define SPX_ERROR	g_quark_from_static_string("spx-error")

/* Both set @error and are false, for `return fail(...)`. */
#define fail_code(error, code, ...)	(g_set_error(error, SPX_ERROR, code, __VA_ARGS__), false)
#define fail(error, ...)		fail_code(error, EINVAL, __VA_ARGS__)

/* Says where @error, which is set already, happened. */
#define fail_in(error, ...)		(g_prefix_error(error, __VA_ARGS__), false)

#endif /* SPX_LIB_ERROR_H */
