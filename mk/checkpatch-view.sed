# checkpatch cannot parse declarations with a cleanup.  These are as wide, and plain C.
s/\bg_autoptr\((\w+)\) /struct ptr\1 */
s/\bg_auto\((\w+)\) /struct a\1 /
s/^(\s+)(g_autofree|auto_close|auto_leave) /\1__packed__ /
