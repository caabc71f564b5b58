# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

# This fails while the role owns something. DROP OWNED would get past that by dropping its tables.
sql <<<'DROP ROLE IF EXISTS :"role";'
