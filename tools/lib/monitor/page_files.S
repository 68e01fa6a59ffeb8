/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the web page, as C strings. */

.macro	string_of name, files:vararg
	.globl	\name
\name:
	.irp	file, \files
	.incbin	"tools/web/\file"
	.endr
	.byte	0
.endm

	.section .rodata
	string_of page_html, page.html
	string_of page_style, page.css
	string_of page_script, dom.js, fabric.js, layout.js, map.js, chart.js, panels.js, main.js

	.section .note.GNU-stack, "", %progbits
