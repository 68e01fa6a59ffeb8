#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Runs those of the manual's commands that need no guest, follows its links, and
# compares its references with the code.

source "$(dirname "$0")/lib.sh"
source "$TOP/selftests/guest/manual_lib.sh"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1

test_page()
{
	run_page host "$1"
}

test_every_block_is_run_or_says_why_not()
{
	local page fence language word

	cd "$TOP"
	for page in Documentation/*.md; do
		while read -r fence language word; do
			case $language:$word in
			text: | spx: | c: | ?*:*.* | sh:host | sh:guest | console:host | console:guest) ;;
			sh:) [[ $(block_at "$page" "$fence") == "$NOT_RUN"?* ]] || echo "$page:$fence" ;;
			*) echo "$page:$fence" ;;
			esac
		done < <(fences "$page")
	done >"$TEST_DIR/faults"
	assert_eq "$(<"$TEST_DIR/faults")" "" "the list of blocks that break the rules of contributing.md"
}

# prose PAGE: all but its fenced blocks.
prose()
{
	awk '/^ *```/ { inside = !inside; next } !inside' "$1"
}

# links PAGE: the targets within the tree.
links()
{
	prose "$1" | grep -oP '\]\(\K(?![a-z]+:)[^)]+' || true
}

# anchors PAGE: of its headings, as GitHub makes them.
anchors()
{
	prose "$1" | sed -nE '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; s/ /-/g; s/.*/\L&/p }'
}

test_links_resolve()
{
	local page link file

	cd "$TOP"
	for page in *.md Documentation/*.md; do
		for link in $(links "$page"); do
			file=$page
			[[ $link == \#* ]] || file=$(dirname "$page")/${link%#*}
			if [[ ! -e $file ]] ||
			   [[ $link == *\#* && $'\n'$(anchors "$file")$'\n' != *$'\n'${link#*#}$'\n'* ]]; then
				echo "$page: $link"
			fi
		done
	done >"$TEST_DIR/faults"
	assert_eq "$(<"$TEST_DIR/faults")" "" "the list of broken links"
}

test_paths_exist()
{
	local path

	cd "$TOP"
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	grep -ohP '`\K(daemon|kernel|mk|selftests|tools|uapi)/[\w./-]+(?=`)' README.md \
		Documentation/*.md | sort -u | while read -r path; do
		[[ -e $path ]] || echo "$path"
	done >"$TEST_DIR/faults"
	assert_eq "$(<"$TEST_DIR/faults")" "" "the list of paths that lead nowhere"
}

test_index_has_every_page()
{
	cd "$TOP/Documentation"
	assert_eq "$(printf '%s\n' *.md | grep -vxFf <(echo index.md; links index.md | cut -d '#' -f 1))" \
		"" "the list of pages that the index lacks"
}

# absent PAGE: those lines of the input that PAGE does not have as whole words.
absent()
{
	local text phrase count=0

	text=" $(tr -cs '[:alnum:]_-' ' ' <"$TOP/Documentation/$1") "
	while read -r phrase; do
		[[ $text == *" $phrase "* ]] || echo "$phrase"
		((++count))
	done
	((count)) || echo "(nothing to look for)"
}

test_reference_has_every_command()
{
	local usages

	usages=$(spx help | sed '1,/^Commands:/d; /^$/,$d')
	assert_eq "$(grep -oP '^  \K[a-z]+( [a-z]+\b)?' <<<"$usages" | absent commands.md)" "" \
		"the list of commands that are missing"
	assert_eq "$(grep -oP '(?<![\w.-])-*[a-z][a-z0-9-]*' <<<"$usages" | absent commands.md)" "" \
		"the list of keywords that are missing"
}

# first_column PAGE REGEX: the names in backquotes that start rows of tables.
first_column()
{
	grep -oP "^\\| \`\\K$2(?=\`)" "$TOP/Documentation/$1" | sort
}

test_reference_has_every_netlink_command()
{
	assert_eq "$(first_column netlink.md '(?!E[A-Z]+`)[A-Z_]+')" \
		"$(grep -oP '^\tSPX_CMD_\K(?!UNSPEC)\w+' "$TOP/uapi/spx.h" | sort)" "the reference"
}

test_reference_has_every_metric()
{
	assert_eq "$(first_column metrics.md 'spx_\w+')" \
		"$(sim_text "$SMALL" metrics | awk '$2 == "TYPE" { print $3 }' | sort)" "the reference"
}

test_reference_has_every_counter_and_field()
{
	assert_eq "$(sim "$SMALL" 'run pair size 4K' 'stats h0' |
		jq -r '[.] | flatten[0] | keys[]' | absent commands.md)" "" \
		"the list of JSON fields that are missing"
}

mapfile -t pages < <(pages_with 'spx|c|(sh|console) host')
run_tests "${pages[@]/#/test_page }" test_every_block_is_run_or_says_why_not test_links_resolve \
	test_paths_exist test_index_has_every_page test_reference_has_every_command \
	test_reference_has_every_netlink_command test_reference_has_every_metric \
	test_reference_has_every_counter_and_field
