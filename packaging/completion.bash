# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for spx.  It knows no command: the words come from spx's own help.

# _spx_commands SPX [OBJECT]: the first words of all commands, or the verbs of OBJECT.
_spx_commands()
{
	"$1" help | awk -v object="${2-}" '
		/^Commands:/, /^$/ {
			if (!/^  [a-z]/)
				next
			if (object == "")
				print $1
			else if ($1 == object && $2 ~ /^[a-z]+$/)
				print $2
		}'
}

# _spx_syntax SPX COMMAND...: its usage and the left column of its tables, a word on a line.
_spx_syntax()
{
	"$1" help "${@:2}" 2>/dev/null | awk -v name="${*:2}" '
		NR == 1 { usage = 1; $0 = substr($0, length("Usage: spx " name) + 1) }
		/^$/ { usage = 0; parameters = NR > 1 && described }
		!usage && !/^$/ { described = 1 }
		!usage {
			if (!/^  [a-z]/)
				next
			$0 = substr($0, 3)
			sub(/  .*/, "")
			if (parameters)
				$0 = $1 " " $2
		}
		{
			# An optional word is not the value of the keyword before it.
			gsub(/\[/, " ( ")
			gsub(/\]|,|\.\.\./, " ) ")
			for (i = 1; i <= NF; i++)
				print $i
			print ")"
		}'
}

# _spx_arguments PREVIOUS: reads the syntax, and prints what may follow that word.
# Nothing is printed where a value is due that has no list, so that bash offers files.
_spx_arguments()
{
	awk -v previous="$1" '
		last == previous && /^[A-Z]|\|./ { values = values "|" $0 }
		last !~ /^[a-z-]/ || !/\|/ { keywords = keywords "|" $0 }
		{ last = $0 }
		END {
			count = split(values ? values : keywords, words, "|")
			for (i = 1; i <= count; i++)
				if (words[i] ~ /^(--)?[a-z0-9][a-z0-9-]*$/)
					print words[i]
		}'
}

# _spx_names SPX [-f FABRIC] OBJECT: those of a live fabric, if spxd answers at once.
_spx_names()
{
	timeout 1 "$1" -j "${@:2}" show 2>/dev/null | grep -o '"name": "[^"]*' | cut -d '"' -f 4
}

# _spx_choices SPX WORD...: what may follow these words.
_spx_choices()
{
	local spx=$1 fabric=() command syntax

	shift
	while [[ ${1-} == -* ]]; do
		case $1 in
		-b | --batch)
			return
			;;
		-f | --fabric)
			(($# > 1)) || { _spx_names "$spx" fabric; return; }
			fabric=(-f "$2")
			shift
			;;
		esac
		shift
	done
	[[ ${1-} != help ]] || shift
	(($#)) || { _spx_commands "$spx"; echo help; return; }

	command=("$1")
	if [[ $(_spx_commands "$spx" "$1") ]]; then
		(($# > 1)) || { _spx_commands "$spx" "$1"; return; }
		command+=("$2")
	fi
	shift ${#command[@]}
	syntax=$(_spx_syntax "$spx" "${command[@]}")

	if (($#)); then
		_spx_arguments "${*: -1}" <<<"$syntax"
		return
	fi
	case $(grep -m 1 '^[A-Z]' <<<"$syntax") in
	FILE | *.json)
		return
		;;
	LIST | NODE* | HOST)
		[[ ${command[0]} == switch ]] || _spx_names "$spx" "${fabric[@]}" host
		[[ ${command[0]} == host ]] || _spx_names "$spx" "${fabric[@]}" switch
		;;
	esac
	_spx_arguments "${command[0]}" <<<"$syntax"
}

_spx()
{
	local spx=${1/#\~/$HOME} choices

	choices=$(_spx_choices "$spx" "${COMP_WORDS[@]:1:COMP_CWORD-1}" | sort -u)
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}

complete -o default -F _spx spx
