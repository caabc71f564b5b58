# shellcheck shell=bash source-path=SCRIPTDIR source=../lib.sh
. "$SHELLFORM_HELPERS/lib.sh"

# Without FORCE, so a database that is in use stays.
sql <<<'DROP DATABASE IF EXISTS :"database";'
